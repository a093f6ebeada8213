//! Finds a *slice* of a workflow: the decisions that can affect what a search is looking for. Slices keep searches of
//! large workflows small. A search for a proof ignores the conditions of decisions outside the slice, and lets them
//! take any branch. A search for a witness obeys every condition, but treats two states as the same if they agree on
//! the data that the slice reads.

use rustc_hash::FxHashSet;

use super::relevance::{DataSource, Relevance};
use crate::explore::{Focus, SearchSpace};
use crate::workflow::{Graph, StepId};

/// A workflow with fewer decisions than this is small enough to search directly. With this many or more, a search for a
/// witness first compares states only on the data of the decisions that lead to its goal.
const MANY_DECISIONS: usize = 8;

/// The part of a workflow that a search attends to: the decisions that can affect what it seeks. It is stored as the
/// set of the other decisions, which are ignored.
pub(in crate::explore) struct Slice {
    ignored: FxHashSet<StepId>,
    /// Whether states are also compared on data that decides no branch but can make an expression fail. A proof has to
    /// take such data into account.
    pub minds_failures: bool,
}

/// A branching step whose conditions the user wrote, with the slots and fields that those conditions depend on,
/// directly or through earlier assignments.
pub(in crate::explore) struct Decision {
    step: StepId,
    sources: FxHashSet<DataSource>,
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
    /// Up to three growing sets of decisions for a proof to take into account. The first has those that decide whether
    /// a run reaches the steps in `focus`. Each later one adds the decisions that read the same data as the set before
    /// it or as `focus`. A set that has every decision is skipped.
    pub fn widening<'s>(space: &'s SearchSpace, focus: &'s Focus) -> impl Iterator<Item = Self> + use<'s> {
        let mut previous = None;
        let slices =
            std::iter::successors(Some(Self::leading_to(space, focus)), |slice| Some(slice.wider(space, focus)));
        slices.take(3).filter(move |slice| {
            let is_new = previous.replace(slice.ignored.len()) != Some(slice.ignored.len());
            is_new && !slice.ignored.is_empty()
        })
    }

    /// The decisions that determine whether a run reaches the steps in `focus`. A search for a witness first compares
    /// states only on the data that these read. It is `None` if the workflow is small enough to search directly.
    pub fn for_a_witness(space: &SearchSpace, focus: &Focus) -> Option<Self> {
        let is_large = space.decisions().len() >= MANY_DECISIONS;
        is_large.then(|| Self { minds_failures: false, ..Self::leading_to(space, focus) })
    }

    fn leading_to(space: &SearchSpace, focus: &Focus) -> Self {
        let mut ignored: FxHashSet<StepId> = space.decisions().iter().map(|decision| decision.step).collect();
        for step in focus.steps.iter().flat_map(|step| deciding(space, *step)) {
            ignored.remove(&step);
        }
        Self { ignored, minds_failures: true }
    }

    fn wider(&self, space: &SearchSpace, focus: &Focus) -> Self {
        let (minded, ignored): (Vec<_>, Vec<_>) = space.decisions().iter().partition(|it| self.minds(it.step));
        let mut sources = Relevance::sources_of(space, &focus.data);
        sources.extend(minded.into_iter().flat_map(|decision| decision.sources.iter().cloned()));
        let apart = ignored.into_iter().filter(|decision| decision.sources.is_disjoint(&sources));
        Self { ignored: apart.map(|decision| decision.step).collect(), ..*self }
    }

    /// Whether a search that is limited to this part of the workflow gives the step's conditions to the solver. If not,
    /// the step may take any branch.
    pub fn minds(&self, step: StepId) -> bool {
        !self.ignored.contains(&step)
    }

    /// Whether the search has to keep track of the data that this step's conditions read. It does for a decision in the
    /// slice. For any other decision it does only if `minds_failures` is set and the step can crash.
    pub fn reads(&self, space: &SearchSpace, step: StepId) -> bool {
        self.minds(step) || self.minds_failures && space.can_crash(step)
    }
}

/// The decisions that determine whether a run reaches `target`. A decision counts if one of its arms leads to `target`
/// with no other decision in between, or if some of its arms can lead to `target` and others cannot.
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
