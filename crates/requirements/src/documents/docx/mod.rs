//! Word documents, read with docx-rs as Word shows them with every tracked change accepted.

mod archive;
mod body;
mod guard;
mod numbering;
mod private;
mod styles;
#[cfg(test)]
mod tests;

pub use archive::{format_of_archive, read};
