//! A part of an expression as one opaque function of the values that it reads.

use std::sync::Arc;

use everypath_core::expr::{Expr, Function, Kinds, Time, Unit, Value};
use indexmap::IndexSet;
use jsonata_core::ast::{AstNode, BinaryOp};

use super::QUERY_ERROR;
use super::calls::milliseconds;
use super::library::{CLOCK, FOCUS, Program, SEED};
use super::lower::Lowering;
use super::syntax::{children, walk};
use crate::stepfunctions::languages::Draw;

const OPERAND: &str = "operand__";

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
            everypath_core::expr::Op::Concat,
            [format!("`{}`: ", self.source).into(), Expr::call(why, operands.clone())],
        );
        Expr::call(run, operands).expecting(!Kinds::MONTHS, Expr::fail(QUERY_ERROR, message, false))
    }

    /// What the library gives for a tree that cannot fail.
    pub fn total(&mut self, tree: AstNode, operands: &[Expr], gives: Kinds) -> Expr {
        let (program, operands) = self.program(tree, operands);
        Expr::call(self.function(&program, gives, Result::unwrap_or_default), operands)
    }

    /// The same, where the solver can follow the cases for which `model` gives a value.
    pub fn modelled(
        &mut self,
        tree: AstNode,
        operands: &[Expr],
        gives: Kinds,
        model: impl Fn(&[Value]) -> Option<Value> + Send + Sync + 'static,
    ) -> Expr {
        let (program, operands) = self.program(tree, operands);
        let function = self.function(&program, gives, Result::unwrap_or_default);
        Expr::call(function.partly_modelled(move |operands, opaque| model(operands).unwrap_or(opaque)), operands)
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
        let tree = self.with_placeholders_bound(&tree, &mut bound).unwrap_or(tree);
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
