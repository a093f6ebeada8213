//! The goals of a workflow, and which of them a suite meets.

mod boundaries;
mod goals;
mod kind;
mod measure;
mod precedence;
mod value_spacing;
pub(crate) mod wording;
mod written_expr;

pub use goals::{Goals, ListedGoal};
pub use kind::GoalKind;
pub use measure::{Coverage, Gap, GapState, GoalTally, measure};
pub use precedence::effect_from;
pub use value_spacing::{Samples, ValueSpacing};
pub use written_expr::{ExprPart, ExprPlace, LogicalForm, WrittenExpr};
