//! Parses and lowers the VBScript in which WorkflowGen conditions are written. They name data fields in angle brackets,
//! as in `<AMOUNT> > 100`.

mod functions;
mod operators;
mod parse;
#[cfg(test)]
mod tests;
mod tokens;

pub use operators::Typed;
pub use parse::condition;
pub use tokens::date;
