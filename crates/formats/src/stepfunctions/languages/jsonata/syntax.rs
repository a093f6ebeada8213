//! Helpers that inspect and rewrite the syntax tree of `jsonata-core`.

use jsonata_core::ast::{AstNode, BinaryOp, PathStep, Stage};
use serde_json::Value as Json;

/// The variable that a statement binds, and its value.
pub(super) fn assignment(node: &AstNode) -> Option<(&str, &AstNode)> {
    match node {
        AstNode::Binary { op: BinaryOp::ColonEqual, lhs, rhs } => match &**lhs {
            AstNode::Variable(name) => Some((name, rhs)),
            _ => None,
        },
        _ => None,
    }
}

pub(super) fn call_of(name: &str, args: Vec<AstNode>) -> AstNode {
    AstNode::Function { name: name.to_owned(), args, is_builtin: true }
}

/// Whether `test` holds for a node or for one inside it.
pub(super) fn occurs(node: &AstNode, test: &dyn Fn(&AstNode) -> bool) -> bool {
    test(node) || children(node).into_iter().any(|child| occurs(child, test))
}

/// Whether a node reads no data, being made of literals, operators and functions alone.
pub(super) fn is_fixed(node: &AstNode) -> bool {
    match node {
        AstNode::Binary { op: BinaryOp::ChainPipe, lhs, rhs } if matches!(**rhs, AstNode::Variable(_)) => is_fixed(lhs),
        AstNode::Variable(_) | AstNode::Name(_) => false,
        _ => children(node).into_iter().all(is_fixed),
    }
}

/// A copy of the syntax tree in which each node of one of these `AstNode` variants is replaced by `change(node)`,
/// innermost first. `jsonata-core` has no visitor that can modify a tree, so the tree is converted to JSON, changed,
/// and converted back.
pub(super) fn rewritten(
    tree: &AstNode,
    variants: &[&str],
    change: &mut dyn FnMut(AstNode) -> AstNode,
) -> Option<AstNode> {
    fn visit(json: &mut Json, variants: &[&str], change: &mut dyn FnMut(AstNode) -> AstNode) -> Option<()> {
        match json {
            Json::Array(items) => items.iter_mut().try_for_each(|item| visit(item, variants, change))?,
            Json::Object(fields) => fields.values_mut().try_for_each(|field| visit(field, variants, change))?,
            _ => {}
        }
        if variants.iter().any(|variant| json.get(variant).is_some()) {
            *json = serde_json::to_value(change(serde_json::from_value(json.take()).ok()?)).ok()?;
        }
        Some(())
    }
    let mut json = serde_json::to_value(tree).ok()?;
    visit(&mut json, variants, change)?;
    serde_json::from_value(json).ok()
}

pub(super) fn depth(tree: &AstNode) -> usize {
    let (mut level, mut depth) = (vec![tree], 0);
    while !level.is_empty() {
        // A long path such as `a.b[0].c` is a single node of the syntax tree, but lowers to nested expressions. So
        // every four of its names and brackets count as one more level of depth.
        let chained = |node: &AstNode| match node {
            AstNode::Path { steps } => steps.iter().map(|step| 1 + step.stages.len()).sum::<usize>() / 4,
            _ => 0,
        };
        depth += level.iter().copied().map(chained).max().unwrap_or(0) + 1;
        level = level.into_iter().flat_map(children).collect();
    }
    depth
}

pub(super) fn walk<'t>(node: &'t AstNode, visit: &mut dyn FnMut(&'t AstNode)) {
    visit(node);
    children(node).into_iter().for_each(|child| walk(child, visit));
}

pub(super) fn children(node: &AstNode) -> Vec<&AstNode> {
    fn paired(pairs: &[(AstNode, AstNode)]) -> impl Iterator<Item = &AstNode> {
        pairs.iter().flat_map(|(key, value)| [key, value])
    }
    match node {
        AstNode::Path { steps } => {
            let tests = steps.iter().flat_map(|step| &step.stages).filter_map(|stage| match stage {
                Stage::Filter(test) => Some(&**test),
                _ => None,
            });
            steps.iter().map(|step| &step.node).chain(tests).collect()
        }
        AstNode::Binary { lhs, rhs, .. } => vec![lhs, rhs],
        AstNode::Unary { operand: inner, .. }
        | AstNode::Lambda { body: inner, .. }
        | AstNode::FunctionApplication(inner) => {
            vec![inner]
        }
        AstNode::Function { args: items, .. }
        | AstNode::Array(items)
        | AstNode::Block(items)
        | AstNode::ArrayGroup(items) => items.iter().collect(),
        AstNode::Call { procedure, args } => [&**procedure].into_iter().chain(args).collect(),
        AstNode::Object(pairs) => paired(pairs).collect(),
        AstNode::ObjectTransform { input, pattern } => [&**input].into_iter().chain(paired(pattern)).collect(),
        AstNode::Sort { input, terms } => [&**input].into_iter().chain(terms.iter().map(|(term, _)| term)).collect(),
        AstNode::Conditional { condition: first, then_branch: second, else_branch: third }
        | AstNode::Transform { location: first, update: second, delete: third } => {
            [&**first, second].into_iter().chain(third.as_deref()).collect()
        }
        _ => Vec::new(),
    }
}

/// If a path step computes a value for each item, as `.(price * quantity)` and `.{"id": sku}` do, returns the
/// expression that it computes.
pub(super) fn mapping(step: &PathStep) -> Option<&AstNode> {
    match &step.node {
        AstNode::FunctionApplication(body) if step.stages.is_empty() => Some(body),
        object @ AstNode::Object(_) if step.stages.is_empty() => Some(object),
        _ => None,
    }
}
