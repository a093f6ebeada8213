//! Suggests inputs for the solver to try on JSONata code that it cannot reason about.

use everypath_core::expr::Value;
use indexmap::IndexSet;
use jsonata_core::ast::AstNode;

use super::syntax::walk;

const MAX_CONSTANTS: usize = 12;
const MAX_PATHS: usize = 16;
const MAX_HINTS: usize = 48;

/// The inputs that are worth trying on an expression. For `status = "paid"`, they include the constant `"paid"`, an
/// object with a `status` field, and `{"status": "paid"}`.
pub(super) fn hints(tree: &AstNode) -> Vec<Value> {
    let (mut constants, mut paths) = (IndexSet::new(), IndexSet::new());
    walk(tree, &mut |node| match node {
        AstNode::String(text) => drop(constants.insert(Value::from(text.as_str()))),
        AstNode::Number(number) => {
            constants.extend([0.0, 1.0].into_iter().filter_map(|more| Value::from_float(number + more)))
        }
        AstNode::Path { steps } => {
            let names = steps.iter().filter_map(|step| match &step.node {
                AstNode::Name(name) => Some(name.as_str()),
                _ => None,
            });
            // A suggested value may be tried in place of any part of the data. For the path `a.b.c` that part could be
            // the whole input, `a` or `a.b`, so the suggestions are `{a: {b: {c: ...}}}`, `{b: {c: ...}}` and `{c:
            // ...}`.
            let names: Vec<_> = names.collect();
            paths.extend((0..names.len()).rev().map(|from| names[from..].to_vec()));
        }
        _ => {}
    });
    let example = Value::from("example");
    let nested = |path: &Vec<&str>| path.iter().rfold(example.clone(), |inner, key| Value::object([(*key, inner)]));
    let keys: IndexSet<&str> = paths.iter().filter_map(|path| path.last().copied()).collect();
    let values: Vec<&Value> = if keys.is_empty() { Vec::new() } else { constants.iter().chain([&example]).collect() };
    let filled = values.into_iter().map(|value| Value::object(keys.iter().map(|key| (*key, value.clone()))));
    let objects = paths.iter().take(MAX_PATHS).map(nested).chain(filled);
    constants.iter().take(MAX_CONSTANTS).cloned().chain(objects).take(MAX_HINTS).collect()
}
