//! JavaScript, the language of Tale and of some WorkflowGen conditions.
//!
//! Common code is lowered to core expressions, so that the solver can read it. All other code, and any data that needs
//! one of JavaScript's unusual conversions, runs in an embedded engine.

mod builtins;
mod closure;
mod lower;
mod observations;
mod sandbox;
mod scope;
mod script;
#[cfg(test)]
mod tests;
mod types;
mod usage;
mod want;

pub use observations::{Observations, ObservedValue};
pub use scope::Scope;
pub use script::Script;
