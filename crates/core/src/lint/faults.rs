//! Collects the faults that all the checks find in a workflow.

use super::{crashes, dead, tables};
use crate::case::Setting;
use crate::engine::{self, Probes};
use crate::explore::{Budgets, Goal, NamedTexts, SearchSpace, cover};
use crate::source::Problem;
use crate::workflow::{OutcomeId, Role, TableId, Workflow};

/// Finds the faults of a workflow, in the order of their lines. Anything that the search cannot decide within its
/// budget is not reported. A branch or a rule that one of `cases` uses is never reported as unreachable.
pub fn faults(workflow: &Workflow, named: NamedTexts, cases: &[Setting]) -> Vec<Problem> {
    let mut space = SearchSpace::with_named_texts(workflow, named);
    space.budgets = Budgets::QUICK;
    if let Err(clash) = space.solver() {
        let line = clash.0.last().map_or(0, |clause| clause.line);
        return vec![Problem::error(format!("no input is valid: {clash}")).at(line).help("loosen a constraint")];
    }
    let mut covered = cover(&space, &Probes::default(), &goals(workflow));
    for setting in cases {
        if covered.unmet.is_empty() {
            break;
        }
        let met: rustc_hash::FxHashSet<Goal> = Goal::met_by(&engine::run(workflow, setting)).collect();
        covered.unmet.retain(|(goal, _)| !met.contains(goal));
    }
    let mut problems = dead::find(workflow, &covered);
    problems.extend(tables::find(&space));
    problems.extend(crashes::find(&space, &covered));
    problems.sort_by_key(|problem| problem.line);
    problems.dedup();
    problems
}

fn goals(workflow: &Workflow) -> Vec<Goal> {
    let outcomes = workflow.outcomes.iter().enumerate();
    let outcomes = outcomes
        .filter(|(_, it)| matches!(it.role, Role::Branch | Role::Fault) && !workflow[it.node].in_called_workflow);
    let tables = workflow.tables.iter().enumerate().filter(|(_, table)| !workflow[table.node].in_called_workflow);
    let rules = tables.flat_map(|(at, table)| (0..table.rules.len()).map(move |rule| Goal::Rule(TableId(at), rule)));
    outcomes.map(|(at, _)| Goal::Outcome(OutcomeId(at))).chain(rules).collect()
}
