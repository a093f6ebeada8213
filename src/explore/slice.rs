//! The part of a workflow that can affect a question. An approximate search lets every other decision go either way,
//! so that decisions which only share data with one another do not multiply its states.

use rustc_hash::FxHashSet;

use super::relevance::{Relevance, Source};
use super::{Focus, SearchSpace};
use crate::workflow::{Graph, StepId};

/// The decisions whose conditions are followed.
pub(super) struct Slice {
    ignored: FxHashSet<StepId>,
}

/// A decision that the user wrote, with all that its conditions are computed from.
pub(super) struct Decision {
    step: StepId,
    sources: FxHashSet<Source>,
}

impl Decision {
    pub fn all_of(space: &SearchSpace) -> Vec<Self> {
        let steps = (0..space.workflow.steps.len()).map(StepId).filter(|step| space.is_written(*step));
        steps
            .map(|step| Self { step, sources: Relevance::sources_of(space, space.workflow[step].action.exprs()) })
            .collect()
    }
}

impl Slice {
    /// The decisions that lead to the focus or read its data, and then those too that share data with them.
    /// A slice that has every decision is left out.
    pub fn widening<'s>(space: &'s SearchSpace, focus: &Focus) -> impl Iterator<Item = Self> + use<'s> {
        let decisions = space.decisions();

        let mut sources = Relevance::sources_of(space, &focus.data);
        let mut ignored: FxHashSet<StepId> = decisions.iter().map(|decision| decision.step).collect();
        focus.steps.iter().flat_map(|step| deciding(space, *step)).for_each(|step| _ = ignored.remove(&step));
        let mut before = None;
        let slices = std::iter::from_fn(move || {
            let minded = decisions.iter().filter(|decision| !ignored.contains(&decision.step));
            sources.extend(minded.flat_map(|decision| decision.sources.iter().cloned()));
            let sharing = decisions.iter().filter(|decision| !decision.sources.is_disjoint(&sources));
            sharing.for_each(|decision| _ = ignored.remove(&decision.step));
            let is_new = before.replace(ignored.len()) != Some(ignored.len());
            (is_new && !ignored.is_empty()).then(|| Self { ignored: ignored.clone() })
        });
        slices.take(2)
    }

    /// Whether a search assumes the conditions of a step.
    pub fn minds(&self, step: StepId) -> bool {
        !self.ignored.contains(&step)
    }

    /// Whether the values of a step's conditions matter. Those of an ignored decision do only if it can crash.
    pub fn reads(&self, space: &SearchSpace, step: StepId) -> bool {
        !self.ignored.contains(&step) || space.can_crash(step)
    }
}

/// The decisions that come last before a step, and those with a way that cannot lead to it.
fn deciding<'s>(space: &'s SearchSpace, target: StepId) -> impl Iterator<Item = StepId> + use<'s> {
    let any_way = space.graph.distances_to([target]);
    let directly = space.graph.distances_to_through([target], |step| step == target || !space.is_written(step));
    space.decisions().iter().map(|decision| decision.step).filter(move |&step| {
        let mut ways = (0..space.option_count(step)).map(|option| space.target(step, option));
        let leads =
            |distances: &[u32], way: Option<StepId>| way.is_some_and(|way| distances[way.0] != Graph::UNREACHABLE);
        step == target || leads(&any_way, Some(step)) && ways.any(|way| leads(&directly, way) || !leads(&any_way, way))
    })
}
