//! Tale automations, with the tests that they hold.

mod document;
mod export;
mod guess;
mod import;
mod lower;
mod stand_in;
mod template;
mod translate;
mod written;

pub use export::export;
pub use import::tests_in;
pub use lower::read;
