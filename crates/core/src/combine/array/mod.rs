//! Rows over numbered parameters and levels. Nothing here knows of workflows or values.
//!
//! An n-wise array starts from the smallest of a few finite-field constructions (`algebra`) and a
//! greedy one (`grow`), then loses rows one at a time to a tabu search (`shrink`).

mod algebra;
mod audit;
mod cartesian;
mod finite_field;
mod formula;
mod grow;
mod nwise;
mod random;
mod shrink;
mod space;
mod tally;
#[cfg(test)]
mod tests;
mod tuples;

pub(super) use audit::{audit, count_covered};
pub(super) use cartesian::cartesian;
pub(super) use formula::Formula;
pub(super) use nwise::{NWise, nwise};
pub(super) use random::{Random, random};
pub(super) use space::{FREE, Level, MAX_ROWS, Pin, Refusal, Refuter, Row, Space};
pub(super) use tuples::MAX_TUPLES;
