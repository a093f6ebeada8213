//! What a script can read from the workflow around it.

use everypath_core::expr::{Expr, Text};

/// The names that a script can read.
#[derive(Clone, Debug)]
pub struct Scope {
    /// The variables and their values. Each value is a slot or an object of slots.
    pub names: Vec<(Text, Expr)>,
    /// The date and time that `Date.now()` reads.
    pub clock: Expr,
}
