//! Finds the requirements in the blocks of documents, each with the tables and passages that it depends on.
//!
//! `outline` nests the blocks, `scan` lists whatever could be a requirement, `select` decides with the whole document
//! in view, and `naming` gives the ids.

mod background;
mod collect;
mod field_kind;
mod glossary;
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
mod trailing_ids;
mod wording;

pub use collect::find;
pub use requirement::{DefinedTerm, FoundRequirements, Kind, ReferencedTable, Requirement};
