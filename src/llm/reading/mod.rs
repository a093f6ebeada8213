//! From requirements to rules: by a model if one is named, and by the built-in grammar.

mod context;
mod overrides;
mod read;
mod small;
mod strong;

pub(super) use context::{shown_field, shown_vocabulary};
pub use read::{Reader, Summary};
