//! Lowers JSONata paths such as `order.items.price`. Reading a field of an object becomes a core expression. Reading a
//! field of a list, for which JSONata reads it from every item and flattens the results, is left to the `jsonata-core`
//! library.

use everypath_core::expr::{Expr, Function, Kinds, Op, Text, Value, apply};
use jsonata_core::ast::{AstNode, PathStep, Stage, UnaryOp};

use super::Lowering;
use super::objects::field_values;
use super::opaque::operand;
use super::sequences::{only, sequence_of};
use super::syntax::mapping;
use super::truth::is_test;
use crate::stepfunctions::languages::functions::list_of;

/// The types of value from which the core reads a field just as JSONata does: an object, or a missing value.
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

    /// Splits a path that starts at `$states`, such as `$states.input[0].id`, into three: the part of `$states` that it
    /// reads (`input`), the brackets on that part (`[0]`), and the remaining steps (`id`).
    fn within_states<'s>(&mut self, steps: &'s [PathStep]) -> Option<(Expr, &'s [Stage], &'s [PathStep])> {
        let keys = leading_names(steps);
        // A path such as `$states.context.Execution.Input` is resolved here as far as its first three keys. JSONata
        // treats lists in a path specially, but AWS's context object has no list that near its top, so a plain lookup
        // is correct.
        let used = if keys.first()? == "context" { keys.len().min(3) } else { 1 };
        let start =
            if keys[0] == "context" { self.environment.context(&keys[1..used]) } else { self.states_field(&keys[0]) };
        Some((start, &steps[used - 1].stages, &steps[used..]))
    }

    /// Lowers the rest of a path from `value`: first `stages`, which are brackets such as `[0]` or `[price > 5]`, and
    /// then `steps`, such as `.name`.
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

    /// Lowers `list[test]`, where `test` is an index or a filter. Returns a pair: the condition under which the lowered
    /// form agrees with JSONata, and the lowered form.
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

    /// Lowers the path `steps`, starting from `value`. Returns a pair: the condition under which the lowered form
    /// agrees with JSONata (for `.name`, that `value` is an object or missing), and the lowered form.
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

/// `library` evaluates a path of field names, `keys`, with `jsonata-core`, which is opaque to the solver. This returns
/// the same expression, except that the solver can work out the result itself when it knows the items of the lists
/// along the path, as it does for a Map state's results.
fn through_known_lists(mut library: Expr, keys: Vec<Text>) -> Expr {
    if let Some(Expr::Apply(Op::Call(function), _)) = library.children_mut().into_iter().next() {
        *function = function.clone().partly_modelled(move |operands, opaque| match reached(&operands[0], &keys) {
            Some([exact, found]) => apply(&Op::Select, &[exact, found, opaque]),
            None => opaque,
        });
    }
    library
}

/// Reads the path `keys` from `start` as JSONata does, taking the field from every item wherever it meets a list.
/// Returns the condition under which the result agrees with JSONata, and that result. Gives `None` if the path meets no
/// list whose items are known.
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

/// The field names that a path starts with, up to and including the first that is followed by brackets: `a` and `b` for
/// `a.b[0].c`.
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

/// Whether the brackets after a path step hold a filter, as in `items[price > 5]`, and not an index, as in `items[0]`.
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

/// An expression for whether an object nested inside `value` has the field `key`. If none has, JSONata's search at any
/// depth, `**.key`, is simply `value.key`.
fn occurs_deeper(value: Expr, key: Text) -> Expr {
    fn occurs_inside(value: &Value, key: &str) -> bool {
        value.parts().any(|part| !part.field(key).is_missing() || occurs_inside(part, key))
    }
    let test =
        Function::new(format!("**.{key}"), Kinds::BOOL, move |operands| occurs_inside(&operands[0], &key).into());
    Expr::call(test, [value])
}
