//! When a mutant's step does something else than the original's. If no run gets there in such a
//! state, the two are equivalent.

use super::mutant::{Edit, Mutant};
use crate::coverage::{ExprPart, ExprPlace, WrittenExpr, effect_from};
use crate::expr::{Expr, Op};
use crate::workflow::{Action, Step, Workflow};

/// `None` if it cannot be said without going through a list.
pub(super) fn infection(workflow: &Workflow, mutant: &Mutant) -> Option<Expr> {
    let original = &workflow[mutant.step];
    let differ = |a: Expr, b: Expr| a.same(b).fails();
    match (&mutant.edit, &original.action) {
        (Edit::Rule(table, index, changed), _) => {
            let rule = &workflow[*table].rules[*index];
            let [before, after] =
                [rule, changed].map(|rule| outcome(&rule.when.expr).map(|when| when.is(crate::expr::Kinds::TRUE)));
            let (before, after) = (before?, after?);
            let either = Expr::any([rule.when.expr.clone(), changed.when.expr.clone()]);
            let written = WrittenExpr {
                step: mutant.step,
                spot: ExprPlace::Rule(*table, *index),
                node: mutant.node,
                line: mutant.line,
                expr: &rule.when.expr,
            };
            let earlier = written
                .goes_before(workflow, &either)
                .into_iter()
                .map(|condition| Some(ExprPart::of(condition).exact()?.fails()));
            let own = if rule.then == changed.then { differ(before, after) } else { before };
            // The first operand adds nothing, but lets the table's sieve place the probe.
            [ExprPart::of(&either).exact(), Some(own)]
                .into_iter()
                .chain(earlier)
                .collect::<Option<Vec<_>>>()
                .map(Expr::all)
        }
        (Edit::Step(changed), Action::Branch(_)) => {
            Some(differ(destination(workflow, original)?, destination(workflow, changed)?))
        }
        (Edit::Step(changed), _)
            if changed.next != original.next || matches!(original.action, Action::Enter { .. }) =>
        {
            Some(true.into())
        }
        (Edit::Step(changed), action) => {
            let (before, after) =
                action.exprs().into_iter().zip(changed.action.exprs()).find(|(before, after)| before != after)?;
            Some(differ(outcome(before)?, outcome(after)?))
        }
    }
}

const RAISES: &str = "(raises an error)";

/// The value of an expression, or [`RAISES`].
fn outcome(expr: &Expr) -> Option<Expr> {
    let plain = ExprPart::of(expr).exact()?;
    Some(if expr.may_fail() { Expr::when(raises(expr)?, RAISES.into(), plain) } else { plain })
}

/// A value that tells apart the things that a `Branch` step can lead to.
fn destination(workflow: &Workflow, step: &Step) -> Option<Expr> {
    let Action::Branch(arms) = &step.action else { return None };
    let mut operands = Vec::new();
    for arm in arms {
        if arm.when.expr.may_fail() {
            operands.extend([raises(&arm.when.expr)?, RAISES.into()]);
        }
        operands.extend([ExprPart::of(&arm.when.expr).exact()?, effect_from(workflow, Some(arm.next)).into()]);
    }
    Some(Expr::apply(Op::Select, operands.into_iter().chain([effect_from(workflow, step.next).into()])))
}

/// Whether evaluating the expression raises an error, in an expression that does not.
fn raises(expr: &Expr) -> Option<Expr> {
    raises_in(&ExprPart::of(expr))
}

fn raises_in(part: &ExprPart) -> Option<Expr> {
    if !part.expr.may_fail() {
        return Some(false.into());
    }
    let inner = part.children().map(|child| raises_in(&child));
    match part.expr {
        Expr::Fail(_) => Some(true.into()),
        Expr::Loop(_) => None,
        _ if part.expr.has_fallback() => None,
        Expr::If(_) => {
            let [condition, then, otherwise] = <[Expr; 3]>::try_from(inner.collect::<Option<Vec<_>>>()?).ok()?;
            Some(Expr::any([condition, Expr::when(part.child(0).exact()?, then, otherwise)]))
        }
        Expr::Apply(op @ (Op::And | Op::Or), _) => {
            let settles = |operand: ExprPart| Some(operand.exact()?.same(*op == Op::Or));
            let arms = inner
                .zip(part.children())
                .map(|(raises, operand)| Some([raises?, true.into(), settles(operand)?, false.into()]));
            Some(Expr::apply(Op::Select, arms.collect::<Option<Vec<_>>>()?.into_iter().flatten().chain([false.into()])))
        }
        _ => inner.collect::<Option<Vec<_>>>().map(Expr::any),
    }
}
