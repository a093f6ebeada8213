//! FEEL, the language of DMN, Camunda 8 and native workflows.
//!
//! Text is parsed into a syntax tree and lowered to an [`Expr`](super::Expr), whose free names are left for
//! the format to resolve. What the solver can reason about lowers to core operations, and the rest to calls.

mod cursor;
mod error;
mod functions;
mod lower;
mod parse;
mod scope;
mod syntax;
#[cfg(test)]
mod tests;

pub use error::Error;
pub use functions::extreme;
pub use lower::{expression, unary_tests};
pub use scope::Scope;
