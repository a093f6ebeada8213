//! The faults of a workflow that can be proved: each by exact reasoning, or by a run that shows it.

mod crashes;
mod dead;
mod example;
mod faults;
mod tables;

pub use faults::faults;
