//! What the machine asks of the world outside a run: replies, durations and choices. A case answers from its mocks, and
//! a search tries each possible answer.

use super::{Sleeper, WakeTime};
use crate::expr::{Abandoned, Chooser, Number, Value};
use crate::workflow::{NodeId, StepId};

/// How long a node's work takes.
pub enum WorkTime {
    /// The work takes no time, because the case is not [timed](crate::workflow::Pace).
    NoTime,
    Seconds(Number),
    /// A search leaves the duration open, and settles it when the token wakes.
    AnyTime,
}

pub trait World: Chooser {
    /// Which arm of a `Branch` step is taken: the first whose condition is true, or `conditions.len()`
    /// for none. The conditions are booleans or terms, and stop after one that is surely true.
    fn branch(&mut self, step: StepId, conditions: &[Value]) -> Result<usize, Abandoned>;

    /// The reply to a node's call, counted from 0. `retried` is the reply to the attempt that this one repeats.
    fn reply(&mut self, node: NodeId, call: usize, input: &Value, retried: Option<&Value>) -> Result<Value, Abandoned>;

    /// Whether the case is [timed](crate::workflow::Pace).
    fn is_timed(&mut self) -> Result<bool, Abandoned> {
        Ok(false)
    }

    /// How long a node's call takes. `is_alone` is true if no other token could move meanwhile.
    fn duration(&mut self, _node: NodeId, _call: usize, _is_alone: bool) -> Result<WorkTime, Abandoned> {
        Ok(WorkTime::NoTime)
    }

    /// Whether timers last as long as they say. In a world that does not keep time, a timer may end at any moment.
    fn keeps_time(&self) -> bool {
        true
    }

    /// Which sleeper wakes next, and at which second. Among sleepers that are due together, the first in the list
    /// wakes. `waiting` has the steps of the tokens that wait at a gate or for a condition.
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

    /// Whether the current item of a list of unknown length is left unfinished here, to be cut short by an item that
    /// runs beside it.
    fn suspends_item(&mut self, _each: StepId) -> Result<bool, Abandoned> {
        Ok(false)
    }

    /// Whether tokens that sleep or wait at the same step are merged into one token, which stands for any number of
    /// them.
    fn merges_tokens(&self) -> bool {
        false
    }

    /// Whether more tokens stay behind when one goes on from a merged token, which stands for any number of them.
    fn has_another_token(&mut self) -> Result<bool, Abandoned> {
        Ok(false)
    }

    /// Whether a list of unknown length has another item after `done` items. A `done` of 2 means two or more.
    fn has_another_item(&mut self, _list: &Value, _done: usize) -> Result<bool, Abandoned> {
        Ok(false)
    }
}
