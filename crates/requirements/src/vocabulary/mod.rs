//! What a reader of requirements may know of a workflow: its names and types, and never its conditions, numbers,
//! examples or wiring.

mod data_flow;
mod fingerprint;
mod gather;
mod inferred_type;
mod names;

pub use names::{FieldKind, FieldSource, NamedField, NamedNode, NodeKind, Vocabulary};

/// The vocabulary that the readers' tests share.
#[cfg(test)]
pub(crate) fn lettings() -> Vocabulary {
    let text = include_str!("../../fixtures/lettings.yaml");
    Vocabulary::of(&everypath_formats::read("lettings.yaml", text, &[]).unwrap())
}
