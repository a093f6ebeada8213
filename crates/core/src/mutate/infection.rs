//! Works out on which data a mutant's changed step behaves differently from the original step. For `x >= 10` in place
//! of `x > 10`, that is when `x = 10`. Mutation testing calls this the *infection condition*. If no run reaches the
//! step with that condition true, no test can detect the mutant.

use super::mutant::{Edit, Mutant};
use crate::coverage::{ExprPart, ExprPlace, WrittenExpr, behaviour_from};
use crate::expr::{Expr, Op};
use crate::workflow::{Action, Step, Workflow};

/// The condition on which the mutant's step behaves differently from the original's. Returns `None` if no such
/// expression can be built, as when the step loops over a list.
pub(super) fn infection(workflow: &Workflow, mutant: &Mutant) -> Option<Expr> {
    let original = &workflow[mutant.step];
    let differ = |a: Expr, b: Expr| a.same(b).fails();
    match (&mutant.edit, &original.action) {
        (Edit::Rule(table, index, changed), _) => {
            let rule = &workflow[*table].rules[*index];
            let [before, after] = [rule, changed]
                .map(|rule| value_or_error(&rule.when.expr).map(|when| when.is(crate::expr::Kinds::TRUE)));
            let (before, after) = (before?, after?);
            let either = Expr::any([rule.when.expr.clone(), changed.when.expr.clone()]);
            let written = WrittenExpr {
                step: mutant.step,
                place: ExprPlace::Rule(*table, *index),
                node: mutant.node,
                line: mutant.line,
                expr: &rule.when.expr,
            };
            let earlier = written
                .earlier_conditions(workflow, &either)
                .into_iter()
                .map(|condition| Some(ExprPart::of(condition).exact_standalone()?.fails()));
            let own = if rule.then == changed.then { differ(before, after) } else { before };
            // The first condition in this list, that the old or the new rule matches, follows from the second and is
            // there only for speed. It is simple enough for `RuleIndex` to look up, so the engine can skip the whole
            // probe on data that neither rule matches.
            [ExprPart::of(&either).exact_standalone(), Some(own)]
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
            Some(differ(value_or_error(before)?, value_or_error(after)?))
        }
    }
}

const RAISES: &str = "(raises an error)";

/// Builds an expression that gives the same value as `expr`, except that it gives the marker text [`RAISES`] instead of
/// raising an error. Errors can then be compared like values. Returns `None` if it cannot be built, as when `expr`
/// loops over a list.
fn value_or_error(expr: &Expr) -> Option<Expr> {
    let standalone = ExprPart::of(expr).exact_standalone()?;
    Some(if expr.may_fail() { Expr::when(raises(expr)?, RAISES.into(), standalone) } else { standalone })
}

/// An expression whose value identifies where a `Branch` step sends the run. Two arms that lead to the same behaviour
/// give the same value.
fn destination(workflow: &Workflow, step: &Step) -> Option<Expr> {
    let Action::Branch(arms) = &step.action else { return None };
    let mut operands = Vec::new();
    for arm in arms {
        if arm.when.expr.may_fail() {
            operands.extend([raises(&arm.when.expr)?, RAISES.into()]);
        }
        operands.extend([
            ExprPart::of(&arm.when.expr).exact_standalone()?,
            behaviour_from(workflow, Some(arm.next)).into(),
        ]);
    }
    Some(Expr::apply(Op::Select, operands.into_iter().chain([behaviour_from(workflow, step.next).into()])))
}

/// A condition that is true where evaluating `expr` raises an error. The condition itself never raises one.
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
            Some(Expr::any([condition, Expr::when(part.child(0).exact_standalone()?, then, otherwise)]))
        }
        Expr::Apply(op @ (Op::And | Op::Or), _) => {
            let settles = |operand: ExprPart| Some(operand.exact_standalone()?.same(*op == Op::Or));
            let arms = inner
                .zip(part.children())
                .map(|(raises, operand)| Some([raises?, true.into(), settles(operand)?, false.into()]));
            Some(Expr::apply(Op::Select, arms.collect::<Option<Vec<_>>>()?.into_iter().flatten().chain([false.into()])))
        }
        _ => inner.collect::<Option<Vec<_>>>().map(Expr::any),
    }
}
