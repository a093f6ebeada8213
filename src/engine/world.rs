//! What lies outside a run.

use crate::expr::{Abandoned, Chooser, Value};
use crate::workflow::{NodeId, StepId};

pub trait World: Chooser {
    /// Which arm of a `Branch` step is taken: the first whose condition is true, or `conditions.len()`
    /// for none. The conditions are booleans or terms, and stop after one that is surely true.
    fn branch(&mut self, step: StepId, conditions: &[Value]) -> Result<usize, Abandoned>;

    /// The reply to a node's call, counted from 0. `retried` is the reply to the attempt that this one repeats.
    fn reply(&mut self, node: NodeId, call: usize, input: &Value, retried: Option<&Value>) -> Result<Value, Abandoned>;
}
