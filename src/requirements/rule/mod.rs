//! The rule language: what a requirement demands of runs, small enough for a solver to prove and a person to correct.

mod english;
mod names;
mod parse;
mod print;
mod tokens;
mod tree;

pub use print::{length_of_time, spelled};
pub use tokens::SyntaxError;
pub use tree::{Comparison, Condition, Effect, FieldName, Operator, Rule, StepState, Term};
