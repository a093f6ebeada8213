//! Requirements, the rules that are read from them, and whether those hold.

mod digest;
mod find;
pub mod rule;
pub mod rules_file;
pub mod vocabulary;

pub use find::{Found, Kind, Requirement, Table, Term, find};
