//! DMN: a file as a workflow of its own, and its decisions for a business rule task to use.

mod boxed;
mod decisions;
mod model;
mod read;
mod table;
#[cfg(test)]
mod tests;
mod types;

pub use decisions::Signature;
pub use model::DmnModel;
pub use read::read;
