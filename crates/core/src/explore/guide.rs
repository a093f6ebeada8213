//! What a caller tells a search: what it seeks, and which way to go first.

use std::hash::DefaultHasher;

use rustc_hash::FxHashSet;

use super::bounds::{Bounds, LeftOut};
use super::{
    Allowance, AllowedData, Assumption, Clash, Freedoms, Roots, Search, SearchSpace, Solver, Witness,
    has_plausible_crash,
};
use crate::engine::{Ending, Event, Machine, Probes};
use crate::expr::{Expr, Value};
use crate::solve::{Feasibility, Obstacle};
use crate::workflow::{NodeId, StepId};

#[derive(Clone, Debug, PartialEq)]
pub enum NextMove {
    On,
    /// No run that goes on from here is what the guide still seeks.
    Back,
    /// One may be, but the guide cannot tell, or has no witness for it. The search goes back and can prove nothing.
    Doubt(Obstacle),
    /// The guide has what it seeks. In an approximate search, this run may be it.
    Stop,
}

/// What a guide seeks, as far as the search has to know.
#[derive(Clone)]
pub struct Question {
    /// The runs that an answer speaks of.
    pub covers: Freedoms,
    /// Those of them in which a witness is sought.
    pub tries: Freedoms,
    /// Whether it can be proved by an approximate search.
    pub can_be_approximated: bool,
    /// Whether two runs in the same state are the same to the guide, given its [`Guide::memory`].
    pub merges: bool,
    /// The expressions whose values matter to the guide, each with its step.
    pub reads: Vec<(StepId, Expr)>,
    pub watched: Watched,
    /// With this, a proof is first sought on the part of the workflow that can affect it.
    pub focus: Option<Focus>,
    /// The question itself speaks only of runs that visit no node more often than this.
    pub visits: Option<u32>,
    pub crashes: SoughtCrashes,
    /// It speaks only of runs in which a field that is compared as a number is a number.
    pub is_well_typed: bool,
    /// Whether values are tried on opaque code as a run goes, and not only for its witness.
    pub tries_values: bool,
    /// The nodes whose retries get a reply of their own in every search.
    pub varied: Vec<NodeId>,
}

impl Default for Question {
    fn default() -> Self {
        Self {
            covers: Freedoms::ALL,
            tries: Freedoms::ALL,
            can_be_approximated: true,
            merges: true,
            reads: Vec::new(),
            watched: Watched::Nodes(FxHashSet::default()),
            focus: None,
            visits: None,
            crashes: SoughtCrashes::Avoided,
            is_well_typed: false,
            tries_values: true,
            varied: Vec::new(),
        }
    }
}

/// The nodes whose order matters to a guide.
#[derive(Clone)]
pub enum Watched {
    All,
    Nodes(FxHashSet<NodeId>),
}

impl Watched {
    pub(super) fn has(&self, node: Option<NodeId>) -> bool {
        match self {
            Self::All => true,
            Self::Nodes(nodes) => node.is_some_and(|node| nodes.contains(&node)),
        }
    }
}

/// The steps and the data that a question is about.
#[derive(Clone, Default)]
pub struct Focus {
    pub steps: Vec<StepId>,
    pub data: Vec<Expr>,
}

/// Which errors that end a run are sought, where other data would avoid them.
#[derive(Clone, Copy, PartialEq)]
pub enum SoughtCrashes {
    Avoided,
    Plausible,
    All,
}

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

    /// Hashes what the guide remembers of the run in progress, and gives those of its values that may be terms.
    fn memory(&self, _hasher: &mut DefaultHasher) -> Vec<Value> {
        Vec::new()
    }

    /// A search goes through a known state again if it comes there at a lower cost.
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

    /// Sorts the options of a `Branch` step, which come with the usual ones first.
    fn order(&mut self, _step: StepId, _options: &mut [usize]) {}

    /// Whether an option of a `Branch` step is the only one that leads to what is sought.
    fn needs(&self, _step: StepId, _option: usize) -> bool {
        false
    }

    /// An option of a `Branch` step is impossible here.
    fn blocked(&mut self, _solver: &mut Solver, _step: StepId, _conditions: &[Value], _option: usize) {}

    /// The next search starts at this step, in the middle of a run; with `None`, at the start.
    fn starts_at(&mut self, _step: Option<StepId>) {}

    /// The conditions that have kept runs from what is sought.
    fn clash(&self) -> Clash {
        Clash::default()
    }

    /// The steps that the guide's own work has taken so far, and those by which it has lengthened the budget.
    fn effort(&self) -> usize {
        0
    }

    fn extra_steps(&self) -> usize {
        0
    }
}

/// A run in progress, as a guide sees it.
pub struct SearchState<'a, 'w> {
    pub space: &'a SearchSpace<'w>,
    pub machine: &'a Machine<'w>,
    /// What a guide assumes here is forgotten when the search goes back past this point.
    pub solver: &'a mut Solver,
    pub roots: &'a Roots,
    /// The position of the first event that the guide has not yet been shown.
    pub first_new_event: usize,
    /// The steps that this search has taken.
    pub steps: usize,
    pub(super) bounds: Bounds,
    pub(super) left_out: &'a mut LeftOut,
    /// That the data on which the run has met an error is plausible.
    pub(super) plausibility: &'a Value,
}

impl<'a> SearchState<'a, '_> {
    pub fn new_events(&self) -> &'a [Event] {
        &self.machine.events()[self.first_new_event..]
    }

    /// The run may be none that a case can have, so it has no witness.
    pub fn is_approximate(&self) -> bool {
        self.bounds.is_approximate
    }

    pub fn data(&self) -> AllowedData {
        self.bounds.freedoms.data()
    }

    /// Some run may be what is sought, though it gives no witness. This search can then prove nothing.
    pub fn note_doubt(&mut self, obstacle: Obstacle) {
        self.left_out.doubt = Some(obstacle);
    }

    /// The same, unless a reason is known already.
    pub fn suspect(&mut self, obstacle: impl FnOnce() -> Obstacle) {
        self.left_out.doubt.get_or_insert_with(obstacle);
    }

    /// Whether nothing has happened yet.
    pub fn is_at_start(&self) -> bool {
        self.steps == 0
    }

    /// The caller has to check that its run does what the run on terms did, and else give [`Witness::strayed`].
    pub fn witness(&mut self, probes: &Probes) -> Result<Witness, Obstacle> {
        Witness::of(self.space, self.roots, self.solver, self.machine.events(), probes)
    }

    /// Keeps a run that has crashed to plausible data, as far as its conditions show what that is.
    pub(super) fn may_be_plausible(&mut self) -> bool {
        self.solver.assume(self.plausibility, Assumption::Goal) != Feasibility::Impossible
    }

    /// Keeps a run that has crashed to plausible data. `false` if the crash takes other data.
    pub fn assume_a_plausible_crash(&mut self) -> bool {
        if !self.may_be_plausible() {
            return false;
        }
        // A search that keeps to usual data may take a crash for certain that other data would avoid.
        let (workflow, named) = (self.space.workflow, self.space.named_texts());
        self.is_approximate()
            || self.witness(&Probes::default()).is_ok_and(|witness| {
                witness.run.ending.is_crash() && has_plausible_crash(workflow, named, &witness.setting)
            })
    }

    /// Searches another workflow under the conditions of this run. What that leaves out, this search has left out too.
    pub fn search_beside<G: Guide>(&mut self, other: &mut Search, guide: &mut G, allowance: &mut Allowance) {
        let bounds = Bounds { freedoms: self.bounds.freedoms | Freedoms::LISTS | Freedoms::ODD_DATA, ..self.bounds };
        let question = guide.question();
        self.left_out.add(other.run(self.solver, guide, &question, bounds, None, allowance));
    }
}
