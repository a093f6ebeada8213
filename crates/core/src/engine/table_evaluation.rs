//! Evaluating a decision table: which rules match, what the result is, and whether rules overlap where they must not.

use std::sync::Arc;

use crate::expr::{Chooser, Expr, Failure, Op, Slot, Stop, Value, apply, evaluate};
use crate::workflow::{Policy, Table};

#[derive(Clone)]
pub(super) struct TableEvaluation {
    pub matches: Arc<[(usize, Value)]>,
    pub result: Value,
    /// The condition under which several rules match at once in a table that forbids that. The step fails if it is
    /// true.
    overlap: Value,
}

impl TableEvaluation {
    pub fn of(table: &Table, slots: &[Value], chooser: &mut dyn Chooser) -> Result<Self, Stop> {
        let (mut matches, mut arms) = (Vec::new(), Vec::new());
        for index in table.rule_index().candidates(slots) {
            let rule = &table.rules[index];
            let when = evaluate(&rule.when.expr, slots, chooser)?.holds();
            if when != Value::FALSE {
                arms.extend([when.clone(), evaluate(&rule.then, slots, chooser)?]);
                let last = when.is_true() && table.policy == Policy::First;
                matches.push((index, when));
                if last {
                    break;
                }
            }
        }
        let result = if table.policy == Policy::All {
            apply(&Op::Filter, &arms)
        } else {
            arms.push(evaluate(&table.otherwise, slots, chooser)?);
            apply(&Op::Select, &arms)
        };
        let may_overlap = |(rule, _): &&(usize, Value)| table.rule_index().overlapping(*rule).next().is_some();
        let overlap = match table.policy {
            Policy::Unique if matches.len() > 1 => {
                any_and_several(&matches.iter().filter(may_overlap).cloned().collect::<Vec<_>>()).1
            }
            Policy::Agreeing => disagreement(arms.as_chunks().0, &result),
            _ => Value::FALSE,
        };
        Ok(Self { matches: matches.into(), result, overlap })
    }

    pub fn check_overlap(&self, table: &Table, chooser: &mut dyn Chooser) -> Result<(), Stop> {
        if self.overlap == Value::FALSE {
            return Ok(());
        }
        let ids: Vec<_> = self
            .matches
            .iter()
            .filter(|(_, when)| when.is_true())
            .map(|(rule, _)| table.rules[*rule].id.as_str())
            .collect();
        let which = if ids.len() > 1 { format!(": {}", ids.join(", ")) } else { String::new() };
        let message = table.overlap_message() + &which;
        let failure = Failure::new(Table::OVERLAP, message, false);
        if self.overlap.is_true() || chooser.happens(&self.overlap, &failure)? {
            return Err(Stop::Failed(failure.into()));
        }
        Ok(())
    }
}

/// The condition under which two rules of a table match and give different results. Each element of `arms` is a rule's
/// condition and its result, and `result` is the result of the first rule that matches.
fn disagreement(arms: &[[Value; 2]], result: &Value) -> Value {
    if !arms.iter().all(|[_, then]| then.is_concrete()) {
        return Value::any(arms.iter().map(|[when, then]| Value::all([when.clone(), then.same(result).fails()])));
    }
    let mut by_result = indexmap::IndexMap::<&Value, Vec<Value>>::new();
    arms.iter().for_each(|[when, then]| by_result.entry(then).or_default().push(when.clone()));
    any_and_several(&by_result.into_values().map(Value::any).enumerate().collect::<Vec<_>>()).1
}

/// Returns two conditions: that at least one of these rules matches, and that at least two do. Recursing on halves of
/// the list keeps their size at O(n log n), where listing every pair would be quadratic.
fn any_and_several(matches: &[(usize, Value)]) -> (Value, Value) {
    if matches.len() < 2 {
        return (Value::any(matches.iter().map(|(_, when)| when.clone())), Value::FALSE);
    }
    let (left, right) = matches.split_at(matches.len() / 2);
    let [(any_left, several_left), (any_right, several_right)] = [left, right].map(any_and_several);
    let across = Value::all([any_left.clone(), any_right.clone()]);
    (Value::any([any_left, any_right]), Value::any([across, several_left, several_right]))
}

/// The result of a table's latest evaluation. A search that reaches the table again with the same slot values reuses
/// it.
pub(super) struct TableCache {
    /// The slots that the table reads; the cached result is reused while their values stay the same. It is `None`,
    /// which turns the cache off, if an expression in the table can raise an error or loops over a list. Evaluating
    /// such an expression makes a search choose whether the error happens or how long the list is, and a cached result
    /// would skip that choice.
    reads: Option<Vec<Slot>>,
    latest: Option<(Vec<Value>, TableEvaluation)>,
}

impl TableCache {
    pub fn new(table: &Table) -> Self {
        let (mut reads, mut asks) = (std::collections::BTreeSet::new(), false);
        for expr in table.exprs() {
            expr.walk(&mut |part| match part {
                Expr::Slot(slot) => _ = reads.insert(*slot),
                Expr::Fail(_) | Expr::Loop(_) => asks = true,
                _ => {}
            });
        }
        Self { reads: (!asks).then(|| reads.into_iter().collect()), latest: None }
    }

    pub fn evaluate(
        &mut self,
        table: &Table,
        slots: &[Value],
        chooser: &mut dyn Chooser,
    ) -> Result<TableEvaluation, Stop> {
        let Some(reads) = &self.reads else {
            return TableEvaluation::of(table, slots, chooser);
        };
        let values: Vec<Value> = reads.iter().map(|slot| slots[slot.0 as usize].clone()).collect();
        match &self.latest {
            Some((before, evaluated)) if *before == values => Ok(evaluated.clone()),
            _ => Ok(self.latest.insert((values, TableEvaluation::of(table, slots, chooser)?)).1.clone()),
        }
    }
}
