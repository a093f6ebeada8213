//! Really executes nodes instead of mocking them. That happens only under `--live`, and only for nodes whose mock says
//! `actual: true`.

use everypath_core::engine::OutsideCalls;
use everypath_core::expr::{Field, Kinds, Object, Schema, Text, Value};
use everypath_core::source::{Yaml, listed};
use everypath_core::workflow::{AcceptedMocks, Actual, Node, NodeId, Workflow};

use super::http_request;

/// The user during a `--live` run, who is asked to answer for nodes that need a person, such as approvals.
pub(crate) trait Person {
    fn tell(&mut self, news: &str);
    /// Asks a question and returns the answer, or `None` if nobody answers.
    fn ask(&mut self, question: &str) -> Option<String>;
}

/// Really executes the nodes whose mock says `actual: true`. Depending on the node, it sends an HTTP request, waits, or
/// asks the user.
pub(in crate::project) struct LiveCalls<'a> {
    workflow: &'a Workflow,
    case: &'a str,
    person: &'a mut dyn Person,
}

impl OutsideCalls for LiveCalls<'_> {
    fn answer(&mut self, node: NodeId, input: &Value, mock: Value) -> Result<Value, String> {
        let node = &self.workflow[node];
        let (Some(actual), Some(replies), true) = (&node.actual, node.mock.replies(), mock.field("actual").is_true())
        else {
            return Ok(mock);
        };
        match actual {
            Actual::Purge => Ok(mock),
            Actual::Request(request) => {
                self.announce(node, &format!("sends {} {}", request.method, request.url));
                http_request::send(request, input, &replies.output)
            }
            Actual::Delay => {
                let length = input.field("duration");
                let time = http_request::duration_of(&length).ok_or_else(|| format!("{length} is no duration"))?;
                self.announce(node, &format!("waits for {}", length.as_saved().as_str().unwrap_or_default()));
                std::thread::sleep(time);
                Ok(Value::object([("status", "success".into())]))
            }
            Actual::Person | Actual::Callback => {
                self.announce(node, "waits for your answer");
                self.interview(replies).ok_or_else(|| "nobody answered at the terminal".to_owned())
            }
        }
    }
}

impl<'a> LiveCalls<'a> {
    pub fn new(workflow: &'a Workflow, case: &'a str, person: &'a mut dyn Person) -> Self {
        Self { workflow, case, person }
    }

    fn announce(&mut self, node: &Node, doing: &str) {
        self.person.tell(&format!("{}: {} {doing}", self.case, node.name));
    }

    fn interview(&mut self, replies: &AcceptedMocks) -> Option<Value> {
        let status = self.choose("status", &replies.statuses)?;
        let acts = matches!(status.as_str(), Some("success" | "approved" | "rejected"));
        if !acts {
            return Some(Value::object([("status", status)]));
        }
        let by = self.choose("by", &replies.users)?;
        let mut answers = Object::default();
        for (key, field) in &replies.output.fields {
            answers.insert(key.clone(), self.fill_in(key, field)?);
        }
        Some(Value::object([("status", status), ("by", by), ("output", Value::object(answers))]))
    }

    /// Asks the user to pick one of `words` as the value of `key`, such as `approved` or `rejected` for `status`. With
    /// fewer than two options there is nothing to ask. Returns `None` if the user does not answer.
    fn choose(&mut self, key: &str, words: &[Text]) -> Option<Value> {
        match words {
            [] => Some(Value::Missing),
            [only] => Some(only.into()),
            _ => self.fill_in(key, &Field::required(Schema::one_of(words.iter().map(Value::from).collect()))),
        }
    }

    /// Asks the person for a field's value, until the answer meets the field's schema.
    fn fill_in(&mut self, key: &str, field: &Field) -> Option<Value> {
        let schema = &field.schema;
        let wanted = match &schema.members {
            Some(members) => listed(members.iter().map(everypath_core::source::to_flow), "or"),
            None => schema.format.as_ref().map_or_else(|| (schema.kinds & !Kinds::NULL).in_words(), Text::to_string),
        };
        loop {
            let answer =
                self.person.ask(&format!("  {key} ({wanted}{}): ", if field.required { "" } else { ", optional" }))?;
            let value = match answer.trim() {
                "" if !field.required => return Some(Value::Missing),
                "" => continue,
                text if schema.kinds.within(Kinds::TEXT | Kinds::NULL) => text.into(),
                text => Yaml::parse(text).and_then(|yaml| yaml.read()).unwrap_or_else(|_| text.into()),
            };
            match schema.check(&value).first() {
                Some(flaw) => self.person.tell(&format!("  {}", flaw.problem(key).message)),
                None => return Some(value),
            }
        }
    }
}
