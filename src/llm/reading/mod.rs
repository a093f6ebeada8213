//! From requirements to rules: by a model if one is named, and by the built-in grammar.

mod context;
mod overrides;
mod read;
mod small;
mod strong;

pub use read::{Reader, Summary};
