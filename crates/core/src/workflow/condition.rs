//! A condition of a branch, a rule or a constraint, with the text and the line that it came from.

use crate::expr::{Expr, Text};
use crate::source::Line;

#[derive(Clone, Debug)]
pub struct Condition {
    pub expr: Expr,
    /// The condition as the user wrote it. It is `None` for a test that the format adds, such as a test of a mock's
    /// status, and such a test gives no boundaries and no mutants.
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
