//! Hands a part of a JSONata expression that cannot be lowered to the `jsonata-core` library. The solver sees it as one
//! opaque function of the values that the part reads.

use std::sync::Arc;

use everypath_core::expr::{Expr, Function, Kinds, Op, Time, Unit, Value};
use indexmap::IndexSet;
use jsonata_core::ast::{AstNode, BinaryOp};

use super::library::{CLOCK, FOCUS, Program, SEED};
use super::syntax::{children, walk};
use super::{Lowering, QUERY_ERROR};
use crate::stepfunctions::languages::Draw;
use crate::stepfunctions::languages::functions::milliseconds;

const OPERAND: &str = "operand__";

/// The built-in functions that are commonly passed by name to other functions, as in `$map(list, $string)`.
const PASSED_BY_NAME: &[&str] = &[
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

/// A syntax node for the variable `$operand__0`, `$operand__1` and so on. Values that lowered code computes are passed
/// to the `jsonata-core` library in these variables.
pub(super) fn operand(at: usize) -> AstNode {
    AstNode::Variable(format!("{OPERAND}{at}"))
}

impl Lowering<'_> {
    pub fn opaque(&mut self, node: &AstNode) -> Expr {
        self.evaluated(node.clone(), &[])
    }

    /// Whether a node may give a function or a regular expression, which no [`Value`] can hold.
    pub fn holds_code(&self, node: &AstNode) -> bool {
        let any = |parts: &[&AstNode]| parts.iter().any(|part| self.holds_code(part));
        match node {
            AstNode::Lambda { .. } | AstNode::Regex { .. } | AstNode::Transform { .. } | AstNode::Placeholder => true,
            AstNode::Variable(name) => {
                PASSED_BY_NAME.contains(&name.as_str())
                    && !self.is_local(name)
                    && self.environment.variable(name) == Expr::MISSING
            }
            AstNode::Function { args, .. } => args.contains(&AstNode::Placeholder),
            AstNode::Binary { op: BinaryOp::ChainPipe, lhs, .. } => self.holds_code(lhs),
            AstNode::Array(_) | AstNode::Object(_) | AstNode::Block(_) => any(&children(node)),
            AstNode::Conditional { .. } => any(&children(node)[1..]),
            _ => false,
        }
    }

    /// An expression that evaluates `tree` with the library, and raises [`QUERY_ERROR`] if the library fails.
    pub fn evaluated(&mut self, tree: AstNode, operands: &[Expr]) -> Expr {
        let (program, operands) = self.program(tree, operands);
        // A function called from an expression cannot raise an error itself, so it returns a marker value when the
        // library fails. The marker is a duration of zero months, which cannot be a real result because JSON has no
        // durations.
        let failed = Value::from(Time::new(Unit::Months, 0));
        let gives = Kinds::JSON | Kinds::MISSING | failed.kinds();
        let run = self.function(&program, gives, move |result| result.unwrap_or_else(|_| failed.clone()));
        let why = self.function(&program, Kinds::TEXT, |result| result.err().unwrap_or_default().into());
        let message =
            Expr::apply(Op::Concat, [format!("`{}`: ", self.source).into(), Expr::call(why, operands.clone())]);
        Expr::call(run, operands).expecting(!Kinds::MONTHS, Expr::fail(QUERY_ERROR, message, false))
    }

    /// An expression that evaluates `tree` with the library, for a tree that cannot fail.
    pub fn total(&mut self, tree: AstNode, operands: &[Expr], gives: Kinds) -> Expr {
        let (program, operands) = self.program(tree, operands);
        Expr::call(self.function(&program, gives, Result::unwrap_or_default), operands)
    }

    /// An expression that evaluates `tree`, which must not be able to fail, with the `jsonata-core` library. `model`
    /// computes the same result in a way that the solver can reason about; where it returns `None`, the result is
    /// opaque.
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

    /// Prepares `tree` for the `jsonata-core` library to evaluate. Also returns the values to pass to it: `operands`,
    /// followed by everything else that the tree reads, such as variables.
    fn program(&mut self, tree: AstNode, operands: &[Expr]) -> (Arc<Program>, Vec<Expr>) {
        let mut bound: Vec<_> =
            operands.iter().enumerate().map(|(at, value)| (format!("{OPERAND}{at}"), value.clone())).collect();
        let reads = Reads::of(&tree);
        for name in reads.variables.iter().filter(|name| !name.is_empty() && !name.starts_with(OPERAND)) {
            let value = match *name == "states" && !self.is_local(name) && reads.whole_states == 0 {
                true => Expr::object(reads.of_states.iter().map(|key| (*key, self.states_field(key)))),
                false => self.variable(name),
            };
            bound.extend((value != Expr::MISSING).then(|| (name.to_string(), value)));
        }
        let calls = |names: &[&str]| names.iter().any(|name| reads.functions.contains(name));
        if calls(&["now", "millis"]) {
            bound.push((CLOCK.to_owned(), milliseconds(self.environment.draw(Draw::Time))));
        }
        if calls(&["random", "uuid", "shuffle"]) {
            bound.push((SEED.to_owned(), self.environment.draw(Draw::Fraction)));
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
    /// The fields that are read from `$states`.
    of_states: IndexSet<&'t str>,
    /// How often `$states` is used as a whole, and not just to read one field as in `$states.input`.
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

/// Whether a syntax tree may read `$`, JSONata's current value. This is assumed of every tree except a path that starts
/// at the first value passed in, since even a call such as `$string()` reads `$` implicitly.
fn reads_focus(tree: &AstNode) -> bool {
    !matches!(tree, AstNode::Path { steps } if steps[0].node == operand(0))
}
