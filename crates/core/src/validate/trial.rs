//! Tries out a test case: checks that it is valid, runs it, and compares the run with its expectations.

use std::fmt;

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::{CaseProblem, expectation_check, input_check, judge, mock_check, sample_mock};
use crate::case::{Case, Draft, Mock, Verdict};
use crate::engine::{self, Ending, OutsideCalls, Probes, Run};
use crate::expr::{Text, Value};
use crate::source::{Problem, plural, to_flow};
use crate::workflow::{Actual, NodeId, Status, Workflow};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CaseResult {
    Passed,
    Failed,
    /// The case itself is invalid, as when it lacks a mock, so its run neither passes nor fails the workflow.
    Error,
}

impl fmt::Display for CaseResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug)]
pub struct Trial {
    pub result: CaseResult,
    /// The run, as far as it got. If `result` is `Error`, the run does not count towards coverage.
    pub run: Run,
    /// If `result` is `Error`, the reasons why the case is invalid. Otherwise, each expectation that the run did not
    /// meet.
    pub remarks: Vec<CaseProblem>,
    /// The ids of the nodes that the case mocks but the run never called.
    pub unused_mocks: Vec<Text>,
}

/// Returns the problems of a case that can be found without running it, such as an input that breaks the schema or a
/// mock for an unknown node.
pub fn check(workflow: &Workflow, case: &Case) -> Vec<CaseProblem> {
    let mut remarks = Vec::new();
    input_check::check(workflow, case, &case.setting(), &mut remarks);
    for (key, value) in [("input", &case.input), ("start", &case.start), ("placeholders", &case.placeholders)] {
        input_check::check_placeholders(value, &[key], &mut remarks);
    }
    mock_check::check(workflow, case, &mut remarks);
    expectation_check::check(workflow, &case.expect, &mut remarks);
    remarks
}

/// Checks, runs and judges a case using only its mocks. No real call is made, so a case whose mock asks for one
/// (`actual: true`) gets the result `Error`.
pub fn try_case(workflow: &Workflow, case: &Case) -> Trial {
    try_with(workflow, case, &Probes::default(), None)
}

/// Checks, runs and judges a case, recording the values of `probes`. `live` makes the real calls for mocks that say
/// `actual: true`, but is not used if the case is invalid.
pub fn try_with(workflow: &Workflow, case: &Case, probes: &Probes, live: Option<&mut dyn OutsideCalls>) -> Trial {
    let mut remarks = check(workflow, case);
    for (id, mocks) in &case.mocks {
        if live.is_none()
            && workflow.find(id).is_some_and(|node| needs_live(workflow, node))
            && mocks.each().iter().any(Mock::is_actual)
        {
            let problem = Problem::error(format!("`{id}` is marked `actual`, and this run is not live"));
            let problem = problem.on_node(id).help("use `everypath run --live`, or mock its result");
            remarks.push(CaseProblem::new(&["mocks", id], problem));
        }
    }
    let run = match live {
        Some(live) if remarks.is_empty() => engine::run_with(workflow, &case.setting(), probes, Some(live)),
        _ => engine::run_with(workflow, &case.setting(), probes, Some(&mut NoLiveCalls(workflow))),
    };
    conclude(workflow, case, remarks, run)
}

/// Runs a draft's case, and stores in the draft the result that the reviewer sees (its `verdict`) and the reasons for
/// that result.
pub fn appraise(workflow: &Workflow, draft: &mut Draft) -> Trial {
    let trial = try_case(workflow, &draft.case);
    draft.verdict = match trial.result {
        CaseResult::Error => Verdict::Error,
        CaseResult::Passed if draft.breaks.is_empty() => Verdict::Passes,
        _ => Verdict::Conflict,
    };
    let broken = draft.breaks.iter().map(|id| format!("its run breaks {id}"));
    draft.reasons = trial.remarks.iter().map(|remark| remark.problem.message.clone()).chain(broken).collect();
    trial
}

fn conclude(workflow: &Workflow, case: &Case, mut remarks: Vec<CaseProblem>, run: Run) -> Trial {
    remarks.extend(unfinished(workflow, case, &run.ending, &remarks));
    // An unknown node is reported where the case first names it, and not again for each expectation that names it.
    let mut said = FxHashSet::default();
    remarks.retain(|remark| {
        remark.problem.node.is_none() || said.insert(remark.problem.message.clone()) || remark.at[0] != "expect"
    });
    let result = if remarks.iter().any(|remark| remark.problem.is_error()) {
        CaseResult::Error
    } else {
        remarks = judge(workflow, case, &run);
        if remarks.is_empty() { CaseResult::Passed } else { CaseResult::Failed }
    };
    // A mock is reported as unused if its node was never called. Cancelled nodes are exempt: such a node may have been
    // waiting for its mock's `duration` to pass, so the mock affected the run even though it gave no reply.
    let cancelled = run.visits.iter().filter(|visit| visit.status == Status::Cancelled).map(|visit| visit.node);
    let called: FxHashSet<NodeId> = run.calls.iter().map(|call| call.node).chain(cancelled).collect();
    let is_unused =
        |id: &&Text| result != CaseResult::Error && workflow.find(id).is_some_and(|node| !called.contains(&node));
    Trial { result, unused_mocks: case.mocks.keys().filter(is_unused).cloned().collect(), run, remarks }
}

/// If the run was stopped early, as by a missing mock or an infinite loop, returns a problem that says why. A refused
/// real call is not reported if the case already has `known` problems, since those are why the call was refused.
fn unfinished(workflow: &Workflow, case: &Case, ending: &Ending, known: &[CaseProblem]) -> Option<CaseProblem> {
    match ending {
        Ending::Finished { .. } | Ending::Stuck { .. } => None,
        Ending::Unmocked { node, call } => {
            let (node, id) = (&workflow[*node], &workflow[*node].id);
            let problem = if case.mocks.contains_key(id) {
                Problem::error(format!("`{id}` is called more often than its list of {} allows", plural(*call, "mock")))
                    .help("add to the list, or give one mock for every call")
            } else {
                let sample = node.mock.replies().map(|replies| to_flow(&sample_mock(replies))).unwrap_or_default();
                let caveat =
                    node.mock.replies().and_then(|replies| replies.why_required.as_ref().or(replies.caveat.as_ref()));
                let caveat = caveat.map_or_else(String::new, |caveat| format!(" ({caveat})"));
                Problem::error(format!("the run reaches `{id}`, which has no mock{caveat}"))
                    .help(format!("add `{id}: {sample}`, or run `everypath check --fix`"))
            };
            Some(CaseProblem::new(&["mocks", id], problem.on_node(id)))
        }
        Ending::Refused { .. } if !known.is_empty() => None,
        Ending::Refused { node, reason } => {
            let id = &workflow[*node].id;
            Some(CaseProblem::new(
                &["mocks", id],
                Problem::error(format!("`{id}` could not run for real: {reason}")).on_node(id),
            ))
        }
        Ending::Endless { node } => {
            let node = node.map(|node| workflow[node].id.to_string());
            let near = node.as_ref().map_or_else(String::new, |id| format!(" at `{id}`"));
            let problem = Problem::error(format!("the run does not end: it was stopped{near} after a million steps"));
            let problem = problem
                .help("to leave a loop, give its node a list of mocks, one for each pass; or give it fewer items");
            Some(CaseProblem::new(&["mocks"], Problem { node, ..problem }))
        }
    }
}

fn needs_live(workflow: &Workflow, node: NodeId) -> bool {
    !matches!(workflow[node].actual, None | Some(Actual::Purge))
}

/// Refuses every real call that a mock asks for with `actual: true`. It is used when the user has not passed `--live`,
/// or the case is invalid.
struct NoLiveCalls<'a>(&'a Workflow);

impl OutsideCalls for NoLiveCalls<'_> {
    fn answer(&mut self, node: NodeId, _: &Value, mock: Value) -> Result<Value, String> {
        if needs_live(self.0, node) && mock.field("actual").is_true() {
            return Err("this run is not live".to_owned());
        }
        Ok(mock)
    }
}
