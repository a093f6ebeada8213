//! All the faults of a workflow.

use super::example::shown_by;
use super::{breakdowns, dead, tables};
use crate::engine::Probes;
use crate::explore::{Cover, Goal, Terrain, cover, cover_within};
use crate::source::Problem;
use crate::workflow::{OutcomeId, Role, TableId, Workflow};

/// Far fewer steps than drafting gets, since `check` runs on every save.
const PATIENCE: usize = 30_000;
/// How many faults get a search of their own.
const MAX_DIRECT: usize = 50;

/// In the order of their lines. What the search cannot settle is left out.
pub fn faults(workflow: &Workflow) -> Vec<Problem> {
    let mut terrain = Terrain::of(workflow);
    terrain.patience = PATIENCE;
    if let Err(clash) = terrain.solver() {
        let line = clash.0.last().map_or(0, |clause| clause.line);
        return vec![Problem::error(format!("no input is valid: {clash}")).at(line).help("loosen a constraint")];
    }
    let covered = cover(&terrain, &Probes::default(), &goals(workflow));
    let mut problems = dead::find(&terrain, &covered);
    problems.extend(dead_ends(&terrain, &covered));
    problems.extend(tables::find(&terrain));
    problems.extend(breakdowns::find(&terrain, &covered));
    problems.sort_by_key(|problem| problem.line);
    problems.dedup();
    problems
}

fn goals(workflow: &Workflow) -> Vec<Goal> {
    let outcomes = workflow.outcomes.iter().enumerate();
    let outcomes =
        outcomes.filter(|(_, it)| matches!(it.role, Role::Branch | Role::Fault) && !workflow[it.node].borrowed);
    let tables = workflow.tables.iter().enumerate().filter(|(_, table)| !workflow[table.node].borrowed);
    let rules = tables.flat_map(|(at, table)| (0..table.rules.len()).map(move |rule| Goal::Rule(TableId(at), rule)));
    outcomes.map(|(at, _)| Goal::Outcome(OutcomeId(at))).chain(rules).collect()
}

/// The nodes at which a run can find no way on.
fn dead_ends(terrain: &Terrain, covered: &Cover) -> Vec<Problem> {
    let workflow = terrain.workflow;
    let met = covered.witnesses.iter().flat_map(|(witness, goals)| goals.iter().map(move |goal| (witness, *goal)));
    let faults = met.filter_map(|(witness, goal)| match goal {
        Goal::Outcome(outcome) if workflow[outcome].role == Role::Fault => Some((witness, goal, &workflow[outcome])),
        _ => None,
    });
    let problems = faults.enumerate().map(|(count, (roundabout, goal, outcome))| {
        // That run went out of its way for other goals, and a direct one is easier to follow.
        let direct = (count < MAX_DIRECT).then(|| cover_within(terrain, &Probes::default(), &[goal]).witnesses.pop());
        let witness = direct.as_ref().and_then(Option::as_ref).map_or(roundabout, |(witness, _)| witness);
        let problem = Problem::warning(outcome.words.as_str()).at(outcome.line);
        shown_by(problem, workflow, witness, outcome.node).help("add a default, or a condition for this case")
    });
    problems.collect()
}
