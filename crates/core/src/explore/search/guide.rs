//! The interface through which a caller steers a search: what it seeks, and which option to try first.

use std::hash::DefaultHasher;

use super::Search;
use crate::engine::{Ending, Event, Machine, Probes};
use crate::explore::bounds::{Bounds, LeftOut};
use crate::explore::{
    Allowance, AllowedData, Assumption, Clash, Freedoms, Question, Roots, SearchSpace, Solver, Witness,
    has_plausible_crash,
};
use crate::expr::Value;
use crate::solve::{Feasibility, Obstacle};
use crate::workflow::StepId;

/// What a guide tells the search to do next.
#[derive(Clone, Debug, PartialEq)]
pub enum NextMove {
    /// Go on with the run in progress.
    On,
    /// Go back, since no run that goes on from here is what the guide still seeks.
    Back,
    /// Go back, though a run from here may be what is sought: the guide cannot tell, or has no witness for it. The
    /// search can then prove nothing.
    Doubt(Obstacle),
    /// Stop, since the guide has what it seeks. In an approximate search, this means only that the run may be what is
    /// sought.
    Stop,
}

/// Steers a search, and collects what it finds.
pub trait Guide {
    /// The part of the guide's state that belongs to the run in progress.
    type Mark: Clone;

    fn mark(&self) -> Self::Mark;

    fn rewind(&mut self, mark: &Self::Mark);

    fn question(&self) -> Question;

    fn has_found(&self) -> bool;

    /// Called before each step.
    fn arrive(&mut self, state: &mut SearchState) -> NextMove;

    /// Called when a run has ended. `On` counts as `Back`.
    fn finish(&mut self, state: &mut SearchState, ending: Ending) -> NextMove;

    /// Adds to the hasher whatever the guide remembers of this run, so that the search does not merge runs that the
    /// guide tells apart. Values that may hold terms are returned instead, for the search to hash.
    fn memory(&self, _hasher: &mut DefaultHasher) -> Vec<Value> {
        Vec::new()
    }

    /// A measure of how undesirable this run is so far, such as its length. The search normally skips a state that it
    /// has seen, but explores it again if it arrives at a lower cost.
    fn cost(&self) -> u64 {
        0
    }

    /// How often the run in progress may visit one node, where the search would allow `bound`.
    fn passes(&self, bound: u32) -> u32 {
        bound
    }

    /// Whether the run in progress is to keep the usual order of parallel work from here on.
    fn keeps_the_usual_order(&self) -> bool {
        false
    }

    /// Sorts the arms of a `Branch` step into the order in which the search should try them. They arrive with those
    /// that lead to ordinary outcomes first.
    fn order(&mut self, _step: StepId, _options: &mut [usize]) {}

    /// Whether an option of a `Branch` step is the only one that leads to what is sought.
    fn needs(&self, _step: StepId, _option: usize) -> bool {
        false
    }

    /// Called when an option of a `Branch` step is impossible for the run in progress.
    fn blocked(&mut self, _solver: &mut Solver, _step: StepId, _conditions: &[Value], _option: usize) {}

    /// Called before each search with the step at which it starts in the middle of a run, or with `None` if it starts
    /// at the beginning.
    fn starts_at(&mut self, _step: Option<StepId>) {}

    /// The contradicting conditions that have stopped runs from reaching what the guide seeks. They are shown as the
    /// reason when it is proved impossible.
    fn clash(&self) -> Clash {
        Clash::default()
    }

    /// How many steps the guide's own work has cost so far.
    fn effort(&self) -> usize {
        0
    }

    /// How many steps the guide has added to the search's budget.
    fn extra_steps(&self) -> usize {
        0
    }
}

/// A run in progress, as a guide sees it.
pub struct SearchState<'a, 'w> {
    pub space: &'a SearchSpace<'w>,
    pub machine: &'a Machine<'w>,
    /// The solver, which holds the conditions of this run. A condition that a guide adds is removed when the search
    /// backtracks past this point.
    pub solver: &'a mut Solver,
    pub roots: &'a Roots,
    /// The position of the first event that the guide has not yet been shown.
    pub first_new_event: usize,
    /// The steps that this search has taken.
    pub steps: usize,
    pub(in crate::explore) bounds: Bounds,
    pub(super) left_out: &'a mut LeftOut,
    /// What has to be true for the data that caused this run's errors to be plausible. It is `true` if the run has had
    /// no error.
    pub(super) plausibility: &'a Value,
}

impl<'a> SearchState<'a, '_> {
    pub fn new_events(&self) -> &'a [Event] {
        &self.machine.events()[self.first_new_event..]
    }

    /// Whether the search is approximate. If it is, the run may be one that no case can have, so it has no witness.
    pub fn is_approximate(&self) -> bool {
        self.bounds.is_approximate
    }

    pub fn data(&self) -> AllowedData {
        self.bounds.freedoms.data()
    }

    /// Records that some run may be what is sought, though it gives no witness. This search can then prove nothing.
    pub fn note_doubt(&mut self, obstacle: Obstacle) {
        self.left_out.doubt = Some(obstacle);
    }

    /// Like [`Self::note_doubt`], records why this search cannot give a proof, but keeps any reason that was recorded
    /// earlier.
    pub fn note_first_doubt(&mut self, obstacle: impl FnOnce() -> Obstacle) {
        self.left_out.doubt.get_or_insert_with(obstacle);
    }

    /// Whether nothing has happened yet.
    pub fn is_at_start(&self) -> bool {
        self.steps == 0
    }

    /// Builds a witness for the run in progress. The caller has to check that the witness's run does what the run on
    /// terms did, and otherwise report [`Witness::strayed`].
    pub fn witness(&mut self, probes: &Probes) -> Result<Witness, Obstacle> {
        Witness::of(self.space, self.roots, self.solver, self.machine.events(), probes)
    }

    /// Assumes that the data of a crashed run is plausible, as far as its conditions show. Returns `false` if that is
    /// impossible.
    pub(in crate::explore) fn may_be_plausible(&mut self) -> bool {
        self.solver.assume(self.plausibility, Assumption::Goal) != Feasibility::Impossible
    }

    /// Assumes that the data of a crashed run is plausible, and checks that by a replay. Returns `false` if the crash
    /// needs implausible data.
    pub fn assume_a_plausible_crash(&mut self) -> bool {
        if !self.may_be_plausible() {
            return false;
        }
        // The solver's check is not enough. A search that tries only ordinary data may think that a crash is
        // unavoidable when other data would avoid it, so the witness is replayed to make sure.
        let (workflow, named) = (self.space.workflow, self.space.named_texts());
        self.is_approximate()
            || self.witness(&Probes::default()).is_ok_and(|witness| {
                witness.run.ending.is_crash() && has_plausible_crash(workflow, named, &witness.setting)
            })
    }

    /// Searches a second workflow, such as a mutant, on data that meets the conditions of this run. Any runs that it
    /// skips are recorded as skipped by this search too.
    pub fn search_beside<G: Guide>(&mut self, other: &mut Search, guide: &mut G, allowance: &mut Allowance) {
        let bounds = Bounds { freedoms: self.bounds.freedoms | Freedoms::LISTS | Freedoms::ODD_DATA, ..self.bounds };
        let question = guide.question();
        self.left_out.add(other.run(self.solver, guide, &question, bounds, None, allowance));
    }
}
