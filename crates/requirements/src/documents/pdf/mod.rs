//! PDF, whose structure is rebuilt from where its text stands on the page.

mod columns;
mod extract;
mod furniture;
mod grid;
mod hyphens;
mod layout;
mod line;
mod rows;

pub use layout::read;
