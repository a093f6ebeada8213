//! What a reader may know of a workflow: its names and types, and never its conditions, numbers, examples or wiring.

mod names;

pub use names::{Field, FieldKind, Home, Step, StepKind, Vocabulary};
