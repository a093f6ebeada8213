//! Tells a proof that no value exists from a failure to find one.

/// Why no value was picked.
#[derive(Clone, Copy)]
pub(super) enum NoValue {
    /// Exact reasoning shows that no value exists.
    Impossible,
    /// No value was found, though one may exist.
    NotFound,
}
