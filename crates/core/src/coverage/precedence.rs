//! In a decision, or a table that uses its first matching rule, the first true condition wins. A test of one condition
//! therefore has to take the others into account, and this file finds those that matter.

use super::{ExprPart, ExprPlace, WrittenExpr};
use crate::expr::{Expr, Value};
use crate::workflow::{Action, Condition, Policy, StepId, Table, Workflow};

const FEW_ARMS: usize = 5;

impl<'w> WrittenExpr<'w> {
    /// The conditions that come before this one in its decision or first-match table, and so must all be false for this
    /// one to be chosen. `given` is what the caller already assumes about the data; table rules that it rules out
    /// anyway are omitted.
    pub fn earlier_conditions(&self, workflow: &'w Workflow, given: &Expr) -> Vec<&'w Expr> {
        match (self.place, &workflow[self.step].action) {
            (ExprPlace::Arm(arm), Action::Branch(arms)) => arms[..arm].iter().map(|arm| &arm.when.expr).collect(),
            (ExprPlace::Rule(table, rule), _) if workflow[table].policy == Policy::First => {
                let earlier = workflow[table].rule_index().compatible_with(given).take_while(|other| *other < rule);
                earlier.map(|other| &workflow[table].rules[other].when.expr).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The later conditions of the same decision or table that lead to a different result, and lose to this one when
    /// both are true, as `x > 10` loses to an earlier `x > 100`. Each comes with its index among the arms or rules. For
    /// a table, or a decision with more than `FEW_ARMS` arms, at most one is returned.
    pub fn overruled_conditions(&self, workflow: &'w Workflow) -> Vec<(usize, &'w Condition)> {
        let excludes = |other: &Condition| {
            other.expr != *self.expr
                && ExprPart::of(&other.expr).bare_condition().is_member_test(&self.whole().bare_condition())
        };
        match (self.place, &workflow[self.step].action) {
            (ExprPlace::Arm(arm), Action::Branch(arms)) => {
                let own = behaviour_from(workflow, Some(arms[arm].next));
                let later =
                    arms.iter().enumerate().skip(arm + 1).take(if arms.len() <= FEW_ARMS { FEW_ARMS } else { 1 });
                let overruled = later.filter(|(_, other)| {
                    other.when.text.is_some()
                        && !excludes(&other.when)
                        && behaviour_from(workflow, Some(other.next)) != own
                });
                overruled.map(|(at, other)| (at, &other.when)).collect()
            }
            (ExprPlace::Rule(table, rule), _) if workflow[table].policy == Policy::First => {
                let Table { rules, .. } = &workflow[table];
                let overruled = workflow[table]
                    .rule_index()
                    .overlapping(rule)
                    .find(|other| *other > rule && rules[*other].then != rules[rule].then);
                overruled
                    .filter(|at| rules[*at].when.expr != true.into())
                    .map(|at| (at, &rules[at].when))
                    .into_iter()
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    /// The conditions of the later arms that lead to the same place as this arm. While one of them is true, the run
    /// goes there whether or not this arm's condition holds, so a test of this arm needs them to be false.
    pub fn masking_conditions(&self, workflow: &'w Workflow) -> Vec<&'w Expr> {
        let step = &workflow[self.step];
        let (ExprPlace::Arm(arm), Action::Branch(arms)) = (self.place, &step.action) else { return Vec::new() };
        let own = behaviour_from(workflow, Some(arms[arm].next));
        let alike = |next| behaviour_from(workflow, next) == own;
        arms[arm + 1..]
            .iter()
            .filter(|later| alike(Some(later.next)) && !alike(step.next))
            .map(|later| &later.when.expr)
            .collect()
    }
}

/// Summarises where a token goes from `start`, so that two branches can be compared. The summary names the first step
/// that does real work, past those that only record what happened, and the statuses with which nodes end on the way.
/// Branches with equal summaries behave the same.
pub fn behaviour_from(workflow: &Workflow, start: Option<StepId>) -> Value {
    let mut statuses = Vec::new();
    let mut steps = std::iter::successors(start, |step| workflow[*step].next).take(workflow.steps.len());
    let first_action = steps.find(|step| match &workflow[*step].action {
        Action::Pass | Action::Take(_) => false,
        Action::Leave { status, output } if !output.may_fail() => {
            statuses.push(*status);
            false
        }
        _ => true,
    });
    format!("{statuses:?} {first_action:?}").into()
}
