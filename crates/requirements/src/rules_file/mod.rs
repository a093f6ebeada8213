//! `expense.rules.yaml`: what each requirement was read as, for people to correct and commit.

mod entry;
mod file;

pub use entry::{Author, Entry, Reading};
pub use file::{Reworded, RulesFile};
