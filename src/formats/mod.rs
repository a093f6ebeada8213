//! One folder for each outside system: its reader, its importer, its exporter.

pub mod dmn;
pub mod native;
mod recognise;
pub mod stepfunctions;
mod table;
pub mod xml;

pub use recognise::{Format, Parsed, Siblings, read};
