//! What a search remembers of the run in progress, apart from the state of the machine, the solver and the guide.

use std::sync::Arc;

use crate::explore::SearchSpace;
use crate::expr::{Schema, Value};

/// The search's own record of the run in progress. It is saved and restored at each choice.
#[derive(Clone)]
pub(super) struct RunState {
    /// How many entries of the interpreter's log of events the guide has already seen. Its next call is given the
    /// entries after these.
    pub events: usize,
    /// Whether mocked calls take time in this run, as they do in a case whose mocks have a `duration`. It is `None`
    /// until the search has had to choose.
    pub is_timed: Option<bool>,
    /// How many extra terms the search has made up for this run, such as an unknown time or a value that changes in a
    /// loop. The count gives each one a distinct number.
    pub new_terms: u32,
    /// How often the run has come to the start of a loop.
    pub loop_passes: usize,
    pub turn: Option<TurnInProgress>,
    /// What has to be true for the data that caused this run's errors to be plausible. It is `true` if the run has had
    /// no error.
    pub plausibility: Value,
}

impl RunState {
    pub fn new_term(&mut self, space: &SearchSpace, schema: &Arc<Schema>) -> Value {
        self.new_terms += 1;
        space.new_term(schema, self.new_terms)
    }
}

/// Tracks the current *turn* of parallel work, which is all that has happened since a waiting token last resumed.
#[derive(Clone, Copy)]
pub(super) struct TurnInProgress {
    /// The index in `Turns::open` of the record of what the running token has done since it resumed.
    pub index: usize,
    /// How many choices, such as branches, the running token has made since it resumed.
    pub choices: u32,
    /// Whether the running token, since it resumed, has branched on any data other than the reply of the node at which
    /// it was waiting.
    pub is_shared: bool,
}
