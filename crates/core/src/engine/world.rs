//! What lies outside a run.

use super::{Sleeper, WakeTime};
use crate::expr::{Abandoned, Chooser, Number, Value};
use crate::workflow::{NodeId, StepId};

/// How long a node's work takes.
pub enum WorkTime {
    /// The case is not [timed](crate::workflow::Pace).
    NoTime,
    Seconds(Number),
    /// A search leaves it open, and settles it when the token wakes.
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

    /// How long a node's call takes. It `is_alone` if no other token could move meanwhile.
    fn duration(&mut self, _node: NodeId, _call: usize, _is_alone: bool) -> Result<WorkTime, Abandoned> {
        Ok(WorkTime::NoTime)
    }

    /// If not, a timer may end at any time.
    fn keeps_time(&self) -> bool {
        true
    }

    /// Which sleeper wakes next, and at which second. Of those that are due together, it is the first in the list.
    /// `waiting` has the steps of the tokens that wait at a gate or for a condition.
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

    /// Whether an item of a list of any length is left unfinished here, to be cut short by one that runs beside it.
    fn suspends_item(&mut self, _each: StepId) -> Result<bool, Abandoned> {
        Ok(false)
    }

    /// Whether a token that comes to rest beside its like is dropped, so that the other stands for any number of them.
    fn merges_tokens(&self) -> bool {
        false
    }

    /// Whether more are left when one of any number of tokens goes on.
    fn has_another_token(&mut self) -> Result<bool, Abandoned> {
        Ok(false)
    }

    /// Whether a list of any length has another item, after `done` of them. From 2 on, `done` means "at least 2".
    fn has_another_item(&mut self, _list: &Value, _done: usize) -> Result<bool, Abandoned> {
        Ok(false)
    }
}
