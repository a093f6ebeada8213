//! Mutants: the workflow with one of the mistakes that people make, and whether a suite notices.

mod conditions;
mod distinguish;
mod extra_expectations;
mod infection;
mod mutant;
mod score;
mod wiring;

pub use mutant::{Mutant, mutants};
pub use score::{KillingCase, MutantOutcome, MutantRunner, PassingCases, examine};
