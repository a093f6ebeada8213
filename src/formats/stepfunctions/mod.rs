//! AWS Step Functions: state machines in the Amazon States Language, and the files of AWS's test tools.

mod definition;
mod integrations;
mod lower;
mod template;

pub use definition::{Definition, is_definition, parse};
