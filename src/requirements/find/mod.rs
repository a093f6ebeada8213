//! From the blocks of documents to their requirements, each with what it leans on.

mod collect;
mod model;

pub use collect::find;
pub use model::{Found, Kind, Requirement, Table, Term};
