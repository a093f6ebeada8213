//! Mutation testing. A *mutant* is the workflow with one deliberate mistake, such as `>=` for `>`. A case *kills* a
//! mutant if it passes on the original and fails on the mutant, and a mutant is *equivalent* if no case could.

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
