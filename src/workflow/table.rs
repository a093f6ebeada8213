//! Decision tables and lists of checks. Their rules are goals, and do not multiply paths.

use super::{Condition, NodeId};
use crate::expr::{Expr, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TableId(pub usize);

#[derive(Clone, Debug)]
pub struct Table {
    pub node: NodeId,
    pub name: Text,
    pub policy: Policy,
    /// Only those that are switched on.
    pub rules: Vec<Rule>,
    /// The result of `First` and `Unique` when no rule matches.
    pub otherwise: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    /// The result of the first rule that matches.
    First,
    /// The result of the one rule that matches. The step fails if two do.
    Unique,
    /// The list of the results of all that match.
    All,
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub id: Text,
    pub when: Condition,
    pub then: Expr,
}

impl Table {
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        self.rules.iter().flat_map(|rule| [&rule.when.expr, &rule.then]).chain([&self.otherwise])
    }
}
