//! The other conditions that have a say in whether a written one counts.

use super::{ExprPart, ExprPlace, WrittenExpr};
use crate::expr::{Expr, Value};
use crate::workflow::{Action, Condition, Policy, StepId, Table, Workflow};

const FEW_ARMS: usize = 5;

impl<'w> WrittenExpr<'w> {
    /// The conditions that must fail for this one to count, leaving out those that cannot hold together with `given`.
    pub fn goes_before(&self, workflow: &'w Workflow, given: &Expr) -> Vec<&'w Expr> {
        match (self.spot, &workflow[self.step].action) {
            (ExprPlace::Arm(arm), Action::Branch(arms)) => arms[..arm].iter().map(|arm| &arm.when.expr).collect(),
            (ExprPlace::Rule(table, rule), _) if workflow[table].policy == Policy::First => {
                let earlier = workflow[table].rule_index().compatible_with(given).take_while(|other| *other < rule);
                earlier.map(|other| &workflow[table].rules[other].when.expr).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The later conditions that this one takes precedence over where both hold, each with its index.
    /// Of a table or a long decision, only the nearest.
    pub fn overrules(&self, workflow: &'w Workflow) -> Vec<(usize, &'w Condition)> {
        let excludes = |other: &Condition| {
            other.expr != *self.expr && ExprPart::of(&other.expr).core().is_member_test(&self.whole().core())
        };
        match (self.spot, &workflow[self.step].action) {
            (ExprPlace::Arm(arm), Action::Branch(arms)) => {
                let own = effect_from(workflow, Some(arms[arm].next));
                let later =
                    arms.iter().enumerate().skip(arm + 1).take(if arms.len() <= FEW_ARMS { FEW_ARMS } else { 1 });
                let rivals = later.filter(|(_, other)| {
                    other.when.text.is_some()
                        && !excludes(&other.when)
                        && effect_from(workflow, Some(other.next)) != own
                });
                rivals.map(|(at, other)| (at, &other.when)).collect()
            }
            (ExprPlace::Rule(table, rule), _) if workflow[table].policy == Policy::First => {
                let Table { rules, .. } = &workflow[table];
                let rival = workflow[table]
                    .rule_index()
                    .overlapping(rule)
                    .find(|other| *other > rule && rules[*other].then != rules[rule].then);
                rival
                    .filter(|at| rules[*at].when.expr != true.into())
                    .map(|at| (at, &rules[at].when))
                    .into_iter()
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    /// The later arms that lead where this one does, and so would hide whether it holds.
    pub fn hidden_by(&self, workflow: &'w Workflow) -> Vec<&'w Expr> {
        let step = &workflow[self.step];
        let (ExprPlace::Arm(arm), Action::Branch(arms)) = (self.spot, &step.action) else { return Vec::new() };
        let own = effect_from(workflow, Some(arms[arm].next));
        let alike = |next| effect_from(workflow, next) == own;
        arms[arm + 1..]
            .iter()
            .filter(|later| alike(Some(later.next)) && !alike(step.next))
            .map(|later| &later.when.expr)
            .collect()
    }
}

/// Equal for two steps from which a token does the same, apart from the outcomes that it records.
pub fn effect_from(workflow: &Workflow, start: Option<StepId>) -> Value {
    let mut statuses = Vec::new();
    let mut steps = std::iter::successors(start, |step| workflow[*step].next).take(workflow.steps.len());
    let first_effect = steps.find(|step| match &workflow[*step].action {
        Action::Pass | Action::Take(_) => false,
        Action::Leave { status, output } if !output.may_fail() => {
            statuses.push(*status);
            false
        }
        _ => true,
    });
    format!("{statuses:?} {first_effect:?}").into()
}
