//! Running a workflow on an input and mocks.

use everypath_core::case::Setting;
use everypath_core::engine::{self, Ending, OutsideCalls, Probes, Run};
use everypath_core::expr::Value;
use everypath_core::workflow::{Cause, NodeId, RunStatus, Status, Workflow};

use crate::support::read;

const CLAIMS: &str = "name: Claims
users: [kim]
input: { amount: { type: integer } }
nodes:
  - id: size
    type: decision
    branches:
      - { name: large, when: input.amount > 100, next: review }
      - { name: small, next: pay }
  - { id: review, type: approval, approvers: [kim], on_rejected: refused, next: pay }
  - { id: pay, type: action, connector: bank, input: { sum: =input.amount }, next: paid }
  - { id: paid, type: end, output: { paid: =input.amount } }
  - { id: refused, type: end, status: rejected }";

const POLLING: &str = "name: Polling
nodes:
  - { id: poll, type: action, connector: c, output: { ready: { type: boolean } }, next: check }
  - { id: check, type: decision, branches: [{ when: nodes.poll.output.ready, next: done }, { next: poll }] }
  - { id: done, type: end }";

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

fn setting(input: &str, mocks: &str) -> Setting {
    Setting { input: json(input), mocks: serde_json::from_str(mocks).unwrap(), ..Setting::default() }
}

fn trace<'w>(workflow: &'w Workflow, run: &Run) -> Vec<&'w str> {
    run.visits.iter().map(|visit| workflow[visit.node].id.as_str()).collect()
}

#[test]
fn an_amount_at_a_strict_threshold_takes_the_default_branch() {
    let workflow = read(CLAIMS);
    let run = engine::run(&workflow, &setting(r#"{"amount": 100}"#, r#"{"pay": {}}"#));
    assert_eq!(trace(&workflow, &run), ["size", "pay", "paid"]);
    assert_eq!(run.status(), Some(RunStatus::Success));
    assert_eq!(*run.output(), json(r#"{"paid": 100}"#));
}

#[test]
fn a_rejected_approval_follows_its_handler() {
    let workflow = read(CLAIMS);
    let run = engine::run(&workflow, &setting(r#"{"amount": 101}"#, r#"{"review": {"status": "rejected"}}"#));
    assert_eq!(trace(&workflow, &run), ["size", "review", "refused"]);
    assert_eq!(run.visits[1].status, Status::Rejected);
    assert_eq!(run.status(), Some(RunStatus::Rejected));
}

#[test]
fn a_run_stops_at_an_outside_node_that_has_no_mock() {
    let workflow = read(CLAIMS);
    let run = engine::run(&workflow, &setting(r#"{"amount": 101}"#, "{}"));
    assert_eq!(run.ending, Ending::Unmocked { node: workflow.find("review").unwrap(), call: 0 });
    assert_eq!(run.status(), None);
}

#[test]
fn a_failed_call_without_a_handler_fails_the_run_with_its_error() {
    let workflow = read(CLAIMS);
    let mocks = r#"{"pay": {"status": "failed", "error": "Declined", "message": "no funds"}}"#;
    let run = engine::run(&workflow, &setting(r#"{"amount": 5}"#, mocks));
    let failure = run.failure().unwrap();
    assert_eq!(run.status(), Some(RunStatus::Failed));
    assert_eq!(failure.node, workflow.find("pay"));
    assert_eq!((failure.error.as_str(), failure.in_words()), (Some("Declined"), "no funds"));
    assert_eq!(failure.cause, Cause::Outside);
}

#[test]
fn a_list_of_mocks_answers_the_calls_in_turn() {
    let workflow = read(POLLING);
    let mocks = r#"{"poll": [{"output": {"ready": false}}, {"output": {"ready": true}}]}"#;
    let run = engine::run(&workflow, &setting("{}", mocks));
    assert_eq!(trace(&workflow, &run), ["poll", "check", "poll", "check", "done"]);
}

#[test]
fn a_run_stops_when_a_list_of_mocks_is_used_up() {
    let workflow = read(POLLING);
    let run = engine::run(&workflow, &setting("{}", r#"{"poll": [{"output": {"ready": false}}]}"#));
    assert_eq!(run.ending, Ending::Unmocked { node: workflow.find("poll").unwrap(), call: 1 });
}

#[test]
fn a_loop_that_is_never_left_is_stopped_as_endless() {
    let workflow = read(POLLING);
    let run = engine::run_for(&workflow, &setting("{}", r#"{"poll": {"output": {"ready": false}}}"#), 1_000);
    assert!(matches!(run.ending, Ending::Endless { .. }), "{:?}", run.ending);
    assert_eq!(trace(&workflow, &run)[..4], ["poll", "check", "poll", "check"]);
}

#[test]
fn an_outside_call_gets_the_input_of_its_node_and_can_refuse_it() {
    /// Refuses every call, and keeps the inputs that it was sent.
    struct Refusing(Vec<Value>);

    impl OutsideCalls for Refusing {
        fn answer(&mut self, _: NodeId, input: &Value, _: Value) -> Result<Value, String> {
            self.0.push(input.clone());
            Err("the bank is closed".to_owned())
        }
    }

    let workflow = read(CLAIMS);
    let mut outside = Refusing(Vec::new());
    let setting = setting(r#"{"amount": 100}"#, r#"{"pay": {}}"#);
    let run = engine::run_with(&workflow, &setting, &Probes::default(), Some(&mut outside));
    assert_eq!(outside.0, [json(r#"{"sum": 100}"#)]);
    let reason = "the bank is closed".to_owned();
    assert_eq!(run.ending, Ending::Refused { node: workflow.find("pay").unwrap(), reason });
}
