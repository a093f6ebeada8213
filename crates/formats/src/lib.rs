//! One folder for each outside system: its reader, its importer, its exporter.

pub mod bpmn;
mod csv;
pub mod dmn;
mod exchange;
pub mod javascript;
pub mod native;
mod recognise;
pub mod stepfunctions;
mod table;
pub mod tale;
pub mod workflowgen;
pub mod xml;

pub use exchange::{Exported, Imported, Subject, Tool};
pub use recognise::{Format, Parsed, Siblings, read};
