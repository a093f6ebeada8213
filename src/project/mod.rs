//! The operations that users call, and all their file I/O. Each gives a plain result for a front to show.

mod check;
mod combine;
mod documents;
mod error;
mod files;
mod generate;
mod open;
mod parallel;
mod paths;
mod review;
mod rules;
mod run;

pub use check::Checked;
pub use combine::{Combined, RowResult, Session};
pub use documents::find_requirements;
pub use error::Error;
pub use files::{read_bytes, read_text, write_file};
pub use generate::{GenerateOptions, Generated, UnmetGoal};
pub use open::Project;
pub use parallel::STACK_BYTES;
pub use paths::{PathOptions, PathReport, PathState, Paths};
pub use review::{Accepted, Choice, Decided, Reviewable};
pub use rules::{Read, ReadOptions, load_prompts};
pub use run::{CaseReport, FailureReport, Results, RunOptions, Tally, TraceStep};
