//! Reads a DMN file as a workflow of its own, or provides its decisions to the business rule tasks of a BPMN process.

mod boxed;
mod decisions;
mod elements;
mod model;
mod read;
mod table;
#[cfg(test)]
mod tests;
mod types;

pub use decisions::Signature;
pub use model::DmnModel;
pub use read::read;
