//! One folder for each outside system: its reader, its importer, its exporter.

mod recognise;
pub mod stepfunctions;
pub mod xml;

pub use recognise::{Format, Parsed, Siblings, read};
