//! Generates rows in which each parameter has one of its choices. Both are only numbers here: nothing knows of
//! workflows or values. A *level* is the index of a choice, and a *tuple* is a combination of levels for n parameters.
//! To cover every tuple, a few algebraic constructions (`algebra`) and a greedy one (`grow`) are tried. A local search
//! (`shrink`) then removes rows from the smallest result, one at a time.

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
