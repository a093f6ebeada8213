//! What a reader may know of a workflow: its names and types, and never its conditions, numbers, examples or wiring.

mod flow;
mod gather;
mod names;
mod shape;

pub use names::{Field, FieldKind, Home, Step, StepKind, Vocabulary};

/// The vocabulary that the readers' tests share.
#[cfg(test)]
pub(crate) fn lettings() -> Vocabulary {
    let text = include_str!("../../../fixtures/reading/lettings.yaml");
    Vocabulary::of(&crate::formats::read("lettings.yaml", text, &[]).unwrap())
}
