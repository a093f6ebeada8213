//! Translates one case into a Tale test.

use everypath_core::case::{self, Case, NodeState, Origin, Setting};
use everypath_core::engine::{self, Call, Run, Visit};
use everypath_core::expr::{Text, Time, Unit, Value};
use everypath_core::source::Yaml;
use everypath_core::workflow::{NodeId, RunStatus, Status, Workflow};
use indexmap::IndexMap;

use super::test_format::{Effect, Expectation, Failure, State, Test};
use super::to_case::{case_of, has_for_each, is_llm_or_agent};

/// The verbs that mark a connector's action as one that changes something outside, such as `create`. A Tale test can
/// expect a call (an "effect") only of such an action. Tale's own list of these actions is not available, so they are
/// guessed from their names.
const WRITING_VERBS: &str = "add append approve archive assign book cancel charge close comment create delete draft \
    escalate forward insert invite label mark merge move notify patch pay post publish put record refund reject remove \
    rename reply save schedule send set share store submit tag transfer update upload upsert write";

/// To find out what depends on the time, a case is run a second time with its clock this many seconds later. That is
/// about a year, a month, a day and some hours, so that the date and the time of day both differ.
const LATER: i64 = 34_326_061;

pub(super) struct Translation<'a> {
    workflow: &'a Workflow,
    case: &'a Case,
    known_writers: &'a [Text],
    pub run: Run,
    /// The run of the same case with the clock set later. Whatever differs between the two runs depends on the time,
    /// and must not be expected by the exported test, since Tale's tests use the real clock.
    later: Run,
    /// Notes for the user about the parts of the case that a Tale test cannot express. Each completes a sentence that
    /// starts with the case's name.
    pub losses: Vec<String>,
}

impl<'a> Translation<'a> {
    pub fn new(workflow: &'a Workflow, case: &'a Case, known_writers: &'a [Text]) -> Self {
        let setting = case.setting();
        let run = engine::run(workflow, &setting);
        let clock = setting.clock.unwrap_or_else(Time::default_clock).plus(Time::new(Unit::Duration, LATER));
        let later = engine::run(workflow, &Setting { clock, ..setting });
        Self { workflow, case, known_writers, run, later, losses: Vec::new() }
    }

    /// The Tale test for the case, or the reason why no test can repeat its run.
    pub fn test(&mut self) -> Result<Test, &'static str> {
        let (name, description) = (self.case.name.clone(), self.case.description.clone());
        let mut test = Test { name, description, input: self.case.setting().input, ..Test::default() };
        self.run.visits.iter().for_each(|visit| self.simulate(visit, &mut test));
        let again = case_of(self.workflow, &test).map(|case| Case { clock: self.case.clock.clone(), ..case });
        let again = again.ok().map(|case| engine::run(self.workflow, &case.setting()));
        if !again.is_some_and(|again| again.visits == self.run.visits && again.status() == self.run.status()) {
            return Err("a Tale test gives a node one answer on every pass, and fails either all of its items or none");
        }
        if self.run.path != self.later.path {
            self.losses.push("takes its path only at some times, and a Tale test cannot set the clock".to_owned());
        }
        test.expect = self.expectation();
        Ok(test)
    }

    /// Adds to `test` the mock or the simulated failure that makes a node behave in Tale as it did in this visit (one
    /// execution of the node).
    fn simulate(&self, visit: &Visit, test: &mut Test) {
        let node = &self.workflow[visit.node];
        let mocked = || self.run.calls.iter().filter(|call| !call.reply.is_missing());
        let replies: Vec<&Value> = mocked().filter(|call| call.node == visit.node).map(|call| &call.reply).collect();
        // A Tale test cannot mock the nodes inside a called automation, so the calling node is mocked with the result
        // or the failure of the whole call.
        let inside: Vec<&Call> = mocked().filter(|call| self.is_inside(call.node, visit.node)).collect();
        let has_failed = |reply: &&Value| reply.field("status").as_str() == Some("failed");
        let failure = replies.iter().copied().chain(inside.iter().map(|call| &call.reply)).rfind(has_failed);
        let answers = replies.iter().any(|reply| !reply.field("output").is_missing());
        let is_connector = node.connector.is_some() && !is_llm_or_agent(&node.kind);
        if visit.status == Status::Failed && (failure.is_some() || !inside.is_empty()) {
            let message = failure.and_then(|reply| reply.field("message").as_str().map(Text::from));
            test.failures.insert(node.id.clone(), message.unwrap_or_else(|| "it failed".into()));
        } else if answers || !inside.is_empty() || is_connector && !replies.is_empty() {
            let first = || replies.first().map_or(Value::Null, |reply| reply.field("output"));
            let output = match visit.status {
                Status::Success => visit.output.clone(),
                _ if has_for_each(self.workflow, &node.id) => {
                    Value::list(replies.iter().map(|reply| reply.field("output")))
                }
                _ => first(),
            };
            test.mocks.insert(node.id.clone(), output);
        }
    }

    fn is_inside(&self, node: NodeId, caller: NodeId) -> bool {
        std::iter::successors(self.workflow[node].parent, |outer| self.workflow[*outer].parent)
            .any(|outer| outer == caller)
    }

    fn expectation(&mut self) -> Expectation {
        let expect = &self.case.expect;
        if !expect.conditions.is_empty() {
            self.losses.push("has `conditions`, which a Tale test cannot hold".to_owned());
        }
        if expect.effects.iter().any(|effect| effect.times.is_some_and(|times| times > 0)) {
            self.losses.push("counts calls, but a Tale test only asks for at least one".to_owned());
        }
        let allows = |status| expect.allowed_statuses().contains(&status);
        let fails = allows(RunStatus::Failed) && (!allows(RunStatus::Success) || self.run.failure().is_some());
        let failure = expect.failure.clone().unwrap_or_default();
        let mut expectation = Expectation {
            failure: fails.then_some(Failure { node: failure.node, message: failure.message }),
            nodes: self.states(),
            effects: expect.effects.iter().filter_map(|effect| self.effect(effect)).collect(),
            ..Expectation::default()
        };
        if !fails {
            (expectation.output, expectation.output_includes) =
                timeless([&expect.output, &expect.output_includes], self.run.output(), self.later.output());
        }
        expectation
    }

    /// Whether each node is expected to run, be skipped or fail, which is how a Tale test describes a path. If a node's
    /// failure ends the run, that node and all later ones are left out.
    fn states(&self) -> IndexMap<Text, State> {
        let (expect, fatal) = (&self.case.expect, self.run.failure().and_then(|failure| failure.node));
        let nodes = self.workflow.node_ids().take_while(|node| Some(*node) != fatal);
        let state = |node: NodeId| {
            let id = &self.workflow[node].id;
            let on_path = || {
                expect
                    .path
                    .as_ref()
                    .map(|path| if path.contains(id) { NodeState::Executed } else { NodeState::Skipped })
            };
            let has_failed = self.run.last_visit(node).is_some_and(|visit| visit.status == Status::Failed);
            let state = match expect.nodes.get(id).copied().or_else(on_path)? {
                NodeState::Skipped => State::Skipped,
                NodeState::Failed => State::Failed,
                NodeState::Executed if has_failed => State::Failed,
                _ => State::Ran,
            };
            Some((id.clone(), state))
        };
        nodes.filter(|node| !self.workflow[*node].in_called_workflow).filter_map(state).collect()
    }

    fn effect(&self, effect: &case::Effect) -> Option<Effect> {
        let node = effect.node.as_ref().and_then(|id| self.workflow.find(id));
        let connector = effect.connector.clone().or_else(|| self.workflow[node?].connector.clone())?;
        let is_chosen = matches!(self.case.origin, None | Some(Origin::Manual | Origin::Imported));
        let is_to_it = |call: &&Call| {
            node.map_or(self.workflow[call.node].connector.as_ref() == Some(&connector), |node| node == call.node)
        };
        let hidden = self.run.calls.iter().filter(is_to_it).any(|call| self.workflow[call.node].in_called_workflow);
        if hidden || !(is_chosen || writes(&connector) || self.known_writers.contains(&connector)) {
            return None;
        }
        let [now, later] = [&self.run, &self.later]
            .map(|run| run.calls.iter().find(is_to_it).map_or(&Value::Missing, |call| &call.input));
        let (input, input_includes) = timeless([&effect.input, &effect.input_includes], now, later);
        let absent = effect.absent || effect.times == Some(0);
        Some(Effect { node: effect.node.clone(), connector, input, input_includes, absent })
    }
}

/// The connectors that these existing tests list under their expected `effects`. Tale records effects only for actions
/// that write, so these connectors are known to write.
pub(super) fn known_writers(tests: &[Yaml]) -> Vec<Text> {
    let effects = tests.iter().filter_map(|test| test.get("expect")?.get("effects")).flat_map(Yaml::items);
    effects.filter_map(|effect| Some(effect.get("connector")?.as_str()?.into())).collect()
}

fn writes(connector: &str) -> bool {
    let mut words = connector.split(['.', '_', '-']);
    let (service, verb) = (words.next(), words.next());
    connector == "llm" || service == Some("notify") || WRITING_VERBS.split_whitespace().any(|known| Some(known) == verb)
}

/// Removes whatever depends on the clock from an expected value. `whole` is the exact value expected and `part` the
/// fields that it must include, and both are returned, adjusted. `now` and `later` are the actual values in runs at two
/// different times. If those differ, no exact value is expected, and only the fields that agree are kept.
fn timeless([whole, part]: [&Value; 2], now: &Value, later: &Value) -> (Value, Value) {
    fn steady(expected: &Value, now: &Value, later: &Value) -> Value {
        match expected {
            _ if now == later => expected.clone(),
            Value::Object(fields) => Value::object(
                fields.iter().map(|(key, field)| (key, steady(field, &now.field(key), &later.field(key)))),
            ),
            _ => Value::Missing,
        }
    }
    match now == later {
        true => (whole.clone(), part.clone()),
        false => (Value::Missing, steady(if whole.is_missing() { part } else { whole }, now, later)),
    }
}
