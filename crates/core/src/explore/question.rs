//! Describes what a guide seeks, so that a search knows which runs to cover and which states it may merge.

use rustc_hash::FxHashSet;

use super::Freedoms;
use crate::expr::Expr;
use crate::workflow::{NodeId, StepId};

/// The settings with which a guide tells the search which runs to consider and which data matters.
#[derive(Clone)]
pub struct Question {
    /// The unusual kinds of run, such as those with empty lists or rare mocks, that the question includes. A proof of
    /// impossibility has to hold for all of them.
    pub covers: Freedoms,
    /// The unusual kinds of run that are tried when looking for a witness. Only those that are also in `covers` take
    /// effect.
    pub tries: Freedoms,
    /// Whether an approximate search, which covers more runs than really exist, may be used to prove that the guide can
    /// find nothing.
    pub can_be_approximated: bool,
    /// Whether the search may skip a run that reaches a state it has seen before. The state includes what the guide
    /// returns from [`Guide::memory`].
    pub merges: bool,
    /// The expressions whose values the guide looks at, each with the step at which it does so. The search does not
    /// merge two runs that could differ in these values.
    pub reads: Vec<(StepId, Expr)>,
    pub watched: Watched,
    /// The steps and the data that the guide is asking about. If they are given, a proof is first tried using only the
    /// decisions that can affect them, which is much cheaper in a large workflow.
    pub focus: Option<Focus>,
    /// If this is given, the question is only about runs that visit no node more often than this.
    pub visits: Option<u32>,
    pub crashes: SoughtCrashes,
    /// Whether the question is only about runs in which each field that is compared as a number is a number.
    pub is_well_typed: bool,
    /// Whether the solver tries concrete values on opaque code, such as a script, at every branch. If not, it does so
    /// only when a witness is built.
    pub tries_values: bool,
    /// A retried call normally gets the same reply as the attempt before it, unless the search has
    /// `Freedoms::ODD_DATA`. For the nodes listed here, each retry may always get a different reply.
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

/// The nodes whose order of running matters to a guide. When such a node runs in parallel with other work, the search
/// tries it both before and after that work.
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

/// When an expression fails on some data and works on other data, this says whether the search also follows the run
/// that crashes: never (`Avoided`), only on plausible data, or always.
#[derive(Clone, Copy, PartialEq)]
pub enum SoughtCrashes {
    Avoided,
    Plausible,
    All,
}
