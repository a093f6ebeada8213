//! What a reader may know of a workflow: its names and types, and never its conditions, numbers, examples or wiring.

mod flow;
mod gather;
mod names;
mod shape;

pub use names::{FieldKind, FieldSource, NamedField, NamedNode, NodeKind, Vocabulary};

/// The vocabulary that the readers' tests share.
#[cfg(test)]
pub fn lettings() -> Vocabulary {
    let text = include_str!("../../fixtures/lettings.yaml");
    Vocabulary::of(&everypath_formats::read("lettings.yaml", text, &[]).unwrap())
}
