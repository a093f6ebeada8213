//! Word documents, read from their XML as Word shows them with every tracked change accepted.

mod archive;
mod body;
mod numbering;
mod styles;
#[cfg(test)]
mod tests;
mod xml;

pub use archive::{format_of_archive, read};
