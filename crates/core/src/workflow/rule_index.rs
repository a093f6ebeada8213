//! An index that finds the few rules of a large table that may match, without evaluating them all. For each expression
//! that the rules compare with constants, such as `age`, it stores the range of values that each rule allows. A rule
//! with `age >= 65` is then skipped whenever `age` is 30.

use std::cmp::Ordering;

use crate::expr::{Comparison, Concrete, Expr, Op, Value, evaluate};

/// A table with fewer rules than this is quicker to evaluate in full than through the index.
const MANY_RULES: usize = 12;
const MAX_SUBJECTS: usize = 8;

/// A range of values, as its first and last position. Positions number the constants that the rules compare an
/// expression with, and the gaps around them. For the constants 18 and 65, position 0 is below 18, 1 is exactly 18, 2
/// is between them, 3 is exactly 65, and 4 is above 65.
type Span = [u32; 2];
const EVERYWHERE: Span = [0, u32::MAX];

#[derive(Debug)]
pub struct RuleIndex {
    /// Each expression that the rules compare with constants (a *subject*), with those constants in order. The rules
    /// `age < 18` and `age >= 65` give `(age, [18, 65])`.
    subjects: Vec<(Expr, Vec<Value>)>,
    /// `spans[s][r]` is the range of values of the expression `subjects[s]` outside which rule `r` cannot match.
    spans: Vec<Vec<Span>>,
    rules: usize,
}

impl RuleIndex {
    pub fn of(rules: &[&Expr]) -> Self {
        let mut subjects: Vec<(Expr, Vec<Value>)> = Vec::new();
        for rule in rules {
            rule.walk(&mut |part| {
                let Some((subject, _, constant)) = as_constant_test(part) else { return };
                match subjects.iter().position(|(own, _)| own == subject) {
                    Some(at) => subjects[at].1.push(constant.clone()),
                    None if subjects.len() < MAX_SUBJECTS => subjects.push((subject.clone(), vec![constant.clone()])),
                    None => {}
                }
            });
        }
        for (_, constants) in &mut subjects {
            constants.sort_by(order);
            constants.dedup();
        }
        // The expression that is compared with the most constants tends to exclude the most rules, so it is checked
        // first.
        subjects.sort_by_key(|(_, constants)| std::cmp::Reverse(constants.len()));
        let spans = subjects
            .iter()
            .map(|(subject, constants)| rules.iter().map(|rule| span(rule, subject, constants)).collect())
            .collect();
        Self { subjects, spans, rules: rules.len() }
    }

    /// The rules that may match when the slots have these values, in order.
    pub fn candidates(&self, slots: &[Value]) -> impl Iterator<Item = usize> {
        let at = |(subject, constants): &(Expr, Vec<Value>)| match evaluate(subject, slots, &mut Concrete) {
            Ok(value) if is_ordered(&value) => [position(&value, constants); 2],
            _ => EVERYWHERE,
        };
        let wanted = if self.rules >= MANY_RULES { self.subjects.iter().map(at).collect() } else { Vec::new() };
        self.rules_overlapping(wanted)
    }

    /// The indexes of the other rules that may match the same data as `rule`, in order.
    pub fn overlapping(&self, rule: usize) -> impl Iterator<Item = usize> {
        self.rules_overlapping(self.spans.iter().map(|spans| spans[rule]).collect()).filter(move |other| *other != rule)
    }

    /// The indexes of the rules that might match data for which `condition` is true, in order. For `age > 70`, a rule
    /// with `age < 18` is left out.
    pub fn compatible_with(&self, condition: &Expr) -> impl Iterator<Item = usize> + use<'_> {
        self.rules_overlapping(
            self.subjects.iter().map(|(subject, constants)| span(condition, subject, constants)).collect(),
        )
    }

    pub(super) fn replace(&mut self, rule: usize, condition: &Expr) {
        for (spans, (subject, constants)) in self.spans.iter_mut().zip(&self.subjects) {
            spans[rule] = span(condition, subject, constants);
        }
    }

    fn rules_overlapping(&self, wanted: Vec<Span>) -> impl Iterator<Item = usize> {
        (0..self.rules).filter(move |rule| {
            self.spans
                .iter()
                .zip(&wanted)
                .all(|(spans, wanted)| spans[*rule][0] <= wanted[1] && wanted[0] <= spans[*rule][1])
        })
    }
}

/// Splits a test such as `age >= 18` into the tested expression, the comparison and the constant. The comparison is
/// `None` for a test of equality.
fn as_constant_test(expr: &Expr) -> Option<(&Expr, Option<Comparison>, &Value)> {
    let Expr::Apply(op, operands) = expr else { return None };
    let [subject, Expr::Const(constant)] = operands.as_slice() else { return None };
    let comparison = match op {
        Op::Compare(comparison) => Some(*comparison),
        Op::Equal | Op::Same => None,
        _ => return None,
    };
    (is_ordered(constant) && subject.is_brief()).then_some((subject, comparison, constant))
}

fn span(condition: &Expr, subject: &Expr, constants: &[Value]) -> Span {
    let each =
        |parts: &'_ [Expr]| parts.iter().map(|part| span(part, subject, constants)).collect::<Vec<_>>().into_iter();
    match (condition, as_constant_test(condition)) {
        (Expr::Apply(Op::And, parts), _) => each(parts).fold(EVERYWHERE, |a, b| [a[0].max(b[0]), a[1].min(b[1])]),
        (Expr::Apply(Op::Or, parts), _) => each(parts).fold([u32::MAX, 0], |a, b| [a[0].min(b[0]), a[1].max(b[1])]),
        (_, Some((own, comparison, constant))) if own == subject => {
            let at = position(constant, constants);
            // Odd positions stand for the constants in the index, and even positions for the gaps between them. `x <
            // 18` excludes 18 itself, so if 18 has its own position, the range stops one position short. If 18 lies
            // inside a gap, other values in that gap may still match, so the range includes the gap.
            let strict_offset = at % 2;
            match comparison {
                None => [at, at],
                Some(Comparison::Less) => [0, at - strict_offset],
                Some(Comparison::AtMost) => [0, at],
                Some(Comparison::Greater) => [at + strict_offset, u32::MAX],
                Some(Comparison::AtLeast) => [at, u32::MAX],
            }
        }
        _ => EVERYWHERE,
    }
}

fn position(value: &Value, constants: &[Value]) -> u32 {
    constants.binary_search_by(|constant| order(constant, value)).map_or_else(|at| 2 * at, |at| 2 * at + 1) as u32
}

fn is_ordered(value: &Value) -> bool {
    matches!(value, Value::Bool(_) | Value::Number(_) | Value::Text(_))
}

fn order(a: &Value, b: &Value) -> Ordering {
    (a.as_number(), a.as_str(), a.is_true()).cmp(&(b.as_number(), b.as_str(), b.is_true()))
}
