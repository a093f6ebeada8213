//! Runs that break down whatever their data: a join that waits for ever, or a node that cannot get what it reads.

use std::collections::BTreeMap;

use super::example::shown_by;
use crate::engine::{Ending, Event, Probes, Run};
use crate::explore::{Breadth, Cover, Explorer, Flow, Guide, Scene, Terrain, Witness};
use crate::expr::Expr;
use crate::source::Problem;
use crate::workflow::{Action, NodeId, Role, Step, Table, Workflow};

const VISITS: u32 = 2;
/// Steps for the search, beyond a few passes over the workflow.
const BUDGET: usize = 10_000;

/// Looks at the runs that take each branch, and then at as many other paths as the budget allows.
pub(super) fn find(terrain: &Terrain, covered: &Cover) -> Vec<Problem> {
    let workflow = terrain.workflow;
    let mut watcher = Watcher { terrain, found: BTreeMap::new() };
    covered.witnesses.iter().for_each(|(witness, _)| watcher.note(witness));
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
    fails || matches!(step.action, Action::Join { gate, .. } if workflow[gate].needs_all)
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

    fn finish(&mut self, scene: &mut Scene, ending: Ending) -> Flow {
        let is_suspect = matches!(ending, Ending::Stuck { .. }) || ending.failure().is_some_and(|it| it.accident);
        if is_suspect
            && self.is_news(&scene.machine.run(ending)).is_some()
            && let Ok(witness) = Witness::of(self.terrain, scene.solver, scene.machine.events(), &Probes::default())
        {
            self.note(&witness);
        }
        Flow::Back
    }
}
