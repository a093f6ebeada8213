//! Decision tables: lists of rules, each with a condition and a result. Making each rule match is a goal, but which
//! rule matched is not part of a run's path, so a large table does not multiply the number of paths.

use std::sync::OnceLock;

use super::{Condition, NodeId, RuleIndex};
use crate::expr::{Expr, Text, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TableId(pub usize);

#[derive(Debug)]
pub struct Table {
    pub node: NodeId,
    pub name: Text,
    pub policy: Policy,
    /// The table's rules, in order. Rules that the workflow's file marks as disabled are left out.
    pub rules: Vec<TableRule>,
    /// The result when no rule matches. It is not used under `Policy::All`, where the result is then an empty list.
    pub otherwise: Expr,
    rule_index: OnceLock<RuleIndex>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    /// The table gives the result of the first rule that matches.
    First,
    /// The table gives the result of the one rule that matches. The step fails if two rules match.
    Unique,
    /// The table gives the result that all the matching rules share. The step fails if two of their results differ.
    Agreeing,
    /// The table gives a list with the result of every rule that matches.
    All,
}

#[derive(Clone, Debug)]
pub struct TableRule {
    pub id: Text,
    pub when: Condition,
    pub then: Expr,
}

/// Cloning does not copy the cached `RuleIndex`, which speeds up finding the rules that match. The clone builds its own
/// on first use.
impl Clone for Table {
    fn clone(&self) -> Self {
        Self::new(self.node, self.name.clone(), self.policy, self.rules.clone(), self.otherwise.clone())
    }
}

impl Table {
    pub fn new(node: NodeId, name: Text, policy: Policy, rules: Vec<TableRule>, otherwise: Expr) -> Self {
        Self { node, name, policy, rules, otherwise, rule_index: OnceLock::new() }
    }

    pub fn rule_index(&self) -> &RuleIndex {
        self.rule_index
            .get_or_init(|| RuleIndex::of(&self.rules.iter().map(|rule| &rule.when.expr).collect::<Vec<_>>()))
    }

    /// Replaces the rule at `index`, and returns the old rule.
    pub fn replace_rule(&mut self, index: usize, rule: TableRule) -> TableRule {
        if let Some(rule_index) = self.rule_index.get_mut() {
            rule_index.replace(index, &rule.when.expr);
        }
        std::mem::replace(&mut self.rules[index], rule)
    }

    /// The name of the error that is raised when several rules match at once in a table that forbids that.
    pub const OVERLAP: &str = "OverlappingRules";

    pub fn overlap_message(&self) -> String {
        match self.policy {
            Policy::Agreeing => format!("rules of the table `{}` match with different results", self.name),
            _ => format!("more than one rule of the unique table `{}` matches", self.name),
        }
    }

    /// Whether the table's result is null when no rule matches.
    pub fn lacks_a_default(&self) -> bool {
        let is_blank = |value: &Value| {
            *value == Value::Null
                || value.as_object().is_some_and(|fields| fields.values().all(|it| *it == Value::Null))
        };
        self.policy != Policy::All && matches!(&self.otherwise, Expr::Const(value) if is_blank(value))
    }

    pub fn forbids_overlap(&self) -> bool {
        matches!(self.policy, Policy::Unique | Policy::Agreeing)
    }

    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        self.rules.iter().flat_map(|rule| [&rule.when.expr, &rule.then]).chain([&self.otherwise])
    }
}
