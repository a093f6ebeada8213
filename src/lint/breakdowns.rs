//! Runs that break down whatever their data: a join that waits for ever, or a node that cannot get what it reads.

use std::collections::BTreeMap;

use super::example::shown_by;
use crate::engine::{Ending, Event, Probes, Run};
use crate::explore::{Breadth, Cover, Explorer, Flow, Guide, Scene, Terrain, Witness};
use crate::expr::{Expr, Failure, Value};
use crate::source::Problem;
use crate::workflow::{Action, NodeId, Role, Step, StepId, Table, Waits, Workflow};

const VISITS: u32 = 2;
/// After so many passes only the first way on is tried, so that the late branches do not take the whole budget.
const PASSES: u32 = 16;
/// Steps for the search, beyond a few passes over the workflow.
const BUDGET: usize = 10_000;

/// Looks at the runs that take each branch, and then at as many other paths as the budget allows.
pub(super) fn find(terrain: &Terrain, covered: &Cover) -> Vec<Problem> {
    let workflow = terrain.workflow;
    let mut watcher =
        Watcher { terrain, found: BTreeMap::new(), passes: vec![0; workflow.steps.len()], avoidable: None };
    let stuck = covered.witnesses.iter().filter(|(witness, _)| matches!(witness.run.ending, Ending::Stuck { .. }));
    stuck.for_each(|(witness, _)| watcher.note(witness));
    if workflow.steps.iter().any(|step| can_break_down(workflow, step))
        && let Ok(mut solver) = terrain.solver()
    {
        Explorer::new(terrain).search(&mut solver, &mut watcher, Breadth::Narrow, BUDGET + 3 * workflow.steps.len());
    }
    watcher.found.into_values().collect()
}

fn can_break_down(workflow: &Workflow, step: &Step) -> bool {
    let mut fails = false;
    step.action.exprs().into_iter().for_each(|expr| expr.walk(&mut |part| fails |= matches!(part, Expr::Fail(_))));
    fails || matches!(step.action, Action::Join { gate, .. } if workflow[gate].waits == Waits::ForEver)
}

/// The search steers data around each error that it can, so a run that still ends in one has no way around it.
fn breakdown(workflow: &Workflow, run: &Run) -> Option<(NodeId, Problem)> {
    if let Ending::Stuck { node: Some(node) } = run.ending {
        let joins = |step: &Step| step.node == Some(node) && matches!(step.action, Action::Join { .. });
        let problem = Problem::error(format!("the join `{}` waits for ever", workflow[node].name));
        let help = "make every way into it reach it, or join with a gateway that waits only for those that were taken";
        return workflow.steps.iter().any(joins).then(|| (node, problem.help(help)));
    }
    let failure = run.failure().filter(|failure| failure.accident && failure.error.as_str() != Some(Table::OVERLAP))?;
    let node = failure.node?;
    // A mock that names no event is the case's fault.
    if run.calls.last().is_some_and(|call| call.node == node) && !workflow[node].mock.replies()?.events.is_empty() {
        return None;
    }
    let explains = |role: Role| matches!(role, Role::Unhandled | Role::Fault);
    if run.outcomes.iter().any(|outcome| workflow[*outcome].node == node && explains(workflow[*outcome].role)) {
        return None;
    }
    let cause = failure.message.as_str().or(failure.error.as_str()).unwrap_or_default().trim_end_matches('.');
    let problem =
        Problem::warning(format!("`{}` cannot work on one of the paths to it ({cause})", workflow[node].name));
    Some((node, problem.help("see that the nodes before it leave what it reads")))
}

struct Watcher<'a> {
    terrain: &'a Terrain<'a>,
    found: BTreeMap<NodeId, Problem>,
    /// How often the search has come to each `Branch` step.
    passes: Vec<u32>,
    /// The latest failure that depended on the data.
    avoidable: Option<Failure>,
}

impl Watcher<'_> {
    fn is_news(&self, run: &Run) -> Option<(NodeId, Problem)> {
        let workflow = self.terrain.workflow;
        breakdown(workflow, run).filter(|(node, _)| !workflow[*node].borrowed && !self.found.contains_key(node))
    }

    fn note(&mut self, witness: &Witness) {
        let workflow = self.terrain.workflow;
        if let Some((node, problem)) = self.is_news(&witness.run) {
            self.found.insert(node, shown_by(problem.at(workflow[node].line), workflow, witness, node));
        }
    }
}

impl Guide for Watcher<'_> {
    type Mark = ();

    fn mark(&self) {}

    fn rewind(&mut self, (): &()) {}

    fn arrive(&mut self, scene: &mut Scene) -> Flow {
        match scene.machine.events().last() {
            Some(Event::Entered { pass, .. }) if *pass > VISITS => Flow::Back,
            _ => Flow::On,
        }
    }

    fn order(&mut self, step: StepId, options: &mut Vec<usize>) {
        self.passes[step.0] += 1;
        if self.passes[step.0] > PASSES {
            options.truncate(1);
        }
    }

    fn courts(&mut self, _: StepId, failure: &Failure) -> bool {
        self.avoidable = Some(failure.clone());
        false
    }

    fn finish(&mut self, scene: &mut Scene, ending: Ending) -> Flow {
        // With lists of other lengths, or with values that the solver cannot find, there may be a way around it.
        let is_unsure = scene.shortened || scene.solver.doubt().is_some();
        let may_be_avoided =
            |message: &Value| is_unsure && self.avoidable.as_ref().is_some_and(|it| it.message == *message);
        let is_suspect = matches!(ending, Ending::Stuck { .. })
            || ending.failure().is_some_and(|it| it.accident && !it.error.is_term() && !may_be_avoided(&it.message));
        if is_suspect
            && let Some((node, _)) = self.is_news(&scene.machine.run(ending))
            && let Ok(witness) = Witness::of(self.terrain, scene.solver, scene.machine.events(), &Probes::default())
            && self.is_news(&witness.run).is_some_and(|(replayed, _)| replayed == node)
        {
            self.note(&witness);
        }
        Flow::Back
    }
}
