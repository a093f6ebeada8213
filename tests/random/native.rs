//! Random native workflows.

use std::mem;

use fastrand::Rng;
use serde_json::{Value as Json, json};

use crate::conditions::Condition;
use crate::story::{Kind, Language, Outside, SCORE, Story, Subject, VERDICT, connect};
use crate::table::{TOTAL, Table};

pub fn write(rng: Rng) -> Option<Subject> {
    let story = Story::new(rng, Language::Native);
    let mut writer = Writer { story, nodes: json!([]), open: Vec::new(), output: json!({}) };
    writer.add(json!({ "id": "start", "type": "manual_trigger" }));
    while writer.story.has_room() && !writer.open.is_empty() {
        writer.block();
    }
    writer.add(json!({ "id": "done", "type": "end", "output": writer.output }));
    let Writer { story, nodes, .. } = writer;
    let input: Json = story.inputs().map(|fact| (fact.field.clone(), schema_of_input(&fact.field))).collect();
    let lines: String = nodes.as_array()?.iter().map(|node| format!("  - {node}\n")).collect();
    let text = format!("name: Claims\ninput: {input}\nusers: [maria]\nnodes:\n{lines}");
    story.has_fitting_size().then(|| story.into_subject("native", vec![("claims.yaml".to_owned(), text)]))
}

fn schema_of_input(field: &str) -> Json {
    match field {
        "amount" => json!({ "type": "number", "minimum": 0, "multipleOf": 0.01 }),
        "quantity" => json!({ "type": "integer", "minimum": 1, "maximum": 1000 }),
        "days" => json!({ "type": "integer", "minimum": 0, "maximum": 30 }),
        "kind" => json!({ "type": "string" }),
        "urgent" => json!({ "type": "boolean" }),
        "pickup" => json!({ "type": "string", "format": "time" }),
        "due" => json!({ "type": "string", "format": "date" }),
        _ => {
            let price = json!({ "type": "number", "minimum": 0 });
            json!({ "type": "array", "items": { "type": "object", "properties": { "price": price }, "required": ["price"] } })
        }
    }
}

fn schema_of(kind: Kind) -> Json {
    match kind {
        Kind::Number(..) => json!({ "type": "integer", "minimum": 0, "maximum": 100 }),
        Kind::Text(named) => json!({ "enum": ([named, &["escalate"]].concat()) }),
        _ => json!({ "type": "boolean" }),
    }
}

/// Writes one node, or several that belong together.
type Block = fn(&mut Writer);

struct Writer {
    story: Story,
    nodes: Json,
    /// Pointers into `nodes`, to the connections that lead to whatever is added next.
    open: Vec<String>,
    /// The run's output.
    output: Json,
}

impl Writer {
    /// Gives a pointer to the node.
    fn add(&mut self, node: Json) -> String {
        self.lead_to(node["id"].as_str().unwrap());
        let nodes = self.nodes.as_array_mut().unwrap();
        let pointer = format!("/{}", nodes.len());
        nodes.push(node);
        self.open = vec![format!("{pointer}/next")];
        pointer
    }

    fn lead_to(&mut self, id: &str) {
        for pointer in mem::take(&mut self.open) {
            connect(&mut self.nodes, &pointer, id);
        }
    }

    /// Writes a way that starts at `pointer`, and joins what is open now.
    fn side_way(&mut self, pointer: String, write: impl FnOnce(&mut Self)) {
        let others = mem::replace(&mut self.open, vec![pointer]);
        write(self);
        self.open.extend(others);
    }

    fn block(&mut self) {
        let blocks: [(usize, Block); _] = [
            (5, Self::task),
            (7, Self::decision),
            (4, Self::parallel),
            (1, Self::race),
            (1, Self::delay),
            (2, Self::rework),
            (2, Self::map),
            (1, Self::function),
            (1, Self::purge),
            (2, Self::table),
            (1, Self::instalments),
        ];
        let block = if self.story.has_room() { self.story.weighted(&blocks) } else { Self::task };
        block(self);
    }

    fn task(&mut self) {
        let result = self.story.some_result();
        if result.is_none() && self.story.chance(55) { self.approval() } else { _ = self.action(result) }
    }

    /// Gives the action's id.
    fn action(&mut self, result: Option<(&str, Kind)>) -> String {
        let id = self.story.task(&["failed"]);
        let mut node = json!({ "id": id, "type": "action", "connector": format!("erp.{id}") });
        if self.story.chance(25) {
            node["input"] = json!({ "amount": format!("={}", self.story.read("amount")) });
        }
        if let Some((field, kind)) = result {
            node["output"] = json!({ field: schema_of(kind) });
        }
        let pointer = self.add(node);
        let mishaps = vec![json!({ "status": "failed" })];
        self.story.outside.push(Outside {
            id: id.clone(),
            usual: json!({}),
            mishaps,
            takes_time: true,
            ..Outside::default()
        });
        self.perhaps_handle(format!("{pointer}/on_failure"));
        if let Some((field, kind)) = result {
            self.story.reply(&id, field, kind, format!("nodes.{id}.output.{field}"));
        }
        id
    }

    fn approval(&mut self) {
        let has_timeout = self.story.chance(35);
        let id = self.story.task(if has_timeout { &["rejected", "timed_out"] } else { &["rejected"] });
        let mut node = json!({ "id": id, "type": "approval", "approvers": ["maria"] });
        let mut mishaps = vec![json!({ "status": "rejected", "by": "maria" })];
        if self.story.chance(25) {
            let condition = self.story.condition();
            node["auto_approve_when"] = condition.written;
            self.story
                .value_rules
                .extend(condition.rule.map(|it| format!("IF {it} THEN approves automatically at {id}")));
        }
        if has_timeout {
            node["timeout"] = json!("P7D");
            mishaps.push(json!({ "status": "timed_out" }));
        }
        let pointer = self.add(node);
        let usual = json!({ "status": "approved", "by": "maria" });
        self.story.outside.push(Outside { id, usual, mishaps, takes_time: true, ..Outside::default() });
        self.perhaps_handle(format!("{pointer}/{}", if has_timeout { "on_timeout" } else { "on_rejected" }));
    }

    fn perhaps_handle(&mut self, pointer: String) {
        if self.story.has_room() && self.story.chance(25) {
            self.side_way(pointer, |writer| {
                writer.action(None);
                writer.perhaps_end(50);
            });
        }
    }

    fn perhaps_end(&mut self, percent: u32) {
        if !self.open.is_empty() && self.story.chance(percent) {
            let (id, status) = (self.story.id("end"), self.story.pick(&["rejected", "rejected", "failed", "success"]));
            self.add(json!({ "id": id, "type": "end", "status": status }));
            self.open.clear();
        }
    }

    fn decision(&mut self) {
        let (conditions, has_default) = self.story.decision();
        self.decide(&conditions, has_default, Self::block);
    }

    fn add_decision(&mut self, conditions: &[Condition], has_default: bool) -> String {
        let branch = |(at, it): (usize, &Condition)| json!({ "name": format!("case {at}"), "when": it.written });
        let default = has_default.then(|| json!({ "name": "otherwise" }));
        let branches: Json = conditions.iter().enumerate().map(branch).chain(default).collect();
        let id = self.story.node("decide");
        let pointer = self.add(json!({ "id": id, "type": "decision", "branches": branches }));
        self.open.clear();
        pointer
    }

    fn decide(&mut self, conditions: &[Condition], has_default: bool, body: Block) {
        let pointer = self.add_decision(conditions, has_default);
        for at in 0..conditions.len() + usize::from(has_default) {
            let arm = self.story.enter_arm(&conditions[..at], conditions.get(at));
            self.side_way(format!("{pointer}/branches/{at}/next"), |writer| {
                if at == 0 || writer.story.chance(35) {
                    body(writer);
                }
                writer.perhaps_end(if at == 0 { 20 } else { 0 });
            });
            self.story.leave_arm(arm);
        }
    }

    /// Decides on a fact, and does a task if the test holds.
    fn act_on(&mut self, fact: usize) {
        let condition = self.story.test(fact);
        self.decide(&[condition], true, Self::task);
    }

    fn split(&mut self, count: usize, mut branch: impl FnMut(&mut Self, usize)) {
        self.story.has_order = true;
        let id = self.story.node("split");
        let pointer = self.add(json!({ "id": id, "type": "branch", "next": [] }));
        self.open.clear();
        for at in 0..count {
            self.side_way(format!("{pointer}/next/-"), |writer| branch(writer, at));
        }
        let id = self.story.id("join");
        self.add(json!({ "id": id, "type": "merge" }));
    }

    fn parallel(&mut self) {
        let count = self.story.pick(&[2, 2, 2, 3]);
        self.split(count, |writer, at| {
            if at > 0 && writer.story.chance(30) {
                writer.delay()
            } else {
                writer.task()
            }
            if writer.story.chance(45) {
                writer.block();
            }
            writer.perhaps_end(if at == 1 { 20 } else { 0 });
        });
    }

    /// Two sibling branches write one variable, and a decision reads it.
    fn race(&mut self) {
        self.split(2, |writer, at| {
            if writer.story.chance(35) {
                writer.delay()
            } else {
                writer.task()
            }
            let id = writer.story.node("note");
            writer.add(json!({ "id": id, "type": "update", "set": { "level": at + 1 } }));
        });
        self.output["level"] = json!("=vars.level");
        self.story.value_rules.push("ALWAYS sets output.level = 2".to_owned());
        let level = self.story.computed("vars.level".to_owned(), Kind::Number(&[1, 2], 100));
        self.act_on(level);
    }

    fn delay(&mut self) {
        let duration = match self.story.chance(40) {
            true => format!("=duration(\"P1D\") * {}", self.story.read("days")),
            false => self.story.pick(&["PT3H", "P1D", "P3D"]).to_owned(),
        };
        let id = self.story.node("wait");
        self.add(json!({ "id": id, "type": "delay", "duration": duration }));
    }

    /// A task that is done again while its verdict says so, perhaps only up to three times.
    fn rework(&mut self) {
        let counter = self.story.chance(40).then(|| self.story.node("tries"));
        if let Some(counter) = &counter {
            self.add(json!({ "id": counter, "type": "update", "set": { counter: 0 } }));
        }
        let task = self.action(Some(("verdict", VERDICT)));
        let mut again = format!("nodes.{task}.output.verdict = \"redo\"");
        if let Some(counter) = &counter {
            let id = self.story.node("count");
            self.add(json!({ "id": id, "type": "update", "set": { counter: format!("=vars.{counter} + 1") } }));
            again += &format!(" and vars.{counter} < 3");
        }
        let pointer = self.add_decision(&[Condition { written: json!(again), rule: None }], true);
        self.open = vec![format!("{pointer}/branches/0/next")];
        if self.story.chance(40) {
            self.task();
        }
        self.lead_to(&task);
        self.open = vec![format!("{pointer}/branches/1/next")];
    }

    fn map(&mut self) {
        let (id, lines, known) = (self.story.node("each"), self.story.read("lines"), self.story.known.len());
        let (nodes, open) = (mem::replace(&mut self.nodes, json!([])), mem::take(&mut self.open));
        self.action(None);
        if self.story.chance(50) {
            let price = self.story.computed("line.price".to_owned(), Kind::Number(&[100], 100));
            self.act_on(price);
            let id = self.story.id("priced");
            self.add(json!({ "id": id, "type": "mapper", "output": { "price": "=line.price" } }));
        }
        self.story.known.truncate(known);
        let inside = mem::replace(&mut self.nodes, nodes);
        self.open = open;
        let output = json!({ "cost": "=line.price * 2" });
        let pointer = self
            .add(json!({ "id": id, "type": "map", "items": lines, "as": "line", "nodes": inside, "output": output }));
        self.perhaps_handle(format!("{pointer}/on_failure"));
        if self.story.chance(40) {
            self.story.computed(format!("sum(nodes.{id}.output.cost)"), Kind::Number(&[400], 100));
        }
    }

    fn function(&mut self) {
        let (id, quantity) = (self.story.node("rate"), self.story.read("quantity"));
        let formula = self.story.pick(&[format!("={quantity} * 10"), format!("=if {quantity} > 3 then 60 else 20")]);
        self.add(json!({ "id": id, "type": "function", "output": { "points": formula } }));
        let points = self.story.reply(&id, "points", SCORE, format!("nodes.{id}.output.points"));
        self.story.outside.push(Outside {
            id,
            usual: json!({}),
            is_optional: true,
            is_function: true,
            ..Outside::default()
        });
        self.act_on(points);
    }

    fn purge(&mut self) {
        let (id, field) = (self.story.node("erase"), self.story.pick(&["kind", "amount"]));
        let (fact, read) = (self.story.input(field), self.story.read(field));
        self.add(json!({ "id": id, "type": "purge", "fields": [read] }));
        self.story.outside.push(Outside {
            id,
            usual: json!({ "actual": true }),
            is_optional: true,
            ..Outside::default()
        });
        if self.story.chance(50) {
            self.decide(&[Condition { written: json!(format!("{read} = null")), rule: None }], true, Self::task);
        } else {
            self.act_on(fact);
        }
    }

    /// A rate from a table, times the quantity.
    fn table(&mut self) {
        let (id, table) = (self.story.node("tariff"), Table::about_input(&mut self.story));
        let inputs: Vec<_> = table.columns.iter().map(|column| &self.story.facts[*column].read).collect();
        let rules = table.rows.iter().enumerate();
        let rules: Json =
            rules.map(|(at, row)| json!({ "id": format!("r{at}"), "when": row.cells, "then": [row.rate] })).collect();
        let mut node = json!({ "id": id, "type": "decision_table", "hit_policy": table.policy, "inputs": inputs, "outputs": ["rate"], "rules": rules });
        if table.policy == "collect" {
            node["aggregation"] = json!("sum");
        }
        self.add(node);
        let total = format!("nodes.{id}.output.rate * {}", self.story.read("quantity"));
        self.output["total"] = json!(format!("={total}"));
        table.suggest_rules(&mut self.story, "output.total", " * quantity");
        self.story.computed(total, TOTAL);
    }

    /// The amount in equal parts, which may not add up again.
    fn instalments(&mut self) {
        let (id, amount, parts) = (self.story.node("divide"), self.story.read("amount"), self.story.pick(&[3, 4, 12]));
        let part = self.story.pick(&[format!("={amount} / {parts}"), format!("=decimal({amount} / {parts}, 2)")]);
        self.add(json!({ "id": id, "type": "mapper", "output": { "part": part } }));
        self.output["paid"] = json!(format!("=nodes.{id}.output.part * {parts}"));
        let demand = self.story.pick(&["= amount", "<= amount", "<= amount + 1"]);
        self.story.value_rules.push(format!("ALWAYS sets output.paid {demand}"));
    }
}
