//! Identifies the solver's variables.

/// The index of a variable in the solver's list of variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Var(pub usize);
