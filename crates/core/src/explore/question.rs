//! Describes what a guide seeks, so that a search knows which runs to cover and which states it may merge.

use rustc_hash::FxHashSet;

use super::Freedoms;
use crate::expr::Expr;
use crate::workflow::{NodeId, StepId};

/// What a guide seeks, as far as the search has to know.
#[derive(Clone)]
pub struct Question {
    /// The freedoms of the runs that an answer has to hold for.
    pub covers: Freedoms,
    /// The freedoms, among those in `covers`, with which a witness is sought.
    pub tries: Freedoms,
    /// Whether an approximate search can prove that there is no such run.
    pub can_be_approximated: bool,
    /// Whether two runs in the same state are the same to the guide, given its [`Guide::memory`].
    pub merges: bool,
    /// The expressions whose values matter to the guide, each with its step.
    pub reads: Vec<(StepId, Expr)>,
    pub watched: Watched,
    /// What the question is about. If this is given, a proof is first sought on the part of the workflow that can
    /// affect it.
    pub focus: Option<Focus>,
    /// If this is given, the question is only about runs that visit no node more often than this.
    pub visits: Option<u32>,
    pub crashes: SoughtCrashes,
    /// Whether the question is only about runs in which each field that is compared as a number is a number.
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

/// Which crashes a search seeks out, among those that other data would avoid.
#[derive(Clone, Copy, PartialEq)]
pub enum SoughtCrashes {
    Avoided,
    Plausible,
    All,
}
