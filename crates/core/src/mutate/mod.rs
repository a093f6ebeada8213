//! Mutants: the workflow with one of the mistakes that people make, and whether a suite notices.

mod conditions;
mod distinguish;
mod extra_expectations;
mod infection;
mod killing_case;
mod listing;
mod mutant;
mod score;
mod wiring;

pub use killing_case::KillingCase;
pub use listing::mutants;
pub use mutant::Mutant;
pub use score::{MutantOutcome, MutantRunner, PassingCases, examine};
