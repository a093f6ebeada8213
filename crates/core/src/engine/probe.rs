//! Probes: conditions that the machine evaluates during a run and records, without changing the run.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::expr::{Expr, Value};
use crate::workflow::{RuleIndex, StepId};

/// A condition that is evaluated each time a token is about to run `step`.
#[derive(Clone, Debug)]
pub struct Probe {
    pub step: StepId,
    pub when: Expr,
}

#[derive(Debug, Default)]
pub struct Probes {
    pub list: Vec<Probe>,
    by_step: FxHashMap<StepId, (Vec<usize>, OnceLock<RuleIndex>)>,
}

impl Probes {
    /// Adds a probe, and gives its index.
    pub fn add(&mut self, probe: Probe) -> usize {
        let (indexes, rule_index) = self.by_step.entry(probe.step).or_default();
        indexes.push(self.list.len());
        rule_index.take();
        self.list.push(probe);
        self.list.len() - 1
    }

    /// The indexes of the probes at `step` that are worth evaluating. A quick lookup on the values in `slots` leaves
    /// out probes whose conditions are certainly false.
    pub(super) fn at(&self, step: StepId, slots: &[Value]) -> impl Iterator<Item = usize> {
        self.indexed_probes(step)
            .into_iter()
            .flat_map(|(indexes, rule_index)| rule_index.candidates(slots).map(|at| indexes[at]))
    }

    /// The indexes of the probes at `step` whose conditions might be true while `condition` is true. For `x > 10`, a
    /// probe for `x = 5` is left out.
    pub fn compatible_with(&self, step: StepId, condition: &Expr) -> impl Iterator<Item = usize> {
        self.indexed_probes(step)
            .into_iter()
            .flat_map(|(indexes, rule_index)| rule_index.compatible_with(condition).map(|at| indexes[at]))
    }

    fn indexed_probes(&self, step: StepId) -> Option<(&[usize], &RuleIndex)> {
        let (indexes, rule_index) = self.by_step.get(&step)?;
        let conditions = || indexes.iter().map(|index| &self.list[*index].when).collect::<Vec<_>>();
        Some((indexes, rule_index.get_or_init(|| RuleIndex::of(&conditions()))))
    }
}
