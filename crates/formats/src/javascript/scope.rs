//! What a script can read from the workflow around it.

use everypath_core::expr::{Expr, Text};

/// The names that a script can read.
#[derive(Clone, Debug)]
pub struct Scope {
    /// The variables that a script can read, each with the expression for its value. That expression reads a slot, or
    /// builds an object from slots.
    pub names: Vec<(Text, Expr)>,
    /// The date and time that `Date.now()` reads.
    pub clock: Expr,
}
