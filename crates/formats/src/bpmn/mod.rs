//! BPMN 2.0, as Camunda 8, Camunda 7, Operaton and Flowable save it, and as plain diagrams.
//!
//! The file is read into a `model`. Since it declares no data, `infer` works out what each variable
//! looks like and which element supplies it. `lower` then builds the workflow.

mod camunda;
mod infer;
pub mod juel;
mod library;
mod lower;
mod model;
mod read;
#[cfg(test)]
mod tests;

pub use camunda::export;
pub use lower::read;
