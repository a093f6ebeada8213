//! What a search remembers of the run in progress, apart from the state of the machine, the solver and the guide.

use std::sync::Arc;

use crate::explore::SearchSpace;
use crate::expr::{Schema, Value};

/// The search's own record of the run in progress. It is saved and restored at each choice.
#[derive(Clone)]
pub(super) struct RunState {
    /// How many events the guide has been shown.
    pub events: usize,
    /// Whether the run is that of a timed case, or `None` until that has come to matter.
    pub is_timed: Option<bool>,
    /// How many terms the run has been given that are not part of an input or a reply.
    pub new_terms: u32,
    /// How often the run has come to the start of a loop.
    pub loop_passes: usize,
    pub turn: Option<TurnInProgress>,
    /// The condition that the data on which the run has met an error is plausible.
    pub plausibility: Value,
}

impl RunState {
    pub fn new_term(&mut self, space: &SearchSpace, schema: &Arc<Schema>) -> Value {
        self.new_terms += 1;
        space.new_term(schema, self.new_terms)
    }
}

/// The turn of parallel work that the run is in: all that has happened since the latest sleeper woke.
#[derive(Clone, Copy)]
pub(super) struct TurnInProgress {
    /// The position of the turn among those that the search is watching.
    pub index: usize,
    /// How many choices the run has made in this turn.
    pub choices: u32,
    /// Whether a choice in this turn has depended on more than the reply of the turn's own node.
    pub is_shared: bool,
}
