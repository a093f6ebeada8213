//! JavaScript, the language of Tale and of some WorkflowGen conditions.
//!
//! What everyday code does to everyday data is lowered, so that the solver can read it. Other code, and
//! data that needs one of the language's odd conversions, runs in an embedded engine.

mod builtins;
mod calls;
mod closure;
mod lower;
mod operators;
mod sandbox;
mod script;
mod shapes;
mod statements;
#[cfg(test)]
mod tests;
mod usage;

pub use script::{Scope, Script, SyntaxError};
pub use shapes::{Shape, Shapes};
