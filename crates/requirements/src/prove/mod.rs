//! Whether rules hold on a workflow.
//!
//! A [`CompiledRules`] follows a run event by event, and keeps a small record of what its rules ask about. Judging that
//! record gives a value: a boolean for a concrete run, and a condition for the solver for a run on terms.

mod aim;
mod blame;
mod compiled_rules;
mod exception;
mod judge;
mod lookup;
mod meaning;
mod preferred_branches;
mod proof;
mod prover;
mod reachability;
mod record;
mod rule_search;
mod scenario;
mod sentence;
#[cfg(test)]
mod tests;
mod unspecified;

pub use aim::{Example, Side};
pub use compiled_rules::CompiledRules;
pub use judge::FinishedRun;
pub use proof::{Conflict, Proof, Proved, RuleText, State};
pub use prover::{Evidence, prove};
pub use scenario::Scenario;
pub use unspecified::Unspoken;
