//! Lowers JSONata paths. A step on an object is lowered exactly. A step on a list, which JSONata maps over and
//! flattens, is left to the library.

use everypath_core::expr::{Expr, Function, Kinds, Op, Text, Value, apply};
use jsonata_core::ast::{AstNode, PathStep, Stage, UnaryOp};

use super::Lowering;
use super::objects::field_values;
use super::opaque::operand;
use super::sequences::{only, sequence_of};
use super::syntax::mapping;
use super::truth::is_test;
use crate::stepfunctions::languages::functions::list_of;

/// The kinds of value on which a step to a field is lowered exactly.
const PLAIN: Kinds = Kinds::OBJECT.or(Kinds::MISSING);
const SCALAR: Kinds = Kinds::TEXT.or(Kinds::NUMBER).or(Kinds::BOOL);

impl Lowering<'_> {
    /// Lowers a path. Gives `None` if its steps cannot be lowered one by one.
    pub fn path(&mut self, steps: &[PathStep]) -> Option<Expr> {
        let binds =
            |step: &PathStep| step.is_tuple || step.stages.iter().any(|stage| !matches!(stage, Stage::Filter(_)));
        if steps.iter().any(binds) {
            return None;
        }
        let (first, rest) = steps.split_first()?;
        let (start, stages, rest) = match &first.node {
            AstNode::Name(_) | AstNode::Descendant | AstNode::Wildcard => (self.focus.clone(), &[][..], steps),
            AstNode::Variable(name) if name == "states" && !self.is_local(name) && first.stages.is_empty() => {
                self.within_states(rest)?
            }
            node if self.holds_code(node) || matches!(node, AstNode::Sort { .. } | AstNode::ArrayGroup(_)) => {
                return None;
            }
            node => (self.lower(node), first.stages.as_slice(), rest),
        };
        Some(self.follow(start, stages, rest))
    }

    /// The part of `$states` that a path starts in, and what is left of the path.
    fn within_states<'s>(&mut self, steps: &'s [PathStep]) -> Option<(Expr, &'s [Stage], &'s [PathStep])> {
        let keys = leading_names(steps);
        // The context object holds no list above its third level.
        let used = if keys.first()? == "context" { keys.len().min(3) } else { 1 };
        let start =
            if keys[0] == "context" { self.environment.context(&keys[1..used]) } else { self.states_field(&keys[0]) };
        Some((start, &steps[used - 1].stages, &steps[used..]))
    }

    /// Applies `stages` to a value, and then takes `steps` from it.
    fn follow(&mut self, value: Expr, stages: &[Stage], steps: &[PathStep]) -> Expr {
        if stages.is_empty() && steps.is_empty() {
            return value;
        }
        self.with(vec![value], |it, values| {
            let value = &values[0];
            let whole = [&[PathStep::with_stages(operand(0), stages.to_vec())], steps].concat();
            let mut library = it.evaluated(AstNode::Path { steps: whole }, values);
            if stages.is_empty()
                && leading_names(steps).len() == steps.len()
                && steps.iter().all(|step| step.stages.is_empty())
            {
                library = through_known_lists(library, leading_names(steps));
            }
            if let ([], [step, rest @ ..]) = (stages, steps)
                && let Some(body) = mapping(step).filter(|body| !it.holds_code(body))
            {
                return it.mapped(value, body, library, |it, results| {
                    let results = it.sequence(results);
                    it.follow(results, &[], rest)
                });
            }
            let exact = match stages.split_first() {
                Some((Stage::Filter(test), later)) => {
                    it.stage(value, test).map(|(guard, kept)| (guard, it.follow(kept, later, steps)))
                }
                _ => it.steps(value, steps),
            };
            match exact {
                Some((guard, result)) => Expr::usually(guard, result, library),
                None => library,
            }
        })
    }

    /// The condition under which a `[test]` can be lowered exactly, and what it then gives.
    fn stage(&mut self, list: &Expr, test: &AstNode) -> Option<(Expr, Expr)> {
        let is_list = list.clone().is(Kinds::LIST);
        if let Some(index) = position(test) {
            let item = Expr::apply(Op::Index, [list.clone(), index.into()]);
            return Some((
                Expr::all([list.clone().is(Kinds::LIST | Kinds::MISSING), item.clone().is(!Kinds::LIST)]),
                item,
            ));
        }
        is_test(test).then(|| (is_list, self.filtered(list, test)))
    }

    /// The condition under which the first of `steps` can be lowered exactly, and what the steps then give.
    fn steps(&mut self, value: &Expr, steps: &[PathStep]) -> Option<(Expr, Expr)> {
        if steps[0].node == AstNode::Descendant && steps[0].stages.is_empty() {
            let key = leading_names(&steps[1..]).into_iter().next()?;
            let found = value.clone().field(&key);
            let guard = Expr::all([found.clone().is(SCALAR), occurs_deeper(value.clone(), key).fails()]);
            return Some((guard, self.follow(found, &steps[1].stages, &steps[2..])));
        }
        if steps[0].node == AstNode::Wildcard && steps[0].stages.is_empty() {
            let values = field_values(value.clone());
            let guard = Expr::all([values.clone().is(Kinds::LIST), only(&values, !Kinds::LIST)]);
            let values = self.sequence(values);
            return Some((guard, self.follow(values, &[], &steps[1..])));
        }
        let keys = leading_names(steps);
        let last = steps[..keys.len()].last()?;
        let (mut guards, mut reached) = (Vec::new(), value.clone());
        for key in &keys {
            guards.push(reached.clone().is(PLAIN));
            reached = reached.field(key);
        }
        Some((Expr::all(guards), self.follow(reached, &last.stages, &steps[keys.len()..])))
    }
}

/// Lets the solver follow the library through lists whose items are known, such as the results of a Map.
fn through_known_lists(mut library: Expr, keys: Vec<Text>) -> Expr {
    if let Some(Expr::Apply(Op::Call(function), _)) = library.children_mut().into_iter().next() {
        *function = function.clone().partly_modelled(move |operands, opaque| match reached(&operands[0], &keys) {
            Some([exact, found]) => apply(&Op::Select, &[exact, found, opaque]),
            None => opaque,
        });
    }
    library
}

/// Follows `keys` through lists whose items are known. Gives the condition under which the result is exact, and then
/// the result, or `None` if the keys meet no such list.
fn reached(start: &Value, keys: &[Text]) -> Option<[Value; 2]> {
    let (mut guards, mut found, mut met_a_list) = (Vec::new(), vec![(Value::TRUE, start.clone())], false);
    for key in keys {
        let mut items = Vec::new();
        for (when, value) in found {
            match value.entries() {
                Some(entries) => {
                    met_a_list = true;
                    items.extend(entries.map(|(inner, item)| (Value::all([when.clone(), inner]), item)));
                }
                None => items.push((when, value.clone())),
            }
        }
        guards.extend(items.iter().map(|(_, item)| item.is(PLAIN)));
        found = items.into_iter().map(|(when, item)| (when, item.field(key))).collect();
    }
    let result = match found.as_slice() {
        _ if !met_a_list => return None,
        [(Value::Bool(true), only)] => only.clone(),
        _ => {
            guards.extend(found.iter().map(|(_, value)| value.is(!Kinds::LIST)));
            let present = |(when, value): (Value, Value)| (Value::all([when, value.is(!Kinds::MISSING)]), value);
            sequence_of(list_of(found.into_iter().map(present)).into()).evaluate_with(&[]).ok()?
        }
    };
    Some([Value::all(guards), result])
}

/// The names that a path starts with, up to and including the first that has a stage.
fn leading_names(steps: &[PathStep]) -> Vec<Text> {
    let mut names = Vec::new();
    for step in steps {
        let AstNode::Name(name) = &step.node else { break };
        names.push(name.into());
        if !step.stages.is_empty() {
            break;
        }
    }
    names
}

/// Whether a stage keeps the items that pass a test, and not one by its position.
pub(super) fn is_filter(stage: &Stage) -> bool {
    matches!(stage, Stage::Filter(test) if is_test(test))
}

fn position(test: &AstNode) -> Option<i64> {
    match test {
        AstNode::Number(number) if number.fract() == 0.0 => Some(*number as i64),
        AstNode::Unary { op: UnaryOp::Negate, operand } => position(operand)?.checked_neg(),
        _ => None,
    }
}

/// Whether an object inside `value` has this field. If none has, `**` finds it only in `value` itself.
fn occurs_deeper(value: Expr, key: Text) -> Expr {
    fn occurs_inside(value: &Value, key: &str) -> bool {
        value.parts().any(|part| !part.field(key).is_missing() || occurs_inside(part, key))
    }
    let test =
        Function::new(format!("**.{key}"), Kinds::BOOL, move |operands| occurs_inside(&operands[0], &key).into());
    Expr::call(test, [value])
}
