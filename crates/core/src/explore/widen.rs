//! Bringing an approximate search round a loop to an end: what changes from pass to pass becomes anything of its type.

use super::choices::Progress;
use super::relevance::Relevance;
use super::{SearchSpace, Solver};
use crate::engine::Machine;
use crate::expr::{Op, Value, apply};
use crate::workflow::StepId;

/// A moment at which the run in progress came to the start of a loop.
#[derive(Clone, Copy)]
pub(super) struct Pass {
    step: StepId,
    /// How many changes the machine had made, and how many conditions the solver had.
    pub changes: usize,
    pub conditions: usize,
}

#[derive(Default)]
pub(super) struct Loops(Vec<Pass>);

impl Loops {
    /// Notes a pass, and gives those before it through the same step, the latest first.
    pub fn pass(&mut self, step: StepId, machine: &Machine, solver: &Solver, progress: &mut Progress) -> Vec<Pass> {
        self.0.truncate(progress.loop_passes);
        let earlier = self.0.iter().rev().filter(|pass| pass.step == step).copied().collect();
        self.0.push(Pass { step, changes: machine.changes(), conditions: solver.conditions().count() });
        progress.loop_passes = self.0.len();
        earlier
    }

    /// The next pass is compared with the values that this one has been given.
    pub fn note_widening(&mut self, machine: &Machine) {
        self.0.last_mut().into_iter().for_each(|pass| pass.changes = machine.changes());
    }
}

/// Widens each slot that matters and that has changed since the machine had made so many changes.
pub(super) fn widen(relevance: &Relevance, machine: &mut Machine, changes: usize, progress: &mut Progress) {
    for (slot, before) in machine.earlier_values(changes) {
        if relevance.parts_of(slot).next().is_some() {
            let widened = covering(&before, &machine.slots()[slot.0 as usize], progress);
            machine.set(slot, widened);
        }
    }
}

/// A value that can be either of the two, and that keeps what they have in common.
fn covering(before: &Value, now: &Value, progress: &mut Progress) -> Value {
    match (before, now) {
        _ if before == now => now.clone(),
        (Value::Object(old), Value::Object(new))
            if old.len() == new.len() && old.keys().all(|key| new.contains_key(key)) =>
        {
            Value::object(new.iter().map(|(key, value)| (key, covering(&old[key], value, progress))))
        }
        _ => match (before.as_application(), now.as_application()) {
            (Some((old_op, [old_object, old_value])), Some((op @ Op::With(_), [object, value]))) if old_op == op => {
                let object = covering(old_object, object, progress);
                apply(op, &[object, covering(old_value, value, progress)])
            }
            _ => {
                progress.new_terms += 1;
                SearchSpace::computed_term(before.kinds() | now.kinds(), progress.new_terms)
            }
        },
    }
}
