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
    /// Drop this run and backtrack to the latest choice, because no continuation of it can be what the guide seeks.
    Back,
    /// Drop this run and backtrack, although it might have been what the guide seeks. The value says why that is
    /// uncertain, such as that the solver gave up. The search can then no longer prove that no such run exists.
    Doubt(Obstacle),
    /// End the search, usually because the guide has found what it seeks. An approximate search includes runs that
    /// cannot really happen, so there this only means that the proof has failed.
    Stop,
}

/// Steers a search, and collects what it finds.
pub trait Guide {
    /// A snapshot of what the guide has recorded about the current run. The search saves one before each step, and
    /// restores it when it backtracks.
    type Mark: Clone;

    fn mark(&self) -> Self::Mark;

    fn rewind(&mut self, mark: &Self::Mark);

    fn question(&self) -> Question;

    fn has_found(&self) -> bool;

    /// Called before each step of a run. The result tells the search whether to continue the run, backtrack or stop.
    fn arrive(&mut self, state: &mut SearchState) -> NextMove;

    /// Called when a run has ended. An ended run cannot continue, so returning `NextMove::On` makes the search
    /// backtrack, as `NextMove::Back` does.
    fn finish(&mut self, state: &mut SearchState, ending: Ending) -> NextMove;

    /// The search skips a run whose state has the same hash as an earlier state. This adds to that hash whatever the
    /// guide has recorded about the run, such as whether its goal is met, so that runs which differ in it are both
    /// searched. Recorded values that may hold terms are returned instead, and the search hashes them.
    fn memory(&self, _hasher: &mut DefaultHasher) -> Vec<Value> {
        Vec::new()
    }

    /// A measure of how undesirable this run is so far, such as its length. The search normally skips a state that it
    /// has seen, but explores it again if it arrives at a lower cost.
    fn cost(&self) -> u64 {
        0
    }

    /// Returns how many times the current run may visit one node before it is abandoned. `bound` is the search's own
    /// limit, which a guide can override here.
    fn passes(&self, bound: u32) -> u32 {
        bound
    }

    /// Return `true` to make the search try only the default order of parallel branches for the rest of the current
    /// run.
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

    /// The work that the guide itself has done so far, such as searches of its own, measured in steps. It is charged to
    /// this search's budget.
    fn effort(&self) -> usize {
        0
    }

    /// How many steps the search may take beyond its normal budget. For example, the guide that lists paths allows more
    /// for each path that it finds.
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
    /// The index, in the interpreter's log of this run's events, of the first event since the guide was last called.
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

    /// Whether the search is approximate, which means that it simplifies lists, loops and timers in order to find a
    /// proof. Its runs may then be impossible in reality, so they cannot be turned into witnesses.
    pub fn is_approximate(&self) -> bool {
        self.bounds.is_approximate
    }

    pub fn data(&self) -> AllowedData {
        self.bounds.freedoms.data()
    }

    /// Records that a run might be what the guide seeks, but could not be confirmed, for the reason `obstacle`. The
    /// search can then no longer claim that no such run exists.
    pub fn note_doubt(&mut self, obstacle: Obstacle) {
        self.left_out.doubt = Some(obstacle);
    }

    /// Like [`Self::note_doubt`], records why this search cannot give a proof, but keeps any reason that was recorded
    /// earlier.
    pub fn note_first_doubt(&mut self, obstacle: impl FnOnce() -> Obstacle) {
        self.left_out.doubt.get_or_insert_with(obstacle);
    }

    /// Whether the search has not yet run its first step.
    pub fn is_at_start(&self) -> bool {
        self.steps == 0
    }

    /// Builds a witness for the run in progress. The caller has to check that the witness's run does what the run on
    /// terms did, and otherwise report [`Witness::strayed`].
    pub fn witness(&mut self, probes: &Probes) -> Result<Witness, Obstacle> {
        Witness::of(self.space, self.roots, self.solver, self.machine.events(), probes)
    }

    /// Tells the solver that the data which made this run crash has to be plausible. Returns `false` if that
    /// contradicts the run's other conditions.
    pub(in crate::explore) fn may_be_plausible(&mut self) -> bool {
        self.solver.assume(self.plausibility, Assumption::Goal) != Feasibility::Impossible
    }

    /// Tells the solver that the data which made this run crash has to be plausible, and confirms the crash by running
    /// concrete values. Returns `false` if no plausible data was found to cause it.
    pub fn assume_a_plausible_crash(&mut self) -> bool {
        if !self.may_be_plausible() {
            return false;
        }
        // A crash that no data can avoid also counts as plausible. But a search that tries only ordinary data may
        // wrongly think that a crash is unavoidable, so the crash is checked again here on a concrete run.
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
