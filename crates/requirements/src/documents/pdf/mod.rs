//! Reads a PDF, and rebuilds its structure from where the text stands on each page.

mod columns;
mod extract;
mod grid;
mod headers_and_contents;
mod hyphens;
mod layout;
mod line;
mod rows;
#[cfg(test)]
mod tests;

pub use layout::read;
