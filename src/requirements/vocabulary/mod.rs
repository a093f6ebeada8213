//! What a reader may know of a workflow: its names and types, and never its conditions, numbers, examples or wiring.

mod flow;
mod gather;
mod names;
mod shape;

pub use names::{Field, FieldKind, Home, Step, StepKind, Vocabulary};
