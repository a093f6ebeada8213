//! From the blocks of documents to their requirements, each with what it leans on.
//!
//! `outline` nests the blocks, `scan` lists whatever could be a requirement, `select` decides with the whole
//! document in view, and `naming` gives the ids.

mod background;
mod collect;
mod field;
mod glossary;
mod grids;
mod ids;
mod naming;
mod outline;
mod referenced_tables;
mod requirement;
mod scan;
mod section;
mod select;
#[cfg(test)]
mod tests;
mod wording;

pub use collect::find;
pub use requirement::{DefinedTerm, FoundRequirements, Kind, ReferencedTable, Requirement};
