//! A condition of a branch, a rule or a constraint, with the text and the line that it came from.

use crate::expr::{Expr, Text};
use crate::source::Line;

#[derive(Clone, Debug)]
pub struct Condition {
    pub expr: Expr,
    /// The condition as the user wrote it. It is `None` for a check that the format adds, such as whether a mock's
    /// status is `failed`. No boundary goals or mutants are made for such a check.
    pub text: Option<Text>,
    pub line: Line,
}

impl Condition {
    pub fn written(expr: Expr, text: impl Into<Text>, line: Line) -> Self {
        Self { expr, text: Some(text.into()), line }
    }

    pub fn internal(expr: Expr) -> Self {
        Self { expr, text: None, line: 0 }
    }
}
