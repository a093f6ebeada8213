//! WorkflowGen processes in XPDL, and the test files of its command line.

mod condition;
mod export;
mod form;
mod import;
mod lower;
mod process;
mod usual;
pub mod vbscript;
mod written;

pub use export::export;
pub use import::import;
pub use lower::read;
