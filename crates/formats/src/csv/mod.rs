//! Imports and exports cases as a CSV sheet, with a row for each case, and a column for each input field, expected key
//! and mock.

mod cell;
mod column;
mod export;
mod import;
mod locale;
mod sheet;
#[cfg(test)]
mod tests;

pub use export::export;
pub use import::import;
