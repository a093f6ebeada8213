//! Tale automations, with the tests that they hold.

mod document;
mod export;
mod guess;
mod import;
mod lower;
mod stand_in;
mod template;
mod test_format;
mod to_case;
mod to_test;

pub use export::export;
pub use import::tests_in;
pub use lower::read;
