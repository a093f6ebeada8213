//! WorkflowGen processes in XPDL, and the test files of its command line.

mod condition;
mod export;
mod form;
mod import;
mod lower;
mod process;
mod test_file;
mod usual_transition;
mod vbscript;

pub use export::export;
pub use import::import;
pub use lower::read;
