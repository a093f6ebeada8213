//! Checks each mock against the node that it stands in for.

use super::CaseProblem;
use super::case_problem::find_node;
use super::input_check::check_placeholders;
use crate::case::{Case, Mock, Mocks};
use crate::expr::{Kinds, Text, Time, Unit, Value};
use crate::source::{Problem, listed, suggest};
use crate::workflow::{AcceptedMocks, Actual, Node, Workflow};

pub(super) fn check(workflow: &Workflow, case: &Case, problems: &mut Vec<CaseProblem>) {
    for (id, mocks) in &case.mocks {
        let node = match find_node(workflow, id) {
            Ok(node) => &workflow[node],
            Err(problem) => {
                problems.push(CaseProblem::new(&["mocks", id], problem));
                continue;
            }
        };
        let Some(replies) = node.mock.replies() else {
            let problem =
                Problem::error(format!("`{id}` cannot be mocked: a node of type {} is always computed", node.kind));
            problems.push(CaseProblem::new(&["mocks", id], problem.on_node(id).help("remove its mock")));
            continue;
        };
        for (call, mock) in mocks.each().iter().enumerate() {
            let call = call.to_string();
            let at = ["mocks", id, &call];
            let at = &at[..if matches!(mocks, Mocks::InTurn(_)) { 3 } else { 2 }];
            let mut checker = MockChecker { workflow, node, replies, mock: &mock.0, at, problems: Vec::new() };
            checker.check();
            check_placeholders(&mock.0, at, &mut checker.problems);
            problems.append(&mut checker.problems);
        }
    }
}

/// A minimal mock that makes a node succeed, such as `{status: success}`. It has no `output`.
pub fn sample_mock(replies: &AcceptedMocks) -> Mock {
    let status = replies.statuses.first().map_or(Value::Missing, Value::from);
    Mock(Value::object([("status", status), ("by", replies.users.first().map_or(Value::Missing, Value::from))]))
}

struct MockChecker<'a> {
    workflow: &'a Workflow,
    node: &'a Node,
    replies: &'a AcceptedMocks,
    mock: &'a Value,
    at: &'a [&'a str],
    problems: Vec<CaseProblem>,
}

impl MockChecker<'_> {
    /// Reports a problem with the mock, at its `key` if one is given. `complaint` is the end of the message: "must be a
    /// map" gives "the mock of `pay` must be a map".
    fn report(&mut self, key: Option<&str>, complaint: &str, help: impl Into<String>) {
        let problem = Problem::error(format!("the mock of `{}` {complaint}", self.node.id));
        let at = [self.at, key.as_slice()].concat();
        self.problems.push(CaseProblem::new(&at, problem.on_node(&self.node.id).help(help)));
    }

    fn check(&mut self) {
        let Some(fields) = self.mock.as_object() else {
            let sample = crate::source::to_flow(&sample_mock(self.replies));
            return self.report(None, "must be a map", format!("write it as `{sample}`"));
        };
        let known = self.keys();
        for key in fields.keys().filter(|key| *key != "vendor" && !known.contains(&key.as_str())) {
            let help = match self.replies.output.fields.contains_key(key) {
                true => "put it under `output`".to_owned(),
                false => suggest(key, &known),
            };
            self.report(Some(key), &format!("cannot have `{key}`"), help);
        }
        self.check_kind("actual", Kinds::BOOL);
        if self.mock.field("actual").is_true() {
            return self.check_actual(fields.len());
        }
        self.check_kind("error", Kinds::TEXT | Kinds::NULL);
        self.check_users();
        self.check_event();
        self.check_extras();
        if let Some(status) = self.status() {
            self.check_result(&status);
        }
    }

    fn keys(&self) -> Vec<&'static str> {
        let mut keys = vec!["status", "output", "error", "message", "actual"];
        if !self.replies.events.is_empty() || !self.replies.rare_events.is_empty() {
            keys.push("event");
        }
        keys.extend(self.replies.extras.iter().map(|(key, _)| key));
        if !self.replies.users.is_empty() || matches!(self.node.actual, Some(Actual::Person)) {
            keys.push("by");
        }
        match self.node.actual {
            Some(Actual::Callback) => keys.extend(["query", "headers", "bypass_timeout"]),
            Some(Actual::Delay) => keys = vec!["status", "duration", "actual"],
            Some(Actual::Purge) => keys = vec!["status", "actual"],
            _ => {}
        }
        keys
    }

    fn check_kind(&mut self, key: &str, kinds: Kinds) {
        let value = self.mock.field(key);
        if !value.kinds().within(kinds | Kinds::MISSING) {
            self.report(Some(key), &format!("has {value} as its `{key}`"), format!("it must be {}", kinds.in_words()));
        }
    }

    fn check_actual(&mut self, key_count: usize) {
        if self.node.actual.is_none() {
            let help = match self.node.kind.as_str() {
                "action" => "give the action an `http` request, or mock its result",
                _ => "mock its result",
            };
            self.report(Some("actual"), "is `actual`, but the node has no way to run for real", help);
        } else if key_count > 1 {
            self.report(Some("actual"), "is `actual` and also gives a result", "keep one of the two");
        }
    }

    /// The mock's status. If the node cannot have that status, this reports a problem and returns `None`.
    fn status(&mut self) -> Option<Text> {
        let statuses = &self.replies.statuses;
        let given = self.mock.field("status");
        let status = if given.is_missing() { Some("success") } else { given.as_str() };
        let known = statuses.iter().find(|known| Some(known.as_str()) == status).cloned();
        if known.is_none() && given.is_missing() {
            let help = format!("add {}", listed(statuses.iter().map(|status| format!("`status: {status}`")), "or"));
            self.report(None, "has no `status`", help);
        } else if known.is_none() {
            let help = suggest(status.unwrap_or_default(), statuses);
            self.report(Some("status"), &format!("cannot have the status {given}"), help);
        }
        known
    }

    fn check_users(&mut self) {
        let by = self.mock.field("by");
        let allowed = if self.replies.users.is_empty() { &self.workflow.users } else { &self.replies.users };
        if by.is_missing() || allowed.is_empty() {
            return;
        }
        for user in by.as_list().unwrap_or(std::slice::from_ref(&by)) {
            let name = user.as_str().map_or_else(|| user.to_string(), str::to_owned);
            if !allowed.iter().any(|known| *known == name) {
                let is_user = self.workflow.users.iter().any(|known| *known == name);
                let who = if is_user { "may not act at this node" } else { "is not a user of the workflow" };
                self.report(Some("by"), &format!("is by `{name}`, who {who}"), suggest(&name, allowed));
            }
        }
    }

    fn check_event(&mut self) {
        let (event, events) =
            (self.mock.field("event"), &[&self.replies.events[..], &self.replies.rare_events].concat());
        if event.is_missing() || events.is_empty() {
            return;
        }
        let named = match event.as_list() {
            Some(list) if self.replies.takes_many_events => list,
            _ => std::slice::from_ref(&event),
        };
        for event in named {
            let name = event.as_str().unwrap_or_default();
            if !events.iter().any(|known| known == name) {
                self.report(
                    Some("event"),
                    &format!("names the event {event}, which it cannot meet"),
                    suggest(name, events),
                );
            }
        }
    }

    fn check_extras(&mut self) {
        for (key, schema) in &self.replies.extras {
            let given = self.mock.field(key);
            if given.is_missing() {
                continue;
            }
            for flaw in schema.check(&given) {
                self.report(
                    Some(key),
                    &format!("has a `{key}` that {}", flaw.message),
                    flaw.help.unwrap_or_else(|| "correct it".into()),
                );
            }
        }
    }

    fn check_result(&mut self, status: &Text) {
        let goes_well = self.replies.statuses.first() == Some(status) && self.mock.field("event").is_missing();
        let given = |key: &str| !self.mock.field(key).is_missing();
        let names_failure = ["error", "message"].into_iter().find(|key| given(key));
        let has_payload = ["output", "query", "headers"].into_iter().any(given);
        if goes_well && let Some(key) = names_failure {
            return self.report(Some(key), &format!("has `{key}`, but does not fail"), "add `status: failed`");
        }
        match self.node.actual {
            Some(Actual::Delay) => return self.check_duration(),
            Some(Actual::Callback) => {
                self.check_kind("query", Kinds::OBJECT);
                self.check_kind("headers", Kinds::OBJECT);
                self.check_kind("bypass_timeout", Kinds::BOOL);
                if goes_well && !has_payload {
                    return self.report(
                        None,
                        "succeeds with nothing",
                        "give it an `output` (the body), `query` or `headers`",
                    );
                }
            }
            _ => {}
        }
        // A successful mock must have the output that the node's schema requires, unless it was imported from another
        // tool (it has a `vendor` key), since that tool may not require one.
        self.check_output(goes_well && !given("vendor"));
    }

    fn check_duration(&mut self) {
        let duration = self.mock.field("duration");
        let is_span = |text| [Unit::Duration, Unit::Months].into_iter().any(|unit| Time::parse(unit, text).is_some());
        if duration.is_missing() {
            self.report(None, "has no `duration`", "add one, such as `duration: PT2H`, or remove the mock");
        } else if !duration.as_str().is_some_and(|text| is_span(text) && !text.starts_with('-')) {
            self.report(
                Some("duration"),
                &format!("cannot last {duration}"),
                "write it in ISO 8601, such as PT2H or P3D",
            );
        }
    }

    /// Checks the mock's output against the node's schema. Unless `is_mandatory`, the output or some of its fields may
    /// be left out, as when the node fails.
    fn check_output(&mut self, is_mandatory: bool) {
        let (schema, given) = (&self.replies.output, self.mock.field("output"));
        let output = match given {
            Value::Missing if is_mandatory && schema.kinds.meets(Kinds::OBJECT) => Value::empty_object(),
            Value::Missing => return,
            given => given,
        };
        let at = [self.at, &["output"]].concat();
        for flaw in schema.check(&output) {
            let is_left_out = matches!(flaw.path.as_slice(), [key] if output.field(key).is_missing());
            if is_mandatory || !is_left_out {
                let mut found = CaseProblem::of_flaw(&at, "output", &flaw);
                found.problem.message = format!("in the mock of `{}`, {}", self.node.id, found.problem.message);
                found.problem.node = Some(self.node.id.to_string());
                self.problems.push(found);
            }
        }
    }
}
