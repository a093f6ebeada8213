//! Random conditions, each in the workflow's language and, where it can be, in that of rules.

use serde_json::{Value as Json, json};

use crate::story::{Kind, Language, Story};

#[derive(Clone)]
pub struct Condition {
    /// An expression, or in JSONPath a Choice rule.
    pub written: Json,
    pub rule: Option<String>,
}

impl Condition {
    fn new(text: String, rule: Option<&str>) -> Self {
        Self { written: json!(text), rule: rule.map(str::to_owned) }
    }

    pub fn text(&self) -> &str {
        self.written.as_str().unwrap()
    }
}

/// A number that is given in hundredths.
fn hundredths(count: i64) -> Json {
    if count % 100 == 0 { json!(count / 100) } else { json!(count as f64 / 100.0) }
}

impl Story {
    pub fn condition(&mut self) -> Condition {
        if !self.chance(20) {
            return self.simple_condition();
        }
        let (first, second) = (self.simple_condition(), self.simple_condition());
        let (word, key) = self.pick(&[("and", "And"), ("and", "And"), ("or", "Or")]);
        let written = match self.language {
            Language::JsonPath => json!({ key: [first.written, second.written] }),
            _ => json!(format!("({}) {word} ({})", first.text(), second.text())),
        };
        Condition {
            written,
            rule: first.rule.zip(second.rule).map(|(first, second)| format!("({first} {word} {second})")),
        }
    }

    /// One or two conditions for a decision, and whether it has a default. Without one, there may be a gap.
    pub fn decision(&mut self) -> (Vec<Condition>, bool) {
        let has_default = !self.chance(12);
        let mut conditions: Vec<Condition> = if has_default {
            (0..self.pick(&[1, 1, 1, 2])).map(|_| self.condition()).collect()
        } else {
            let fact = self.some_fact();
            vec![self.test(fact), self.test(fact)]
        };
        // A branch is known by its words, so no two may be the same.
        conditions.dedup_by(|one, other| one.written == other.written);
        (conditions, has_default)
    }

    fn simple_condition(&mut self) -> Condition {
        if self.chance(28) {
            return match self.language {
                Language::Native | Language::Feel => self.feel_formula(),
                Language::Jsonata => self.jsonata_formula(),
                Language::JsonPath => self.jsonpath_formula(),
            };
        }
        let fact = self.some_fact();
        self.test(fact)
    }

    /// Most often the latest thing that the run has learnt.
    pub fn some_fact(&mut self) -> usize {
        match (self.known.last().copied(), self.rng.u32(..10)) {
            (Some(latest), 0..5) => latest,
            (Some(_), 5) => self.pick(&self.known.clone()),
            _ => {
                let field = self.pick(&["amount", "amount", "kind", "kind", "urgent", "quantity"]);
                self.input(field)
            }
        }
    }

    /// A plain test of one fact.
    pub fn test(&mut self, fact: usize) -> Condition {
        let (operator, value) = match self.facts[fact].kind {
            Kind::Number(..) => (self.pick(&[">", ">", ">=", ">=", "<", "<=", "<=", "="]), json!(self.threshold(fact))),
            Kind::Text(named) => (self.pick(&["=", "=", "=", "!="]), json!(self.pick(named))),
            _ => ("=", json!(self.chance(70))),
        };
        self.comparison(fact, operator, value)
    }

    /// One of a number's thresholds, which brute force then tries with its neighbours.
    pub fn threshold(&mut self, fact: usize) -> i64 {
        let Kind::Number(thresholds, step) = self.facts[fact].kind else { unreachable!("it is not a number") };
        let threshold = self.pick(thresholds);
        self.try_also(fact, [-step, 0, step].map(|distance| hundredths(100 * threshold + distance)));
        threshold
    }

    fn try_also(&mut self, fact: usize, values: impl IntoIterator<Item = Json>) {
        let tried = &mut self.facts[fact].values;
        for value in values {
            if !tried.contains(&value) {
                tried.push(value);
            }
        }
    }

    pub fn comparison(&self, fact: usize, operator: &str, value: Json) -> Condition {
        let (read, name) = (&self.facts[fact].read, &self.facts[fact].name);
        let rule = name.as_ref().map(|name| match (operator, &value) {
            ("=", Json::String(_) | Json::Bool(_)) => format!("{name} is {value}"),
            ("!=", _) => format!("{name} is not {value}"),
            _ => format!("{name} {operator} {value}"),
        });
        if self.language != Language::JsonPath {
            return Condition { written: json!(format!("{read} {operator} {value}")), rule };
        }
        let key = match (operator, &value) {
            (_, Json::String(_)) => "StringEquals",
            (_, Json::Bool(_)) => "BooleanEquals",
            (">", _) => "NumericGreaterThan",
            (">=", _) => "NumericGreaterThanEquals",
            ("<", _) => "NumericLessThan",
            ("<=", _) => "NumericLessThanEquals",
            _ => "NumericEquals",
        };
        let test = json!({ "Variable": read, key: value });
        Condition { written: if operator == "!=" { json!({ "Not": test }) } else { test }, rule }
    }

    /// Reads the amount, and has brute force try it at these values, which are in hundredths.
    fn amount_near(&mut self, values: &[i64]) -> String {
        let fact = self.input("amount");
        self.try_also(fact, values.iter().map(|value| hundredths(*value)));
        self.read("amount")
    }

    /// Arithmetic that FEEL and JSONata spell alike.
    fn arithmetic(&mut self) -> Condition {
        let is_score = |fact: &usize| self.facts[*fact].field == "score";
        if let Some(score) = self.known.iter().copied().rfind(is_score) {
            let amount = self.amount_near(&[50_499, 50_500, 50_501, 59_000]);
            let (read, name) = (&self.facts[score].read, self.facts[score].name.as_ref().unwrap());
            return Condition::new(format!("{read} + {amount} > 600"), Some(&format!("{name} + amount > 600")));
        }
        let amount = self.amount_near(&[99_999, 100_000, 100_001]);
        match self.rng.u32(..3) {
            0 => Condition::new(format!("{amount} / 12 >= 1000 / 12"), Some("amount >= 1000")),
            1 => Condition::new(format!("{amount} / 3 > 1000 / 3"), Some("amount > 1000")),
            _ => Condition::new(format!("{amount} * 1.2 <= 1200"), Some("amount <= 1000")),
        }
    }

    fn feel_formula(&mut self) -> Condition {
        match self.rng.u32(..14) {
            0..3 => self.arithmetic(),
            3 => {
                let amount = self.amount_near(&[49_999, 50_000, 50_001]);
                let text = self.pick(&[format!("ceiling({amount} / 100) > 5"), format!("floor({amount} / 100) >= 5")]);
                Condition::new(text, Some("amount > 500"))
            }
            4 => {
                let amount = self.amount_near(&[9_996, 9_997, 9_998, 10_000]);
                Condition::new(format!("decimal({amount} * 0.175, 2) >= 17.5"), Some("amount >= 100"))
            }
            5 => Condition::new(format!("count({}) >= 3", self.read("lines")), Some("count(lines) >= 3")),
            6 => Condition::new(format!("count({}[price > 100]) > 1", self.read("lines")), None),
            7 => {
                let (word, lines) = (self.pick(&["some", "every"]), self.read("lines"));
                Condition::new(format!("{word} each in {lines} satisfies each.price > 100"), None)
            }
            8 => Condition::new(format!("sum({}.price) > 300", self.read("lines")), None),
            9 => {
                self.reads_clock = true;
                Condition::new("today() > date(\"2026-06-30\")".to_owned(), None)
            }
            10 => {
                self.reads_clock = true;
                Condition::new(format!("date({}) < today()", self.read("due")), None)
            }
            11 => {
                let pickup = format!("time({})", self.read("pickup"));
                Condition::new(format!("{pickup} > time(\"11:59:59\") and {pickup} < time(\"12:00:00\")"), None)
            }
            _ => {
                let text = format!("{} in (\"fire\", \"flood\")", self.read("kind"));
                Condition::new(text, Some("kind is one of (\"fire\", \"flood\")"))
            }
        }
    }

    fn jsonata_formula(&mut self) -> Condition {
        match self.rng.u32(..10) {
            0..2 => self.arithmetic(),
            2 => {
                let amount = self.amount_near(&[45_000, 50_000, 50_001, 54_999, 55_000]);
                let function = self.pick(&["$ceil", "$floor", "$round"]);
                Condition::new(format!("{function}({amount} / 100) > 5"), Some("amount > 500"))
            }
            3 => Condition::new(format!("$count({}) >= 3", self.read("lines")), Some("count(lines) >= 3")),
            4 | 5 => Condition::new(format!("$count({}[price > 100]) > 1", self.read("lines")), None),
            6 => {
                self.reads_clock = true;
                Condition::new("$millis() > $toMillis(\"2026-06-30T00:00:00Z\")".to_owned(), None)
            }
            _ => {
                self.placeholders.push(("limit", vec![json!("100"), json!("1000")]));
                let limit = self.pick(&["$number(\"${limit}\")", "(\"${limit}\" ~> $number)"]);
                Condition::new(format!("{} > {limit}", self.read("amount")), None)
            }
        }
    }

    fn jsonpath_formula(&mut self) -> Condition {
        let (written, rule) = match self.rng.u32(..5) {
            0 => (json!({ "Variable": self.read("lines") + "[1]", "IsPresent": true }), None),
            1 => {
                self.reads_clock = true;
                (json!({ "Variable": "$$.State.EnteredTime", "TimestampGreaterThan": "2026-06-30T00:00:00Z" }), None)
            }
            2 => {
                self.placeholders.push(("covered", vec![json!("fire"), json!("hail")]));
                (json!({ "Variable": self.read("kind"), "StringEquals": "${covered}" }), None)
            }
            3 => (json!({ "Variable": self.read("kind"), "StringMatches": "f*" }), None),
            _ => {
                let test = json!({ "Variable": self.read("quantity"), "NumericGreaterThanPath": self.read("days") });
                (test, Some("quantity > days".to_owned()))
            }
        };
        Condition { written, rule }
    }
}
