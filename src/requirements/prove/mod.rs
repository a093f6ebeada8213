//! Whether rules hold on a workflow.
//!
//! A [`Rulebook`] follows a run event by event, and keeps a small record of what its rules ask about. Judging that
//! record gives a value: a boolean for a concrete run, and a condition for the solver for a run on terms.

mod aim;
mod blame;
mod book;
mod compass;
mod exception;
mod judge;
mod lookup;
mod meaning;
mod proof;
mod prover;
mod record;
mod rule_search;
mod sentence;
mod silence;
mod stage;
#[cfg(test)]
mod tests;
mod ways;

pub use aim::{Example, Side};
pub use book::Rulebook;
pub use judge::Finished;
pub use proof::{Conflict, Proof, Proved, RuleText, State};
pub use prover::{Evidence, prove};
pub use silence::Unspoken;
pub use stage::Scenario;
