//! What the writers of all formats keep track of: the data, the steps, and what the outside world may do.

use fastrand::Rng;
use serde_json::{Value as Json, json};

use crate::conditions::Condition;

const TASKS: [&str; 14] = [
    "screen", "review", "inspect", "quote", "reserve", "book", "pay", "ship", "invoice", "notify", "audit", "refund",
    "archive", "survey",
];

/// How many nodes a workflow has, not counting its start, its ends and its joins.
const SIZES: std::ops::RangeInclusive<usize> = 3..=10;

/// A workflow with its rules, and all that brute force needs to know of it.
pub struct Subject {
    pub format: &'static str,
    /// Names and texts. The first is the workflow, and the last its rules.
    pub files: Vec<(String, String)>,
    pub story: Story,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Native,
    /// FEEL with plain variables, as in BPMN and DMN.
    Feel,
    Jsonata,
    JsonPath,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Its thresholds, and the distance to their neighbours in hundredths.
    Number(&'static [i64], i64),
    /// The values that a workflow may name.
    Text(&'static [&'static str]),
    Flag,
    Other,
}

pub const AMOUNT: Kind = Kind::Number(&[100, 500, 1000], 1);
pub const SCORE: Kind = Kind::Number(&[50, 80], 100);
pub const VERDICT: Kind = Kind::Text(&["accept", "refer", "redo"]);

/// Where a fact's value comes from.
#[derive(Clone, PartialEq)]
pub enum Source {
    Input,
    Reply { node: String },
    Computed,
}

/// A value that a condition can ask about.
pub struct Fact {
    pub source: Source,
    pub field: String,
    /// The expression that reads it.
    pub read: String,
    /// What a rule calls it, if a rule can name it.
    pub name: Option<String>,
    pub kind: Kind,
    /// The values that brute force tries.
    pub values: Vec<Json>,
}

/// A node that takes a mock.
#[derive(Default)]
pub struct Outside {
    pub id: String,
    /// Its mock when all goes well, without the facts that it gives.
    pub usual: Json,
    /// Mocks that take the place of the usual one.
    pub mishaps: Vec<Json>,
    /// Events that do not interrupt, which may come before the usual result.
    pub events: Vec<Json>,
    pub is_optional: bool,
    pub is_function: bool,
    pub takes_time: bool,
}

/// A step that a rule can name.
pub struct StoryNode {
    pub id: String,
    /// How it can go wrong, in the words of a rule.
    pub mishaps: &'static [&'static str],
    /// The conditions on the way to it, as far as a rule can state them.
    pub guards: Vec<String>,
}

pub struct Story {
    pub rng: Rng,
    pub language: Language,
    pub facts: Vec<Fact>,
    /// The positions of the facts that earlier nodes have left.
    pub known: Vec<usize>,
    pub guards: Vec<String>,
    pub steps: Vec<StoryNode>,
    pub outside: Vec<Outside>,
    /// Rules about values, which only the writer of the workflow can suggest.
    pub value_rules: Vec<String>,
    pub reads_clock: bool,
    pub placeholders: Vec<(&'static str, Vec<Json>)>,
    /// Whether anything happens at the same time as something else.
    pub has_order: bool,
    pub inputs_may_be_null: bool,
    size: usize,
    wanted_size: usize,
    tasks: usize,
    ids: usize,
}

impl Story {
    pub fn new(mut rng: Rng, language: Language) -> Self {
        Self {
            wanted_size: rng.usize(3..=8),
            rng,
            language,
            facts: Vec::new(),
            known: Vec::new(),
            guards: Vec::new(),
            steps: Vec::new(),
            outside: Vec::new(),
            value_rules: Vec::new(),
            reads_clock: false,
            placeholders: Vec::new(),
            has_order: false,
            inputs_may_be_null: false,
            size: 0,
            tasks: 0,
            ids: 0,
        }
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(0..100) < percent
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())].clone()
    }

    /// Picks among options that each come with a weight.
    pub fn weighted<T: Copy>(&mut self, options: &[(usize, T)]) -> T {
        let all: Vec<T> = options.iter().flat_map(|&(weight, option)| std::iter::repeat_n(option, weight)).collect();
        self.pick(&all)
    }

    pub fn has_room(&self) -> bool {
        self.size < self.wanted_size
    }

    pub fn has_fitting_size(&self) -> bool {
        SIZES.contains(&self.size) && !self.steps.is_empty()
    }

    /// The id of a start, an end, a join or a flow.
    pub fn id(&mut self, stem: &str) -> String {
        self.ids += 1;
        format!("{stem}{}", self.ids)
    }

    /// The id of a node that counts towards the size.
    pub fn node(&mut self, stem: &str) -> String {
        self.size += 1;
        self.id(stem)
    }

    pub fn task(&mut self, mishaps: &'static [&'static str]) -> String {
        let id = TASKS.get(self.tasks).map_or_else(|| format!("task{}", self.tasks), |name| name.to_string());
        (self.size, self.tasks) = (self.size + 1, self.tasks + 1);
        self.steps.push(StoryNode { id: id.clone(), mishaps, guards: self.guards.clone() });
        id
    }

    /// The position of an input field, which is declared when it is first asked for.
    pub fn input(&mut self, field: &str) -> usize {
        if let Some(at) = self.facts.iter().position(|fact| fact.source == Source::Input && fact.field == field) {
            return at;
        }
        let (kind, values) = match field {
            "amount" => (AMOUNT, json!([20, 750, 5000])),
            "quantity" => (Kind::Number(&[3, 10], 100), json!([1, 4, 7, 60])),
            "days" => (Kind::Number(&[2], 100), json!([0, 1, 4, 9])),
            "kind" => {
                (Kind::Text(&["fire", "flood", "theft"]), json!(["fire", "flood", "theft", "earthquake", "hail"]))
            }
            "urgent" => (Kind::Flag, json!([true, false])),
            "pickup" => (Kind::Other, json!(["09:00:00", "11:59:59", "11:59:59.5", "12:00:00", "17:30:00"])),
            "due" => (Kind::Other, json!(["2025-12-31", "2026-01-01", "2026-01-02", "2026-07-01"])),
            "lines" => (Kind::Other, self.lists()),
            _ => unreachable!("there is no input field {field}"),
        };
        let read = match self.language {
            Language::Native => format!("input.{field}"),
            Language::Feel => field.to_owned(),
            Language::Jsonata => format!("$states.input.{field}"),
            Language::JsonPath => format!("$.{field}"),
        };
        let (name, values) = (Some(field.to_owned()), values.as_array().unwrap().clone());
        self.facts.push(Fact { source: Source::Input, field: field.to_owned(), read, name, kind, values });
        self.facts.len() - 1
    }

    /// The expression that reads an input field.
    pub fn read(&mut self, field: &str) -> String {
        let at = self.input(field);
        self.facts[at].read.clone()
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Fact> {
        self.facts.iter().filter(|fact| fact.source == Source::Input)
    }

    /// Lists of 0 to 4 items.
    fn lists(&mut self) -> Json {
        let mut list = |length| (0..length).map(|_| json!({ "price": self.pick(&[2, 100, 101, 250]) })).collect();
        Json::Array((0..30).map(|at| list([0, 1, 1, 2, 2, 2, 3, 3, 3, 4][at % 10])).collect())
    }

    /// Notes a field of a node's reply, and gives its position.
    pub fn reply(&mut self, node: &str, field: &str, kind: Kind, read: String) -> usize {
        let values = match kind {
            Kind::Number(..) => vec![json!(10), json!(65), json!(95)],
            Kind::Text(named) => named.iter().chain(&["escalate"]).map(|text| json!(text)).collect(),
            _ => vec![json!(true), json!(false)],
        };
        let (source, name) = (Source::Reply { node: node.to_owned() }, Some(format!("{node}.{field}")));
        self.learn(Fact { source, field: field.to_owned(), read, name, kind, values })
    }

    /// Notes a value that the workflow works out for itself, and gives its position.
    pub fn computed(&mut self, read: String, kind: Kind) -> usize {
        self.learn(Fact { source: Source::Computed, field: String::new(), read, name: None, kind, values: Vec::new() })
    }

    fn learn(&mut self, fact: Fact) -> usize {
        self.known.push(self.facts.len());
        self.facts.push(fact);
        self.facts.len() - 1
    }

    /// What a task gives, if anything: the field and its kind.
    pub fn some_result(&mut self) -> Option<(&'static str, Kind)> {
        self.weighted(&[
            (5, None),
            (2, Some(("score", SCORE))),
            (2, Some(("verdict", VERDICT))),
            (1, Some(("ok", Kind::Flag))),
        ])
    }

    /// Starts an arm that is taken if `condition` holds and none of `earlier` does.
    pub fn enter_arm(&mut self, earlier: &[Condition], condition: Option<&Condition>) -> Arm {
        let arm = Arm { guards: self.guards.len(), known: self.known.len() };
        self.guards.extend(earlier.iter().filter_map(|it| it.rule.as_ref()).map(|rule| format!("not ({rule})")));
        self.guards.extend(condition.and_then(|it| it.rule.clone()));
        arm
    }

    /// Now and then a later node reads what only this arm has left, as in a workflow that skips a lookup.
    pub fn leave_arm(&mut self, arm: Arm) {
        self.guards.truncate(arm.guards);
        if !self.chance(25) {
            self.known.truncate(arm.known);
        }
    }

    pub fn into_subject(mut self, format: &'static str, mut files: Vec<(String, String)>) -> Subject {
        let (stem, _) = files[0].0.rsplit_once('.').unwrap();
        files.push((format!("{stem}.rules.yaml"), crate::rules::file(&mut self)));
        Subject { format, files, story: self }
    }
}

/// How much was known where an arm began.
pub struct Arm {
    guards: usize,
    known: usize,
}

/// Puts a node's id at a JSON pointer whose last part does not exist yet.
pub fn connect(within: &mut Json, pointer: &str, id: &str) {
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    match within.pointer_mut(parent).unwrap() {
        Json::Array(list) => list.push(json!(id)),
        object => object[key] = json!(id),
    }
}

pub fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}
