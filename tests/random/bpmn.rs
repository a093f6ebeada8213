//! Random BPMN models. Output mappings say where each variable comes from, so that nothing is left to a guess.

use std::mem;

use fastrand::Rng;
use serde_json::{Value as Json, json};

use crate::conditions::Condition;
use crate::dmn;
use crate::story::{Kind, Language, Outside, SCORE, Story, Subject, VERDICT, escaped};
use crate::table::{RATE, TOTAL, Table};

const OPENING: &str = r#"<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:zeebe="http://camunda.org/schema/zeebe/1.0" id="d" targetNamespace="urn:example">
<error id="declined" errorCode="DECLINED"/><message id="news" name="news"/><message id="change" name="change"/>
<process id="claims" isExecutable="true">"#;

const MESSAGE: &str = r#"<messageEventDefinition messageRef="news"/>"#;

pub fn write(rng: Rng) -> Option<Subject> {
    let story = Story::new(rng, Language::Feel);
    let mut writer = Writer { story, lines: Vec::new(), open: vec![Flow::from("start")], decisions: Vec::new() };
    let has_event_subprocess = writer.story.chance(18);
    while writer.story.has_room() && !writer.open.is_empty() {
        writer.block();
    }
    writer.end("");
    if has_event_subprocess {
        writer.event_subprocess();
    }
    let Writer { story, lines, decisions, .. } = writer;
    let mappings: String = story.inputs().map(|fact| mapping(&fact.field, &fact.field)).collect();
    let start = format!(r#"<startEvent id="start">{}</startEvent>"#, extensions(&mappings));
    let text = format!("{OPENING}\n{start}\n{}\n</process></definitions>\n", lines.join("\n"));
    let mut files = vec![("claims.bpmn".to_owned(), text)];
    files.extend((!decisions.is_empty()).then(|| ("tariff.dmn".to_owned(), dmn::file(&decisions))));
    story.has_fitting_size().then(|| story.into_subject("BPMN", files))
}

fn mapping(source: &str, target: &str) -> String {
    format!(r#"<zeebe:output source="={source}" target="{target}"/>"#)
}

fn extensions(mappings: &str) -> String {
    match mappings {
        "" => String::new(),
        _ => format!("<extensionElements><zeebe:ioMapping>{mappings}</zeebe:ioMapping></extensionElements>"),
    }
}

fn timer(element: &str, value: &str) -> String {
    format!("<timerEventDefinition><{element}>{value}</{element}></timerEventDefinition>")
}

/// A sequence flow that has no target yet.
struct Flow {
    source: String,
    condition: Option<String>,
    is_default: bool,
}

impl Flow {
    fn from(source: &str) -> Self {
        Self { source: source.to_owned(), condition: None, is_default: false }
    }

    /// The flow of a gateway that has this condition, or else its default.
    fn of_gateway(gateway: &str, condition: Option<&Condition>) -> Self {
        Self {
            condition: condition.map(|it| it.text().to_owned()),
            is_default: condition.is_none(),
            ..Self::from(gateway)
        }
    }
}

/// Writes one node, or several that belong together.
type Block = fn(&mut Writer);

struct Writer {
    story: Story,
    lines: Vec<String>,
    /// The flows that lead to whatever is added next.
    open: Vec<Flow>,
    /// Those of the DMN file beside the model.
    decisions: Vec<String>,
}

impl Writer {
    fn add(&mut self, tag: &str, id: &str, attributes: &str, content: &str) {
        self.lead_to(id);
        self.lines.push(format!(r#"<{tag} id="{id}"{attributes}>{content}</{tag}>"#));
        self.open = vec![Flow::from(id)];
    }

    fn lead_to(&mut self, target: &str) {
        for Flow { source, condition, is_default } in mem::take(&mut self.open) {
            let id = if is_default { format!("{source}_default") } else { self.story.id("flow") };
            let condition = condition.map(|it| format!("<conditionExpression>={}</conditionExpression>", escaped(&it)));
            let ends = format!(r#"sourceRef="{source}" targetRef="{target}""#);
            self.lines
                .push(format!(r#"<sequenceFlow id="{id}" {ends}>{}</sequenceFlow>"#, condition.unwrap_or_default()));
        }
    }

    /// Writes a way that starts with these flows, and joins what is open now.
    fn side_way(&mut self, flows: impl IntoIterator<Item = Flow>, write: impl FnOnce(&mut Self)) {
        let others = mem::replace(&mut self.open, flows.into_iter().collect());
        write(self);
        self.open.extend(others);
    }

    /// Merges alternative ways into one flow, so that a join does not wait for each of them.
    fn merge(&mut self) {
        if self.open.len() > 1 {
            let id = self.story.id("merge");
            self.add("exclusiveGateway", &id, "", "");
        }
    }

    fn end(&mut self, definition: &str) {
        if !self.open.is_empty() {
            let id = self.story.id("end");
            self.add("endEvent", &id, "", definition);
            self.open.clear();
        }
    }

    fn block(&mut self) {
        let blocks: [(usize, Block); _] = [
            (6, Self::task),
            (7, Self::decision),
            (4, Self::parallel),
            (1, Self::inclusive),
            (1, Self::race),
            (1, Self::wait),
            (2, Self::rework),
            (2, Self::instances),
            (1, Self::conditional_wait),
            (1, Self::event_gateway),
            (1, Self::subprocess),
            (1, Self::table),
        ];
        let block = if self.story.has_room() { self.story.weighted(&blocks) } else { Self::task };
        block(self);
    }

    fn task(&mut self) {
        let result = self.story.some_result();
        let id = self.add_task(result, None);
        if self.story.has_room() && self.story.chance(35) {
            let known = self.story.known.len();
            let left = if result.is_some() { self.story.known.pop() } else { None };
            self.boundary_event(&id);
            self.story.known.extend(left);
            self.story.known.truncate(known);
        }
    }

    fn plain_task(&mut self) {
        self.add_task(None, None);
    }

    /// Adds a task whose result goes to `variable`, or to one of its own, and gives its id.
    fn add_task(&mut self, result: Option<(&str, Kind)>, variable: Option<&str>) -> String {
        let tag = self.story.pick(&["userTask", "serviceTask", "serviceTask"]);
        let can_fail = tag == "serviceTask";
        let id = self.story.task(if can_fail { &["failed"] } else { &[] });
        let mut mappings = String::new();
        if let Some((field, kind)) = result {
            let variable = variable.map_or(format!("{id}_{field}"), str::to_owned);
            mappings = mapping(field, &variable);
            self.story.reply(&id, field, kind, variable);
        }
        self.add(tag, &id, "", &extensions(&mappings));
        self.expect_mock(&id, can_fail);
        id
    }

    fn expect_mock(&mut self, id: &str, can_fail: bool) {
        let mishaps = can_fail.then(declined).into_iter().collect();
        self.story.outside.push(Outside {
            id: id.to_owned(),
            usual: json!({}),
            mishaps,
            takes_time: true,
            ..Outside::default()
        });
    }

    fn boundary_event(&mut self, task: &str) {
        let (stem, interrupts, definition) = self.story.pick(&[
            ("error", true, r#"<errorEventDefinition errorRef="declined"/>"#.to_owned()),
            ("timer", true, timer("timeDuration", "P7D")),
            ("message", true, MESSAGE.to_owned()),
            ("timer", false, timer("timeCycle", "R/P7D")),
            ("message", false, MESSAGE.to_owned()),
        ]);
        let id = self.story.node(stem);
        let outside = self.story.outside.iter_mut().find(|outside| outside.id == task).unwrap();
        if !interrupts {
            self.story.has_order = true;
            outside.events.extend(repeats_of(&id));
        } else {
            outside.mishaps.push(if stem == "error" { declined() } else { json!({ "event": id }) });
        }
        self.side_way(None, |writer| {
            writer.add(
                "boundaryEvent",
                &id,
                &format!(r#" attachedToRef="{task}" cancelActivity="{interrupts}""#),
                &definition,
            );
            writer.plain_task();
            if !interrupts || writer.story.chance(50) {
                writer.end("");
            }
        });
    }

    fn decision(&mut self) {
        let (conditions, has_default) = self.story.decision();
        self.decide(&conditions, has_default, Self::block);
    }

    fn add_gateway(&mut self, tag: &str, has_default: bool) -> String {
        let id = self.story.node("gateway");
        self.merge();
        self.add(tag, &id, &if has_default { format!(r#" default="{id}_default""#) } else { String::new() }, "");
        self.open.clear();
        id
    }

    fn decide(&mut self, conditions: &[Condition], has_default: bool, body: Block) {
        let id = self.add_gateway("exclusiveGateway", has_default);
        for at in 0..conditions.len() + usize::from(has_default) {
            let arm = self.story.enter_arm(&conditions[..at], conditions.get(at));
            self.side_way([Flow::of_gateway(&id, conditions.get(at))], |writer| {
                if at < conditions.len() || writer.story.chance(35) {
                    body(writer);
                }
                if at == 0 && writer.story.chance(15) {
                    writer.end("");
                }
            });
            self.story.leave_arm(arm);
        }
    }

    /// Decides on a fact, and does a task if the test holds.
    fn act_on(&mut self, fact: usize) {
        let condition = self.story.test(fact);
        self.decide(&[condition], true, Self::plain_task);
    }

    fn split(&mut self, count: usize, mut branch: impl FnMut(&mut Self, usize)) {
        self.story.has_order = true;
        let id = self.add_gateway("parallelGateway", false);
        for at in 0..count {
            self.side_way([Flow::from(&id)], |writer| {
                branch(writer, at);
                // Without the merge, the join waits for ever.
                if !writer.story.chance(8) {
                    writer.merge();
                }
            });
        }
        self.join("parallelGateway");
    }

    fn join(&mut self, tag: &str) {
        if !self.open.is_empty() {
            let id = self.story.id("join");
            self.add(tag, &id, "", "");
        }
    }

    fn parallel(&mut self) {
        let (count, terminating) = (self.story.pick(&[2, 2, 2, 3]), self.story.rng.usize(..7));
        self.split(count, |writer, at| {
            if at > 0 && writer.story.chance(35) {
                writer.wait()
            } else {
                writer.task()
            }
            if writer.story.chance(45) {
                writer.block();
            }
            if at == terminating {
                writer.end("<terminateEventDefinition/>");
            }
        });
    }

    fn inclusive(&mut self) {
        self.story.has_order = true;
        let conditions = [self.story.condition(), self.story.condition()];
        let has_default = self.story.chance(70);
        let id = self.add_gateway("inclusiveGateway", has_default);
        for at in 0..2 + usize::from(has_default) {
            let arm = self.story.enter_arm(if at == 2 { &conditions } else { &[] }, conditions.get(at));
            self.side_way([Flow::of_gateway(&id, conditions.get(at))], Self::plain_task);
            self.story.leave_arm(arm);
        }
        self.join("inclusiveGateway");
    }

    /// Two sibling branches write one variable, and a gateway reads it.
    fn race(&mut self) {
        if self.story.chance(50) {
            self.split(2, |writer, _| _ = writer.add_task(Some(("score", SCORE)), Some("latest_score")));
            return self.act_on(*self.story.known.last().unwrap());
        }
        self.split(2, |writer, at| {
            if writer.story.chance(35) {
                writer.wait()
            } else {
                writer.plain_task()
            }
            let script = format!(r#"<zeebe:script expression="={}" resultVariable="level"/>"#, at + 1);
            let id = writer.story.node("note");
            writer.add("scriptTask", &id, "", &format!("<extensionElements>{script}</extensionElements>"));
        });
        self.story.value_rules.push("ALWAYS sets output.level = 2".to_owned());
        let level = self.story.computed("level".to_owned(), Kind::Number(&[1, 2], 100));
        self.act_on(level);
    }

    fn wait(&mut self) {
        let (id, definition) = match self.story.rng.u32(..5) {
            0 => (self.story.node("message"), MESSAGE.to_owned()),
            1 | 2 => (
                self.story.node("timer"),
                timer("timeDuration", &format!("=duration(\"P1D\") * {}", self.story.read("days"))),
            ),
            _ => (self.story.node("timer"), timer("timeDuration", self.story.pick(&["PT3H", "P1D", "P3D"]))),
        };
        self.add("intermediateCatchEvent", &id, "", &definition);
        if definition == MESSAGE {
            self.story.outside.push(Outside { id, usual: json!({}), takes_time: true, ..Outside::default() });
        }
    }

    /// A task that is done again while its verdict says so.
    fn rework(&mut self) {
        let task = self.add_task(Some(("verdict", VERDICT)), None);
        let again = self.story.comparison(*self.story.known.last().unwrap(), "=", json!("redo"));
        let id = self.add_gateway("exclusiveGateway", true);
        self.open = vec![Flow::of_gateway(&id, Some(&again))];
        if self.story.chance(40) {
            self.plain_task();
        }
        self.lead_to(&task);
        self.open = vec![Flow::of_gateway(&id, None)];
    }

    /// A multi-instance task or subprocess.
    fn instances(&mut self) {
        let is_sequential = self.story.chance(40);
        self.story.has_order |= !is_sequential;
        let items = format!(
            r#"<zeebe:loopCharacteristics inputCollection="={}" inputElement="line"/>"#,
            self.story.read("lines")
        );
        let enough = self.story.chance(35).then(|| self.story.pick(&[1, 2]));
        let enough = enough
            .map(|count| format!("<completionCondition>=numberOfCompletedInstances >= {count}</completionCondition>"));
        let tag = "multiInstanceLoopCharacteristics";
        let marker = format!(
            r#"<{tag} isSequential="{is_sequential}"><extensionElements>{items}</extensionElements>{}</{tag}>"#,
            enough.unwrap_or_default()
        );
        if self.story.chance(50) {
            let id = self.story.task(&["failed"]);
            self.add("serviceTask", &id, "", &marker);
            return self.expect_mock(&id, true);
        }
        let (id, known) = (self.story.node("each"), self.story.known.len());
        let content = self.inside("", "", |writer| {
            writer.plain_task();
            let price = writer.story.computed("line.price".to_owned(), Kind::Number(&[100], 100));
            if writer.story.chance(50) { writer.act_on(price) } else { writer.plain_task() }
        });
        self.story.known.truncate(known);
        self.add("subProcess", &id, "", &(marker + &content));
    }

    /// The content of a subprocess, whose start event has these attributes and this definition.
    fn inside(&mut self, attributes: &str, definition: &str, write: impl FnOnce(&mut Self)) -> String {
        let (lines, open) = (mem::take(&mut self.lines), mem::take(&mut self.open));
        let start = if definition.is_empty() { self.story.id("start") } else { "changed".to_owned() };
        self.add("startEvent", &start, attributes, definition);
        write(self);
        self.end("");
        self.open = open;
        format!("\n  {}\n", mem::replace(&mut self.lines, lines).join("\n  "))
    }

    /// A subprocess in which an error of any task is caught at the boundary.
    fn subprocess(&mut self) {
        let (id, error) = (self.story.node("stage"), self.story.node("error"));
        let content = self.inside("", "", Self::block);
        self.add("subProcess", &id, "", &content);
        self.side_way(None, |writer| {
            let definition = r#"<errorEventDefinition errorRef="declined"/>"#;
            writer.add("boundaryEvent", &error, &format!(r#" attachedToRef="{id}""#), definition);
            writer.plain_task();
            writer.end("");
        });
    }

    fn event_subprocess(&mut self) {
        let interrupts = self.story.chance(50);
        self.story.has_order = true;
        let tasks: Vec<_> = self.story.steps.iter().map(|step| step.id.clone()).collect();
        for outside in self.story.outside.iter_mut().filter(|outside| tasks.contains(&outside.id)) {
            match interrupts {
                true => outside.mishaps.push(json!({ "event": "changed" })),
                false => outside.events.extend(repeats_of("changed")),
            }
        }
        let definition = r#"<messageEventDefinition messageRef="change"/>"#;
        let content = self.inside(&format!(r#" isInterrupting="{interrupts}""#), definition, Self::plain_task);
        let id = self.story.node("on_change");
        self.add("subProcess", &id, r#" triggeredByEvent="true""#, &content);
    }

    /// A task says whether all is ready, and if it is not, the run waits until the outside world says so.
    fn conditional_wait(&mut self) {
        let variable = self.add_task(Some(("ok", Kind::Flag)), None) + "_ok";
        self.story.known.pop();
        let id = self.story.node("ready");
        let definition = format!(
            "<conditionalEventDefinition><condition>={variable} = true</condition></conditionalEventDefinition>"
        );
        self.add("intermediateCatchEvent", &id, "", &definition);
        let usual = json!({ "output": { variable: true } });
        self.story.outside.push(Outside { id, usual, is_optional: true, takes_time: true, ..Outside::default() });
    }

    fn event_gateway(&mut self) {
        let id = self.add_gateway("eventBasedGateway", false);
        let (message, late) = (self.story.node("message"), self.story.node("timer"));
        self.side_way([Flow::from(&id)], |writer| writer.add("intermediateCatchEvent", &message, "", MESSAGE));
        self.side_way([Flow::from(&id)], |writer| {
            writer.add("intermediateCatchEvent", &late, "", &timer("timeDuration", "P7D"));
            writer.plain_task();
        });
        let (usual, mishaps) = (json!({ "event": message }), vec![json!({ "event": late })]);
        self.story.outside.push(Outside { id, usual, mishaps, takes_time: true, ..Outside::default() });
    }

    fn table(&mut self) {
        let (id, table) = (self.story.node("tariff"), Table::about_input(&mut self.story));
        let rate = format!("{id}_rate");
        self.decisions.push(dmn::decision(&rate, None, &dmn::table_element(&self.story, &table)));
        let call = format!(r#"<zeebe:calledDecision decisionId="{rate}" resultVariable="{rate}"/>"#);
        self.add("businessRuleTask", &id, "", &format!("<extensionElements>{call}</extensionElements>"));
        table.suggest_rules(&mut self.story, &format!("output.{rate}"), "");
        let fact = if self.story.chance(50) {
            let total = format!("{rate} * {}", self.story.read("quantity"));
            self.story.computed(total, TOTAL)
        } else {
            self.story.computed(rate, RATE)
        };
        self.act_on(fact);
    }
}

fn declined() -> Json {
    json!({ "status": "failed", "error": "DECLINED" })
}

/// An event that does not interrupt, once, twice and three times.
fn repeats_of(event: &str) -> [Json; 3] {
    [json!(event), json!([event, event]), json!([event, event, event])]
}
