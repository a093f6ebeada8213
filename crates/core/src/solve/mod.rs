//! Conditions in; a witness, a proof that none exists, or unknown out.
//!
//! Each place in the input or in a reply is a variable with a tag, a number and a text. Conditions
//! are lowered to formulas over those, and only the group of variables that a new condition touches
//! is solved again. What cannot be lowered exactly becomes a free variable, so a proof is always
//! sound, and a witness that leans on one is confirmed by trying values.
//!
//! The data is taken to be of ordinary length, so that its sums and products fit the engine's 28
//! digits. A quotient need not fit, and `ties` follows how the engine rounds it.

mod amount;
mod arithmetic;
mod calculation;
mod calendar;
mod candidates;
mod domain;
mod formula;
mod independent;
mod leaf;
mod lifelike_values;
mod linear;
mod lower;
mod numbers;
mod obstacle;
mod products;
mod relations;
mod rounding;
mod solution;
mod solver;
mod split;
#[cfg(test)]
mod tests;
mod texts;
mod ties;
mod trial;
mod variables;

pub use obstacle::Obstacle;
pub use solver::{Feasibility, Mark, Solver};
