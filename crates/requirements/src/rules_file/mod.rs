//! The rules file, such as `expense.rules.yaml`, which stores the rules made from each requirement so that people can
//! correct and commit them.

mod entry;
mod file;

pub use entry::{Author, Entry, Reading};
pub use file::{Reworded, RulesFile};
