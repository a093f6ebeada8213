//! From requirements to rules: by a model if one is named, and by the built-in grammar.

mod exceptions;
mod interpretation;
mod large_model;
mod passage;
mod read;
mod small_model;

pub(super) use passage::{shown_field, shown_vocabulary};
pub(crate) use read::Reader;
pub use read::Summary;
