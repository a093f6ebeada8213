//! The `World` trait, through which the engine asks for whatever the workflow does not decide itself: a node's reply,
//! how long a call takes, or which branch to take on unknown data. When a case is run, the answers come from its mocks.
//! A search tries each possible answer in turn.

use super::{Sleeper, WakeTime};
use crate::expr::{Abandoned, Chooser, Number, Value};
use crate::workflow::{NodeId, StepId};

/// How long a node's work takes.
pub enum WorkTime {
    /// The work takes no time, because the case is not [timed](crate::workflow::Pace): none of its mocks gives a
    /// `duration`.
    NoTime,
    Seconds(Number),
    /// The duration is not chosen yet. A search uses this, and decides later when the work finishes.
    AnyTime,
}

pub trait World: Chooser {
    /// Returns the index of the arm that a `Branch` step takes: the first whose condition is true, or
    /// `conditions.len()` if none is. Each condition is a boolean or a term, and the list ends at the first that is
    /// known to be true.
    fn branch(&mut self, step: StepId, conditions: &[Value]) -> Result<usize, Abandoned>;

    /// The reply to a call to a node. `call` says which of the node's calls it is, counted from 0. If the call is a
    /// retry, `retried` is the reply to the previous attempt.
    fn reply(&mut self, node: NodeId, call: usize, input: &Value, retried: Option<&Value>) -> Result<Value, Abandoned>;

    /// Whether the case is [timed](crate::workflow::Pace), which means that some mock gives its node a `duration`.
    fn is_timed(&mut self) -> Result<bool, Abandoned> {
        Ok(false)
    }

    /// How long a node's call takes. `is_alone` is true if no other token could move meanwhile.
    fn duration(&mut self, _node: NodeId, _call: usize, _is_alone: bool) -> Result<WorkTime, Abandoned> {
        Ok(WorkTime::NoTime)
    }

    /// Whether timers last for their stated duration. If this is false, as in a search for a proof, a timer may end at
    /// any moment.
    fn keeps_time(&self) -> bool {
        true
    }

    /// Returns the index of the sleeping token that wakes next, and the time in seconds at which it wakes. Of tokens
    /// that are due together, the first in the list wakes. `waiting` has the steps of the tokens that wait at a gate or
    /// for a condition.
    fn wake(
        &mut self,
        sleepers: &[Sleeper],
        elapsed: &Value,
        _waiting: &[StepId],
    ) -> Result<(usize, Value), Abandoned> {
        let due =
            |sleeper: &Sleeper| if let WakeTime::At(due) = &sleeper.wakes { due.clone() } else { elapsed.clone() };
        sleepers.iter().map(due).enumerate().min_by_key(|(_, due)| due.as_number()).ok_or(Abandoned)
    }

    /// Whether to leave the current item of a parallel loop unfinished, and start the next item. A search runs the
    /// items of a list of unknown length one at a time, and returns true here to cover the runs in which one item fails
    /// or ends the loop while another still waits.
    fn suspends_item(&mut self, _each: StepId) -> Result<bool, Abandoned> {
        Ok(false)
    }

    /// Whether tokens that sleep or wait at the same step are merged into one token, which stands for any number of
    /// them.
    fn merges_tokens(&self) -> bool {
        false
    }

    /// Called when a token that represents several waiting tokens is woken. Returns whether others remain waiting after
    /// this one has left.
    fn has_another_token(&mut self) -> Result<bool, Abandoned> {
        Ok(false)
    }

    /// Whether a list whose length a search has not chosen has another item, after `done` items have been processed. A
    /// `done` of 2 means two or more.
    fn has_another_item(&mut self, _list: &Value, _done: usize) -> Result<bool, Abandoned> {
        Ok(false)
    }
}
