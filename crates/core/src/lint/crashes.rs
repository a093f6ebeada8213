//! Reports the runs in which a workflow crashes: it has no branch to take, a join waits for ever, or a node cannot get
//! what it reads.

use std::collections::BTreeMap;

use super::example::with_example;
use crate::engine::{Ending, Run};
use crate::explore::{Cover, SearchSpace, Witness, crashes, has_plausible_crash};
use crate::source::{Problem, Severity};
use crate::workflow::{NodeId, Role, Table, Workflow};

/// Searches for crashes, and also checks the witnesses in `covered` for them. If a decision has no branch to take only
/// on implausible data, that is reported as a note and not as a warning.
pub(super) fn find(space: &SearchSpace, covered: &Cover) -> Vec<Problem> {
    let (workflow, sought) = (space.workflow, crashes(space));
    let mut found = BTreeMap::<NodeId, Problem>::new();
    let others = covered.witnesses.iter().map(|(witness, _)| witness).filter(|witness| witness.run.ending.is_crash());
    for witness @ Witness { setting, run } in sought.iter().chain(others) {
        let Some(node) =
            run.ending.broken_at().filter(|node| !workflow[*node].in_called_workflow && !found.contains_key(node))
        else {
            continue;
        };
        let Some(mut problem) = describe_crash(workflow, run, node) else { continue };
        if !has_plausible_crash(workflow, space.named_texts(), setting) {
            if !has_no_branch(workflow, run) {
                continue;
            }
            problem.severity = Severity::Note;
        }
        found.insert(node, with_example(problem, workflow, witness, node));
    }
    found.into_values().collect()
}

fn has_no_branch(workflow: &Workflow, run: &Run) -> bool {
    run.outcomes.iter().any(|outcome| workflow[*outcome].role == Role::Fault)
}

/// Builds the problem to report for a run that crashes at `node`. Returns `None` if the crash is that several rules of
/// a decision table match at once, since the check of tables reports that.
fn describe_crash(workflow: &Workflow, run: &Run, node: NodeId) -> Option<Problem> {
    let (name, line) = (&workflow[node].name, workflow[node].line);
    if let Ending::Stuck { .. } = run.ending {
        let help = "make every way into it reach it, or join with a gateway that waits only for those that were taken";
        return Some(Problem::error(format!("the join `{name}` waits for ever")).at(line).help(help));
    }
    let mut outcomes = run.outcomes.iter().map(|outcome| &workflow[*outcome]);
    if let Some(outcome) = outcomes.rfind(|outcome| outcome.role == Role::Fault && outcome.node == node) {
        return Some(
            Problem::warning(outcome.words.as_str())
                .at(outcome.line)
                .help("add a default, or a condition for this case"),
        );
    }
    let failure = run.failure().filter(|failure| failure.error.as_str() != Some(Table::OVERLAP))?;
    let problem = Problem::warning(format!("`{name}` cannot work on one of the paths to it ({})", failure.in_words()));
    Some(problem.at(line).help("see that the nodes before it leave what it reads"))
}
