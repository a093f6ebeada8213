//! Limits the size of the texts and lists that expressions build.

use super::Value;

/// The longest text, in bytes, that an expression may build. A run that builds a longer one fails.
pub(in crate::expr) const MAX_TEXT: usize = 16 << 20;

/// The longest list that an expression may build, and how many items its loops may go through. A run that exceeds
/// either fails.
pub const MAX_ITEMS: usize = 1_000_000;

/// An operation gives null if the text or list that it builds is more than this many times as long as `MAX_TEXT` or
/// `MAX_ITEMS`. A run fails as soon as those limits are passed, but the solver applies operations outside any run, and
/// this keeps it from using up the memory.
const OUTER_LIMIT: usize = 4;

/// Whether `value` is a text longer than `times * MAX_TEXT`, or a list longer than `times * MAX_ITEMS`.
pub(in crate::expr) fn is_oversized(value: &Value, times: usize) -> bool {
    match value {
        Value::Text(text) => text.len() > times * MAX_TEXT,
        Value::List(items) => items.len() > times * MAX_ITEMS,
        _ => false,
    }
}

/// The value itself, or null if it is far over the size limits.
pub(super) fn bounded(value: Value) -> Value {
    if is_oversized(&value, OUTER_LIMIT) { Value::Null } else { value }
}
