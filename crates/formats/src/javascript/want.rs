//! What the surrounding code wants of an expression: its value, its truth, or its JSON.

/// How the result of an expression is used, which decides how the expression is lowered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Want {
    /// More code in the script reads the result.
    Value,
    /// The result is only tested, so it lowers to a boolean.
    Truth,
    /// The result leaves the script as JSON.
    Json,
}

impl Want {
    /// How the fields or items of a value are used, when the whole value is used in this way.
    pub fn of_parts(self) -> Self {
        if self == Self::Json { self } else { Self::Value }
    }
}
