//! The goals of a workflow, and which of them a suite meets.

mod boundaries;
mod goals;
mod grain;
mod kind;
mod measure;
mod rivals;
pub(crate) mod wording;
mod written;

pub use goals::{Goals, Listed};
pub(crate) use grain::{Grain, Samples};
pub use kind::GoalKind;
pub use measure::{Coverage, Gap, GapState, Tally, measure};
pub(crate) use rivals::effect_from;
pub(crate) use written::{Part, Shape, Spot, Written};
