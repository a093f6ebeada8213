//! The goals of a workflow, and which of them a suite meets.

mod goals;
mod kind;
mod measure;

pub use goals::{Goals, Listed};
pub use kind::GoalKind;
pub use measure::{Coverage, Gap, GapState, Tally, measure};
