//! The two reasons why the solver may return no value: it has proved that none exists, or it has only failed to find
//! one.

/// Why no value was picked.
#[derive(Clone, Copy)]
pub(super) enum NoValue {
    /// Exact reasoning shows that no value exists.
    Impossible,
    /// No value was found, though one may exist.
    NotFound,
}
