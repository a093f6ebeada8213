//! Searches try only some lengths of list, the usual types of data, and one time of day. A clash is a
//! proof all the same if its conditions depend on none of these.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;

use super::relevance::Relevance;
use super::{Assumption, Terrain};
use crate::expr::Expr;
use crate::workflow::{Action, Graph, StepId, Workflow};

/// What may change the data that a step reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Sway {
    pub lists: bool,
    pub types: bool,
    pub clock: bool,
}

impl Sway {
    pub fn or(self, other: Self) -> Self {
        Self { lists: self.lists || other.lists, types: self.types || other.types, clock: self.clock || other.clock }
    }
}

pub(super) struct Sways {
    /// For each step, whether what it writes can differ, on one path, with the length of a list.
    varies: Vec<bool>,
    has_lists: bool,
    by_step: Vec<OnceCell<(Vec<StepId>, bool)>>,
}

impl Sways {
    pub fn of(workflow: &Workflow, graph: &Graph) -> Self {
        let body = |action: &Action| if let Action::Each(each) = action { Some(each.body) } else { None };
        let mut varies: Vec<bool> =
            workflow.steps.iter().map(|step| step.node.is_some_and(|node| workflow[node].borrowed)).collect();
        let mut has_lists = false;
        for (at, step) in workflow.steps.iter().enumerate() {
            let in_table = matches!(step.action, Action::Table { table, .. } if workflow[table].exprs().any(has_loop));
            let loops = in_table || body(&step.action).is_some() || step.action.exprs().into_iter().any(has_loop);
            varies[at] |= loops;
            has_lists |= loops;
            if let Some(body) = body(&step.action) {
                let inside =
                    graph.distances_from([body], |other| Some(other) != step.next && Some(other) != step.on_error);
                varies.iter_mut().zip(inside).for_each(|(varies, distance)| *varies |= distance != Graph::UNREACHABLE);
            }
        }
        Self { varies, has_lists, by_step: vec![OnceCell::new(); workflow.steps.len()] }
    }

    /// The step itself and those that compute what it reads, and whether any of them reads the clock.
    fn sources(&self, workflow: &Workflow, step: StepId) -> &(Vec<StepId>, bool) {
        self.by_step[step.0].get_or_init(|| {
            let mut read = Relevance::default();
            read.extend(workflow, workflow[step].action.exprs().into_iter().map(|expr| (step, expr)));
            let slots: FxHashSet<_> = read.parts.iter().map(|(slot, _)| *slot).collect();
            // A reply is the same term whatever was sent.
            let feeds_it = |action: &Action| {
                !matches!(action, Action::Call { .. }) && action.writes().iter().any(|slot| slots.contains(slot))
            };
            let steps = (0..workflow.steps.len()).map(StepId);
            let sources = steps.filter(|other| *other == step || feeds_it(&workflow[*other].action));
            (sources.collect(), slots.contains(&Workflow::NOW))
        })
    }
}

impl Terrain<'_> {
    /// What may undo any clash at all. The data of the `simplified` steps was kept to its usual types.
    pub(super) fn most_sway(&self, simplified: &FxHashSet<StepId>) -> Sway {
        Sway { lists: self.sways().has_lists, types: !simplified.is_empty(), clock: self.reads_the_clock() }
    }

    /// What may undo a clash of these conditions.
    pub(super) fn sway(&self, clash: &[Assumption], simplified: &FxHashSet<StepId>) -> Sway {
        let (most, sways) = (self.most_sway(simplified), self.sways());
        let of = |assumption: &Assumption| match *assumption {
            _ if most == Sway::default() => most,
            Assumption::Arm { step, .. } | Assumption::Data(step) => {
                let (sources, clock) = sways.sources(self.workflow, step);
                Sway {
                    lists: most.lists && sources.iter().any(|source| sways.varies[source.0]),
                    types: sources.iter().any(|source| simplified.contains(source)),
                    clock: most.clock && *clock,
                }
            }
            Assumption::Constraint(_) => Sway::default(),
            _ => most,
        };
        clash.iter().map(of).reduce(Sway::or).unwrap_or(most)
    }
}

fn has_loop(expr: &Expr) -> bool {
    matches!(expr, Expr::Loop(_)) || expr.children().into_iter().any(has_loop)
}
