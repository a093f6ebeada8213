//! The part of JSON Schema that we model: its limits, reading it, and checking a value against it.

mod check;
mod flaw;
mod limits;
mod read;
#[cfg(test)]
mod tests;
mod write;

pub use flaw::Flaw;
pub use limits::{Bound, Field, Schema};
