//! Cases as a sheet: one row for each, with a column for each input field, expected key and mock.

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
