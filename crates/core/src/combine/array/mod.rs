//! Generates rows over numbered parameters and levels. Nothing here knows of workflows or values.
//!
//! A *level* is the number of a choice, and a *tuple* is a combination of levels of n parameters. An n-wise array
//! starts from the smallest of a few finite-field constructions (`algebra`) and a greedy one (`grow`), then loses rows
//! one at a time to a tabu search (`shrink`).

mod algebra;
mod audit;
mod cartesian;
mod counted_array;
mod finite_field;
mod formula;
mod grow;
mod nwise;
mod random;
mod row;
mod shrink;
mod space;
#[cfg(test)]
mod tests;
mod tuple_index;

pub(super) use audit::{audit, count_covered};
pub(super) use cartesian::cartesian;
pub(super) use formula::Formula;
pub(super) use nwise::{NWise, nwise};
pub(super) use random::{Random, random};
pub(super) use row::{FREE, Level, MAX_ROWS, Pin, Row};
pub(super) use space::{Refusal, Refuter, RowSpace};
pub(super) use tuple_index::MAX_TUPLES;
