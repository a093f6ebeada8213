//! How the code around a JavaScript expression uses its result: as a value, as a condition, or as JSON.

/// How the result of an expression is used, which decides how the expression is lowered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Want {
    /// Other code in the script goes on to use the result, so its exact JavaScript value is needed.
    Value,
    /// The result is used only as a condition, as in `if (x)`, so it is lowered to a boolean.
    Truth,
    /// The result is what the script returns to the workflow, and is converted to JSON.
    Json,
}

impl Want {
    /// How an object's fields or a list's items are used, given how the whole is used. The parts of a JSON result
    /// become JSON too; in any other case their full values are needed.
    pub fn of_parts(self) -> Self {
        if self == Self::Json { self } else { Self::Value }
    }
}
