//! Users' files as text, places in them, and the problems found there.

mod problem;

pub use problem::{Line, Problem, Severity};
