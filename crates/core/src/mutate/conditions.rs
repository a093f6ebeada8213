//! Mistakes in what was written: an operator, a constant, a dropped condition or member, a table's cell.

use rustc_hash::FxHashSet;

use super::mutant::{Edit, Mutant};
use crate::coverage::{ExprPart, ExprPlace, LogicalForm, Samples, ValueSpacing, WrittenExpr, wording};
use crate::expr::{Comparison, Expr, Kinds, Op, Value};
use crate::workflow::{Action, TableRule, Workflow};

pub(super) fn mutants(workflow: &Workflow) -> Vec<Mutant> {
    let samples = Samples::of(workflow);
    let (mut all, mut worded) = (Vec::new(), FxHashSet::default());
    for written in WrittenExpr::all(workflow) {
        let mut maker = Maker { workflow, samples: &samples, written: &written, made: Vec::new() };
        match written.spot {
            ExprPlace::Value(_) => maker.inside(&written.whole()),
            ExprPlace::Arm(arm) => {
                maker.condition(&written.whole().core(), false);
                maker.order(arm);
            }
            ExprPlace::Rule(table, index) => {
                maker.condition(&written.whole().core(), false);
                maker.rule(&workflow[table].rules[index], |rule| Edit::Rule(table, index, rule));
            }
        }
        // A format may lower one written value several times, and then changing one copy is no mistake of a person's.
        let is_value = matches!(written.spot, ExprPlace::Value(_));
        all.extend(maker.made.into_iter().filter(|mutant| !is_value || worded.insert(mutant.words.clone())));
    }
    all
}

struct Maker<'a> {
    workflow: &'a Workflow,
    samples: &'a Samples,
    written: &'a WrittenExpr<'a>,
    made: Vec<Mutant>,
}

impl Maker<'_> {
    fn add(&mut self, edit: Edit, words: &str) {
        let WrittenExpr { node, line, step, .. } = *self.written;
        self.made.push(Mutant {
            node,
            line,
            words: format!("{}: {words}", self.written.owner(self.workflow)),
            step,
            edit,
        });
    }

    fn replace(&mut self, part: &ExprPart, replacement: Expr, words: &str) {
        let mut whole = self.written.expr.clone();
        *part.address.iter().fold(&mut whole, |expr, index| expr.children_mut().swap_remove(*index)) = replacement;
        let edit = match self.written.spot {
            ExprPlace::Rule(table, index) => {
                let mut rule = self.workflow[table].rules[index].clone();
                rule.when.expr = whole;
                Edit::Rule(table, index, rule)
            }
            ExprPlace::Arm(index) | ExprPlace::Value(index) => {
                let mut step = self.workflow[self.written.step].clone();
                *step.action.exprs_mut().swap_remove(index) = whole;
                Edit::Step(step)
            }
        };
        self.add(edit, words);
    }

    fn claim(&self, part: &ExprPart, truth: bool) -> String {
        wording::claim(self.workflow, part.plain().as_ref().unwrap_or(part.expr), truth)
    }

    fn condition(&mut self, part: &ExprPart, is_member: bool) {
        match part.shape() {
            LogicalForm::Guard => {}
            LogicalForm::Not(inner) => self.condition(&inner, false),
            LogicalForm::Joined { all, operands } => self.joined(part, all, &operands),
            LogicalForm::Test if matches!(part.expr, Expr::Apply(Op::Compare(_), _)) => {
                self.comparison(part);
                part.children().for_each(|side| self.inside(&side));
            }
            LogicalForm::Test => {
                if !is_member {
                    self.replace(
                        part,
                        part.expr.clone().fails(),
                        &format!("the opposite of `{}`", self.claim(part, true)),
                    );
                }
                if matches!(part.expr, Expr::Apply(Op::Same | Op::Equal, _)) && !is_member {
                    part.children().for_each(|side| self.constant(part, &side.bare()));
                }
                self.inside(part);
            }
        }
    }

    fn joined(&mut self, part: &ExprPart, all: bool, operands: &[ExprPart]) {
        let written: Vec<_> =
            operands.iter().filter(|operand| !matches!(operand.shape(), LogicalForm::Guard)).collect();
        let is_list = written.len() > 1 && written.iter().all(|operand| operand.is_member_test(written[0]));
        if written.len() > 1 && !is_list {
            let [(op, word), (_, original)] =
                if all { [(Op::Or, "or"), (Op::And, "and")] } else { [(Op::And, "and"), (Op::Or, "or")] };
            let words = format!("`{word}` for `{original}` in `{}`", self.claim(part, true));
            self.replace(part, Expr::apply(op, part.expr.children().into_iter().cloned()), &words);
        }
        for (at, operand) in
            operands.iter().enumerate().filter(|(_, operand)| !matches!(operand.shape(), LogicalForm::Guard))
        {
            if written.len() > 1 {
                self.replace(&part.child(at), all.into(), &format!("`{}` is dropped", self.claim(operand, true)));
            }
            self.condition(operand, is_list);
        }
    }

    /// Comparisons and arithmetic on data, wherever they are in a value.
    fn inside(&mut self, part: &ExprPart) {
        for inner in
            part.applications(&|op| matches!(op, Op::Compare(_) | Op::Add | Op::Subtract | Op::Multiply | Op::Divide))
        {
            let Some(plain) = inner.plain().filter(|plain| self.samples.is_data(plain)) else { continue };
            match inner.expr {
                Expr::Apply(Op::Compare(_), _) if self.samples.is_threshold(&inner) => self.comparison(&inner),
                Expr::Apply(Op::Compare(_), _) => {}
                Expr::Apply(op, operands)
                    if let Some(number) = inner
                        .children()
                        .map(ExprPart::bare)
                        .find(|side| matches!(side.expr, Expr::Const(Value::Number(_)))) =>
                {
                    let (other, symbol) = match op {
                        Op::Add => (Op::Subtract, "-"),
                        Op::Subtract => (Op::Add, "+"),
                        Op::Multiply => (Op::Divide, "/"),
                        _ => (Op::Multiply, "*"),
                    };
                    let words = wording::value(self.workflow, &plain);
                    self.replace(&inner, Expr::Apply(other, operands.clone()), &format!("`{symbol}` in `{words}`"));
                    self.change(&number, 1.into(), &words);
                }
                _ => {}
            }
        }
    }

    fn comparison(&mut self, part: &ExprPart) {
        let Expr::Apply(Op::Compare(comparison), sides) = part.expr else { return };
        let claim = self.claim(part, true);
        for other in [comparison.negated().mirrored(), comparison.mirrored()] {
            self.replace(
                part,
                Expr::Apply(Op::Compare(other), sides.clone()),
                &format!("`{}` for `{}` in `{claim}`", other.symbol(), comparison.symbol()),
            );
        }
        for (at, comparison) in [(1, *comparison), (0, comparison.mirrored())] {
            let (limit, subject) = (part.child(at).bare(), part.child(1 - at).plain());
            let step = match subject.map(|subject| self.samples.grain(&subject, limit.expr)) {
                Some(ValueSpacing::Steps(step)) => step.into(),
                Some(ValueSpacing::Smooth(step)) => step,
                _ => 1.into(),
            };
            // A step the other way is the same mistake as the other strictness.
            let up = matches!(comparison, Comparison::Greater | Comparison::AtMost);
            self.change(
                &limit,
                if up { step } else { crate::expr::apply(&Op::Multiply, &[step, (-1).into()]) },
                &claim,
            );
        }
    }

    fn constant(&mut self, test: &ExprPart, side: &ExprPart) {
        if matches!(side.expr, Expr::Const(Value::Number(_) | Value::Text(_))) {
            self.change(side, 1.into(), &self.claim(test, true));
        }
    }

    fn change(&mut self, constant: &ExprPart, step: Value, within: &str) {
        if let Expr::Const(value) = constant.expr
            && let Some(other) = changed(value, step)
        {
            self.replace(constant, other.clone().into(), &format!("`{other}` for `{value}` in `{within}`"));
        }
    }

    fn order(&mut self, arm: usize) {
        let mut step = self.workflow[self.written.step].clone();
        if let Action::Branch(arms) = &mut step.action
            && self.written.overrules(self.workflow).iter().any(|(later, _)| *later == arm + 1)
        {
            arms.swap(arm, arm + 1);
            self.add(
                Edit::Step(step),
                &format!("`{}` is tried after the next condition", self.claim(&self.written.whole(), true)),
            );
        }
    }

    fn rule(&mut self, rule: &TableRule, edit: impl Fn(TableRule) -> Edit) {
        let mut dropped = rule.clone();
        dropped.when.expr = false.into();
        self.add(edit(dropped), "the rule is dropped");
        let cells: Vec<_> = match &rule.then {
            Expr::Const(Value::Object(row)) => row.iter().map(|(key, value)| (Some(key), value)).collect(),
            Expr::Object(row) => row
                .iter()
                .filter_map(|(key, cell)| if let Expr::Const(value) = cell { Some((Some(key), value)) } else { None })
                .collect(),
            Expr::Const(value) => vec![(None, value)],
            _ => Vec::new(),
        };
        for (column, value, other) in
            cells.into_iter().filter_map(|(column, value)| Some((column, value, changed(value, 1.into())?)))
        {
            let words = format!(
                "it gives `{other}` for `{value}`{}",
                column.map(|name| format!(" as {name}")).unwrap_or_default()
            );
            let then = column.map_or(other.clone().into(), |key| {
                Expr::apply(Op::With(key.clone()), [rule.then.clone(), other.into()])
            });
            self.add(edit(TableRule { then, ..rule.clone() }), &words);
        }
    }
}

/// A slip of the hand.
fn changed(value: &Value, step: Value) -> Option<Value> {
    let other = match value {
        Value::Bool(truth) => (!truth).into(),
        Value::Text(text) => format!("{text}x").into(),
        _ => crate::expr::apply(&Op::Add, &[value.clone(), step]),
    };
    (other.kinds() != Kinds::NULL).then_some(other)
}
