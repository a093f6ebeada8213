//! Makes an approximate search of a loop come to an end, by widening: a value that changes from pass to pass is
//! replaced by a term for any value of its type.

use super::run_state::RunState;
use crate::engine::Machine;
use crate::explore::space::relevance::Relevance;
use crate::explore::{SearchSpace, Solver};
use crate::expr::{Op, Value, apply};
use crate::workflow::StepId;

/// A moment at which the run in progress came to the start of a loop.
#[derive(Clone, Copy)]
pub(super) struct Pass {
    step: StepId,
    /// The length of the interpreter's log of changes when this pass of the loop began. The entries after that point
    /// show which slots the pass has changed.
    pub changes: usize,
    /// How many conditions the solver held when this pass of the loop began.
    pub conditions: usize,
}

/// The passes that the run in progress has made through the starts of loops, in order.
#[derive(Default)]
pub(super) struct LoopPasses(Vec<Pass>);

impl LoopPasses {
    /// Records a pass through `step`, and returns the earlier passes through that step, the latest first.
    pub fn pass(&mut self, step: StepId, machine: &Machine, solver: &Solver, run_state: &mut RunState) -> Vec<Pass> {
        self.0.truncate(run_state.loop_passes);
        let earlier = self.0.iter().rev().filter(|pass| pass.step == step).copied().collect();
        self.0.push(Pass { step, changes: machine.changes(), conditions: solver.conditions().count() });
        run_state.loop_passes = self.0.len();
        earlier
    }

    /// Called after `widen` has replaced the values that change in a loop by unknown ones. It moves the recorded start
    /// of the current pass to after those replacements, so that they are not mistaken for changes made by the loop.
    pub fn note_widening(&mut self, machine: &Machine) {
        if let Some(pass) = self.0.last_mut() {
            pass.changes = machine.changes();
        }
    }
}

/// Replaces each value that has changed since the previous pass of a loop by a term for any value of its type.
/// `changes` is the interpreter's count of changes at that pass. Slots that cannot affect where the run goes are left
/// alone.
pub(super) fn widen(relevance: &Relevance, machine: &mut Machine, changes: usize, run_state: &mut RunState) {
    for (slot, before) in machine.earlier_values(changes) {
        if relevance.parts_of(slot).next().is_some() {
            let widened = covering(&before, &machine.slots()[slot.0 as usize], run_state);
            machine.set(slot, widened);
        }
    }
}

/// A value general enough to stand for both `before` and `now`. For example, `{a: 1, n: 1}` and `{a: 1, n: 2}` give an
/// object with `a: 1` and any number for `n`.
fn covering(before: &Value, now: &Value, run_state: &mut RunState) -> Value {
    match (before, now) {
        _ if before == now => now.clone(),
        (Value::Object(old), Value::Object(new))
            if old.len() == new.len() && old.keys().all(|key| new.contains_key(key)) =>
        {
            Value::object(new.iter().map(|(key, value)| (key, covering(&old[key], value, run_state))))
        }
        _ => match (before.as_application(), now.as_application()) {
            (Some((old_op, [old_object, old_value])), Some((op @ Op::With(_), [object, value]))) if old_op == op => {
                let object = covering(old_object, object, run_state);
                apply(op, &[object, covering(old_value, value, run_state)])
            }
            _ => {
                run_state.new_terms += 1;
                SearchSpace::computed_term(before.kinds() | now.kinds(), run_state.new_terms)
            }
        },
    }
}
