//! A part of an expression as one opaque function of the values that it reads.

use std::sync::Arc;

use indexmap::IndexSet;
use jsonata_core::ast::{AstNode, BinaryOp, Stage};

use super::QUERY_ERROR;
use super::calls::milliseconds;
use super::library::{CLOCK, FOCUS, Program, SEED};
use super::lower::Lowering;
use crate::expr::states::Draw;
use crate::expr::{Expr, Function, Kinds, Time, Unit, Value};

const OPERAND: &str = "operand__";
const MAX_HINTS: usize = 24;

/// Functions that are commonly handed to others by name.
const PASSED: &[&str] = &[
    "abs",
    "append",
    "average",
    "boolean",
    "ceil",
    "count",
    "exists",
    "floor",
    "keys",
    "length",
    "lowercase",
    "max",
    "min",
    "not",
    "number",
    "parse",
    "power",
    "round",
    "sqrt",
    "string",
    "sum",
    "trim",
    "uppercase",
];

/// What stands in a tree for the operand at this position.
pub(super) fn operand(at: usize) -> AstNode {
    AstNode::Variable(format!("{OPERAND}{at}"))
}

impl Lowering<'_> {
    pub fn opaque(&mut self, node: &AstNode) -> Expr {
        self.evaluated(node.clone(), &[])
    }

    /// Whether it may give a function or a regular expression, which no [`Value`] can hold.
    pub fn holds_code(&self, node: &AstNode) -> bool {
        let any = |parts: &[&AstNode]| parts.iter().any(|part| self.holds_code(part));
        match node {
            AstNode::Lambda { .. } | AstNode::Regex { .. } | AstNode::Transform { .. } | AstNode::Placeholder => true,
            AstNode::Variable(name) => {
                PASSED.contains(&name.as_str()) && !self.is_local(name) && self.around.variable(name) == Expr::MISSING
            }
            AstNode::Function { args, .. } => args.contains(&AstNode::Placeholder),
            AstNode::Binary { op: BinaryOp::ChainPipe, lhs, .. } => self.holds_code(lhs),
            AstNode::Array(_) | AstNode::Object(_) | AstNode::Block(_) => any(&children(node)),
            AstNode::Conditional { .. } => any(&children(node)[1..]),
            _ => false,
        }
    }

    /// What the library gives for a tree. Its errors are the query's errors.
    pub fn evaluated(&mut self, tree: AstNode, operands: &[Expr]) -> Expr {
        let (program, operands) = self.program(tree, operands);
        // No JSON value is a time, so a time can stand for an error.
        let failed = Value::from(Time::new(Unit::Months, 0));
        let gives = Kinds::JSON | Kinds::MISSING | failed.kinds();
        let run = self.function(&program, gives, move |result| result.unwrap_or_else(|_| failed.clone()));
        let why = self.function(&program, Kinds::TEXT, |result| result.err().unwrap_or_default().into());
        let message = Expr::apply(
            crate::expr::Op::Concat,
            [format!("`{}`: ", self.source).into(), Expr::call(why, operands.clone())],
        );
        Expr::call(run, operands).expecting(!Kinds::MONTHS, Expr::fail(QUERY_ERROR, message, false))
    }

    /// What the library gives for a tree that cannot fail.
    pub fn total(&mut self, tree: AstNode, operands: &[Expr], gives: Kinds) -> Expr {
        let (program, operands) = self.program(tree, operands);
        Expr::call(self.function(&program, gives, Result::unwrap_or_default), operands)
    }

    fn function(
        &self,
        program: &Arc<Program>,
        gives: Kinds,
        read: impl Fn(Result<Value, String>) -> Value + Send + Sync + 'static,
    ) -> Function {
        let (identity, program) = (program.identity, program.clone());
        let function = Function::new(self.source.clone(), gives, move |operands| read(program.run(operands)));
        function.identified_by((identity, gives)).hinting(self.hints.iter().cloned())
    }

    /// Adds to the operands whatever else the tree reads.
    fn program(&mut self, tree: AstNode, operands: &[Expr]) -> (Arc<Program>, Vec<Expr>) {
        let mut bound: Vec<_> =
            operands.iter().enumerate().map(|(at, value)| (format!("{OPERAND}{at}"), value.clone())).collect();
        let reads = Reads::of(&tree);
        for name in reads.variables.iter().filter(|name| !name.is_empty() && !name.starts_with(OPERAND)) {
            let value = match *name == "states" && !self.is_local(name) && reads.whole_states == 0 {
                true => Expr::object(reads.of_states.iter().map(|key| (*key, self.reserved(key)))),
                false => self.variable(name),
            };
            bound.extend((value != Expr::MISSING).then(|| (name.to_string(), value)));
        }
        let calls = |names: &[&str]| names.iter().any(|name| reads.functions.contains(name));
        if calls(&["now", "millis"]) {
            bound.push((CLOCK.to_owned(), milliseconds(self.around.draw(Draw::Time))));
        }
        if calls(&["random", "uuid", "shuffle"]) {
            bound.push((SEED.to_owned(), self.around.draw(Draw::Fraction)));
        }
        if self.focus != Expr::MISSING && reads_focus(&tree) {
            bound.push((FOCUS.to_owned(), self.focus.clone()));
        }
        let (names, operands) = bound.into_iter().unzip();
        (Arc::new(Program::new(tree, names)), operands)
    }
}

#[derive(Default)]
struct Reads<'t> {
    variables: IndexSet<&'t str>,
    functions: IndexSet<&'t str>,
    /// The fields read from `$states`, and how often it is used otherwise.
    of_states: IndexSet<&'t str>,
    whole_states: isize,
}

impl<'t> Reads<'t> {
    fn of(tree: &'t AstNode) -> Self {
        let mut reads = Self::default();
        walk(tree, &mut |node| match node {
            AstNode::Variable(name) => {
                reads.variables.insert(name);
                reads.whole_states += isize::from(name == "states");
            }
            AstNode::Function { name, .. } => drop(reads.functions.insert(name)),
            AstNode::Path { steps } => {
                if let [first, second, ..] = steps.as_slice()
                    && let (AstNode::Variable(name), AstNode::Name(key)) = (&first.node, &second.node)
                    && name == "states"
                {
                    reads.of_states.insert(key);
                    reads.whole_states -= 1;
                }
            }
            _ => {}
        });
        reads
    }
}

/// A path from an operand has a focus of its own. A call with too few arguments reads the focus, so any other tree may.
fn reads_focus(tree: &AstNode) -> bool {
    !matches!(tree, AstNode::Path { steps } if steps[0].node == operand(0))
}

/// The constants of an expression, alone and under each name that it reads last in a path.
pub(super) fn hints(tree: &AstNode) -> Vec<Value> {
    let (mut constants, mut keys) = (IndexSet::new(), IndexSet::new());
    walk(tree, &mut |node| match node {
        AstNode::String(text) => drop(constants.insert(Value::from(text.as_str()))),
        AstNode::Number(number) => {
            constants.extend([0.0, 1.0].into_iter().filter_map(|more| Value::from_float(number + more)))
        }
        AstNode::Path { steps } => {
            if let Some(AstNode::Name(key)) = steps.last().map(|step| &step.node) {
                keys.insert(key.as_str());
            }
        }
        _ => {}
    });
    let values = || constants.iter().cloned().chain([Value::from("example")]);
    let objects = values().map(|value| Value::object(keys.iter().map(|key| (*key, value.clone()))));
    let shaped = objects.filter(|_| !keys.is_empty()).flat_map(|object| [object.clone(), Value::list([object])]);
    constants.iter().take(MAX_HINTS / 2).cloned().chain(shaped).take(MAX_HINTS).collect()
}

pub(super) fn depth(tree: &AstNode) -> usize {
    let (mut level, mut depth) = (vec![tree], 0);
    while !level.is_empty() {
        // The steps of a path and the statements of a block lower to nested expressions.
        let chained = |node: &AstNode| match node {
            AstNode::Path { steps } => steps.iter().map(|step| 1 + step.stages.len()).sum::<usize>() / 4,
            _ => 0,
        };
        depth += level.iter().copied().map(chained).max().unwrap_or(0) + 1;
        level = level.into_iter().flat_map(children).collect();
    }
    depth
}

fn walk<'t>(node: &'t AstNode, visit: &mut dyn FnMut(&'t AstNode)) {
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
