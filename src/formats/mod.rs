//! One folder for each outside system: its reader, its importer, its exporter.

pub mod xml;
