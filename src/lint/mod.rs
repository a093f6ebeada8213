//! The faults of a workflow that can be proved: each by exact reasoning, or by a run that shows it.

mod breakdowns;
mod dead;
mod example;
mod faults;
mod tables;
#[cfg(test)]
mod tests;

pub use faults::faults;
