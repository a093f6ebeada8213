//! VBScript expressions, as WorkflowGen writes its conditions: with data between angle brackets.

mod functions;
mod operators;
mod parse;
#[cfg(test)]
mod tests;
mod tokens;

pub use operators::Typed;
pub use parse::condition;
pub use tokens::date;
