//! Random state machines, in JSONPath and in JSONata. Every state hands its input on, so any can read the run's.

use std::mem;

use fastrand::Rng;
use serde_json::{Value as Json, json};

use crate::conditions::Condition;
use crate::story::{Kind, Language, Outside, Story, Subject, VERDICT, connect};

const BUSY: &str = "Lambda.ServiceException";

pub fn write(mut rng: Rng) -> Option<Subject> {
    let language = if rng.bool() { Language::Jsonata } else { Language::JsonPath };
    let mut writer = Writer { story: Story::new(rng, language), machine: Json::Null, open: Vec::new() };
    let machine = writer.machine(|writer| {
        while writer.story.has_room() && !writer.open.is_empty() {
            writer.block();
        }
    });
    let language = if writer.is_jsonata() { "JSONata" } else { "JSONPath" };
    let states: Vec<_> =
        machine["States"].as_object()?.iter().map(|(id, state)| format!("  \"{id}\": {state}")).collect();
    let (first, states) = (&machine["StartAt"], states.join(",\n"));
    let text = format!("{{ \"QueryLanguage\": \"{language}\", \"StartAt\": {first}, \"States\": {{\n{states}\n}} }}\n");
    let story = writer.story;
    story.has_fitting_size().then(|| story.into_subject("Step Functions", vec![("claims.asl.json".to_owned(), text)]))
}

fn jsonata(expression: &str) -> Json {
    json!(format!("{{% {expression} %}}"))
}

/// Writes one node, or several that belong together.
type Block = fn(&mut Writer);

struct Writer {
    story: Story,
    /// The machine, the branch or the item processor that is being written.
    machine: Json,
    /// Pointers into `machine`, to the connections that lead to whatever is added next.
    open: Vec<String>,
}

impl Writer {
    fn is_jsonata(&self) -> bool {
        self.story.language == Language::Jsonata
    }

    /// Writes a whole machine, a branch or an item processor.
    fn machine(&mut self, write: impl FnOnce(&mut Self)) -> Json {
        let outer = mem::replace(&mut self.machine, json!({ "States": {} }));
        let (open, known) = (mem::replace(&mut self.open, vec!["/StartAt".to_owned()]), self.story.known.clone());
        write(self);
        if !self.open.is_empty() {
            let id = self.story.id("done");
            self.add(&id, json!({ "Type": "Succeed" }));
        }
        (self.open, self.story.known) = (open, known);
        mem::replace(&mut self.machine, outer)
    }

    fn add(&mut self, id: &str, state: Json) {
        self.lead_to(id);
        self.machine["States"][id] = state;
        self.open = vec![format!("/States/{id}/Next")];
    }

    fn lead_to(&mut self, id: &str) {
        for pointer in mem::take(&mut self.open) {
            connect(&mut self.machine, &pointer, id);
        }
    }

    /// Writes a way that starts at `pointer`, and joins what is open now.
    fn side_way(&mut self, pointer: String, write: impl FnOnce(&mut Self)) {
        let others = mem::replace(&mut self.open, vec![pointer]);
        write(self);
        self.open.extend(others);
    }

    /// Makes a state or a catcher drop its result and hand on its input.
    fn handing_on(&self, mut state: Json) -> Json {
        match self.is_jsonata() {
            true => state["Output"] = jsonata("$states.input"),
            false => state["ResultPath"] = Json::Null,
        }
        state
    }

    fn block(&mut self) {
        let blocks: [(usize, Block); _] = [
            (6, Self::task),
            (7, Self::decision),
            (4, Self::parallel),
            (3, Self::map),
            (1, Self::wait),
            (2, Self::poll),
            (1, Self::counted_retries),
        ];
        let block = if self.story.has_room() { self.story.weighted(&blocks) } else { Self::task };
        block(self);
    }

    fn task(&mut self) {
        let (result, known) = (self.story.some_result(), self.story.known.clone());
        let id = self.add_task(result);
        if self.story.chance(20) {
            let (error, attempts) = (self.story.pick(&[BUSY, "States.ALL"]), self.story.pick(&[1, 2]));
            self.machine["States"][&id]["Retry"] = json!([{ "ErrorEquals": [error], "MaxAttempts": attempts }]);
        }
        let known = mem::replace(&mut self.story.known, known);
        self.perhaps_catch(&id, 25);
        self.story.known = known;
    }

    fn plain_task(&mut self) {
        self.add_task(None);
    }

    /// Gives the task's id.
    fn add_task(&mut self, result: Option<(&str, Kind)>) -> String {
        let id = self.story.task(&["failed"]);
        let resource = format!("arn:aws:lambda:us-east-1:123456789012:function:{id}");
        let mut state = self.handing_on(json!({ "Type": "Task", "Resource": resource, "TimeoutSeconds": 604_800 }));
        if let Some((field, kind)) = result {
            let read = if self.is_jsonata() {
                state["Assign"] = json!({ &id: jsonata("$states.result") });
                format!("${id}.{field}")
            } else {
                state["ResultPath"] = json!(format!("$.{id}"));
                format!("$.{id}.{field}")
            };
            self.story.reply(&id, field, kind, read);
        }
        self.add(&id, state);
        let mishaps =
            [BUSY, BUSY, "Declined", "States.Timeout"].map(|error| json!({ "status": "failed", "error": error }));
        let (usual, mishaps) = (json!({ "output": {} }), mishaps.to_vec());
        self.story.outside.push(Outside { id: id.clone(), usual, mishaps, takes_time: true, ..Outside::default() });
        id
    }

    fn perhaps_catch(&mut self, id: &str, percent: u32) {
        if self.story.chance(percent) {
            let error =
                self.story.pick(&["States.ALL", "States.ALL", "States.TaskFailed", "States.Timeout", "Declined"]);
            self.machine["States"][id]["Catch"] = json!([self.handing_on(json!({ "ErrorEquals": [error] }))]);
            self.side_way(format!("/States/{id}/Catch/0/Next"), |writer| {
                writer.plain_task();
                writer.perhaps_fail(50);
            });
        }
    }

    fn perhaps_fail(&mut self, percent: u32) {
        if !self.open.is_empty() && self.story.chance(percent) {
            let id = self.story.id("fail");
            self.add(&id, json!({ "Type": "Fail", "Error": "Declined" }));
            self.open.clear();
        }
    }

    fn decision(&mut self) {
        let (conditions, has_default) = self.story.decision();
        self.decide(&conditions, has_default, Self::block);
    }

    fn add_choice(&mut self, conditions: &[Condition]) -> String {
        let rule = |condition: &Condition| match self.is_jsonata() {
            true => json!({ "Condition": jsonata(condition.text()) }),
            false => condition.written.clone(),
        };
        let choices: Json = conditions.iter().map(rule).collect();
        let id = self.story.node("choose");
        self.add(&id, json!({ "Type": "Choice", "Choices": choices }));
        self.open.clear();
        id
    }

    fn decide(&mut self, conditions: &[Condition], has_default: bool, body: Block) {
        let id = self.add_choice(conditions);
        for at in 0..conditions.len() + usize::from(has_default) {
            let arm = self.story.enter_arm(&conditions[..at], conditions.get(at));
            let exit = if at < conditions.len() { format!("Choices/{at}/Next") } else { "Default".to_owned() };
            self.side_way(format!("/States/{id}/{exit}"), |writer| {
                if at == 0 || writer.story.chance(35) {
                    body(writer);
                }
                writer.perhaps_fail(if at == 0 { 20 } else { 0 });
            });
            self.story.leave_arm(arm);
        }
    }

    fn parallel(&mut self) {
        self.story.has_order = true;
        let (id, count) = (self.story.node("together"), self.story.pick(&[2, 2, 2, 3]));
        let branch = |at| {
            self.machine(|writer| {
                if at > 0 && writer.story.chance(30) {
                    writer.wait()
                } else {
                    writer.task()
                }
                if writer.story.chance(45) {
                    writer.block();
                }
                writer.perhaps_fail(10);
            })
        };
        let branches: Json = (0..count).map(branch).collect();
        self.add(&id, self.handing_on(json!({ "Type": "Parallel", "Branches": branches })));
        self.perhaps_catch(&id, 35);
    }

    fn map(&mut self) {
        self.story.has_order = true;
        let (id, lines) = (self.story.node("each"), self.story.read("lines"));
        let processor = self.machine(|writer| {
            writer.task();
            if writer.story.chance(50) {
                let read = if writer.is_jsonata() { "$states.input.price" } else { "$.price" };
                let price = writer.story.computed(read.to_owned(), Kind::Number(&[100], 100));
                let condition = writer.story.test(price);
                writer.decide(&[condition], true, Self::plain_task);
            } else if writer.story.chance(50) {
                writer.plain_task();
            }
        });
        let mut state = self.handing_on(json!({ "Type": "Map", "ItemProcessor": processor }));
        match self.is_jsonata() {
            true => state["Items"] = jsonata(&lines),
            false => state["ItemsPath"] = json!(lines),
        }
        if self.story.chance(30) {
            state["MaxConcurrency"] = json!(1);
        }
        self.add(&id, state);
        self.perhaps_catch(&id, 35);
    }

    fn wait(&mut self) {
        let state = match (self.story.chance(40), self.is_jsonata()) {
            (false, _) => json!({ "Type": "Wait", "Seconds": self.story.pick(&[30, 86_400]) }),
            (true, true) => json!({ "Type": "Wait", "Seconds": jsonata(&(self.story.read("days") + " * 86400")) }),
            (true, false) => json!({ "Type": "Wait", "SecondsPath": self.story.read("quantity") }),
        };
        let id = self.story.node("wait");
        self.add(&id, state);
    }

    /// A task that is asked again after a wait while its verdict says so.
    fn poll(&mut self) {
        let task = self.add_task(Some(("verdict", VERDICT)));
        let again = self.story.comparison(*self.story.known.last().unwrap(), "=", json!("redo"));
        let id = self.add_choice(&[again]);
        self.open = vec![format!("/States/{id}/Choices/0/Next")];
        self.wait();
        self.lead_to(&task);
        self.open = vec![format!("/States/{id}/Default")];
    }

    /// A task that is retried, and a Choice on how often it was.
    fn counted_retries(&mut self) {
        let (id, is_jsonata) = (self.add_task(None), self.is_jsonata());
        let state = &mut self.machine["States"][&id];
        state["Retry"] = json!([{ "ErrorEquals": ["States.ALL"], "MaxAttempts": self.story.pick(&[2, 3, 4]) }]);
        let read = if is_jsonata {
            state["Assign"] = json!({ format!("{id}_retries"): jsonata("$states.context.State.RetryCount") });
            format!("${id}_retries")
        } else {
            state["ResultSelector"] = json!({ "retries.$": "$$.State.RetryCount" });
            state["ResultPath"] = json!(format!("$.{id}"));
            format!("$.{id}.retries")
        };
        let retries = self.story.computed(read, Kind::Number(&[1, 2, 3], 100));
        let condition = self.story.test(retries);
        self.decide(&[condition], true, Self::plain_task);
    }
}
