//! Requirements, the rules that are read from them, and whether those hold.

mod find;

pub use find::{Found, Kind, Requirement, Table, Term, find};
