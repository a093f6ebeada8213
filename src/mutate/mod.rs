//! Mutants: the workflow with one of the mistakes that people make, and whether a suite notices.

mod apart;
mod conditions;
mod infection;
mod mutant;
mod score;
mod telling;
mod wiring;

pub use mutant::{Mutant, mutants};
pub use score::{Fate, Killer, Lab, Passing, examine};
