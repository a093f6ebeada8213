//! A goal is something that a suite of cases should make happen.

use crate::engine::Run;
use crate::workflow::{OutcomeId, TableId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Goal {
    Outcome(OutcomeId),
    /// The goal that the given table's rule with this index fires.
    Rule(TableId, usize),
    /// The goal that the condition of the probe with this index is true in some run.
    Probe(usize),
}

impl Goal {
    /// The goals that a concrete run meets, some of them more than once.
    pub fn met_by(run: &Run) -> impl Iterator<Item = Goal> {
        let rules =
            run.tables.iter().flat_map(|fired| fired.matches.iter().map(|(rule, _)| Self::Rule(fired.table, *rule)));
        let probes = run.probes.iter().map(|(probe, _)| Self::Probe(*probe));
        run.outcomes.iter().copied().map(Self::Outcome).chain(rules).chain(probes)
    }
}
