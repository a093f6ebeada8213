//! Requirements, the rules that are read from them, and whether those hold.

pub(crate) mod digest;
pub(crate) mod fidelity;
mod find;
pub(crate) mod grammar;
pub mod prove;
pub mod rule;
pub mod rules_file;
pub mod vocabulary;
pub(crate) mod wording;

pub use find::{Found, Kind, Requirement, Table, Term, find};
