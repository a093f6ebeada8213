//! Literals, variables, blocks and operators.

use jsonata_core::ast::{AstNode, BinaryOp, UnaryOp};

use super::opaque::hints;
use crate::expr::op::MAX_ITEMS;
use crate::expr::states::{Surroundings, placeholder_at};
use crate::expr::{Comparison, Expr, Function, Kinds, Op, Text, Value};

pub const QUERY_ERROR: &str = "States.QueryEvaluationError";

const MAX_DEPTH: usize = 100;

/// Starts the name of the variable that stands for a placeholder outside quotes.
const PLACEHOLDER: &str = "placeholder__";

/// The fields of `$states`, other than the context object. One that a state does not have is `Missing`.
pub struct Reserved {
    pub input: Expr,
    pub result: Expr,
    pub error_output: Expr,
}

/// Lowers what stands between `{%` and `%}`. The result is never `Missing`: that is an error on AWS.
pub fn jsonata(source: &str, states: &Reserved, around: &mut dyn Surroundings) -> Result<Expr, String> {
    let (code, placeholders) = without_placeholders(source);
    let tree = jsonata_core::parser::parse(&code).map_err(|error| error.display_message())?;
    if super::opaque::depth(&tree) > MAX_DEPTH {
        return Err(format!("it is nested more than {MAX_DEPTH} deep"));
    }
    let mut lowering = Lowering {
        source: source.split_whitespace().collect::<Vec<_>>().join(" ").into(),
        hints: hints(&tree),
        states,
        around,
        placeholders,
        locals: Vec::new(),
        focus: Expr::MISSING,
        names: 0,
    };
    let value = lowering.block(std::slice::from_ref(&tree));
    Ok(value.expecting(!Kinds::MISSING, lowering.error("gives no value")))
}

/// The source with a variable for each placeholder that is outside quotes, and the names of those.
fn without_placeholders(source: &str) -> (String, Vec<String>) {
    let (mut code, mut names) = (String::new(), Vec::new());
    let (mut rest, mut quote, mut escaped) = (source, None, false);
    while let Some(letter) = rest.chars().next() {
        if let Some(name) = placeholder_at(rest).filter(|_| quote.is_none()) {
            code.push_str(&format!("${PLACEHOLDER}{}", names.len()));
            names.push(name.to_owned());
            rest = &rest[name.len() + "${}".len()..];
            continue;
        }
        if !escaped && "'\"`".contains(letter) && quote.is_none_or(|open| open == letter) {
            quote = quote.xor(Some(letter));
        }
        escaped = !escaped && letter == '\\';
        code.push(letter);
        rest = &rest[letter.len_utf8()..];
    }
    (code, names)
}

pub(super) struct Lowering<'a> {
    /// The whole expression, for messages.
    pub source: Text,
    pub hints: Vec<Value>,
    pub states: &'a Reserved,
    pub around: &'a mut dyn Surroundings,
    placeholders: Vec<String>,
    /// The variables that blocks have bound, innermost last.
    pub locals: Vec<(String, Expr)>,
    /// What `$` stands for.
    pub focus: Expr,
    names: usize,
}

impl Lowering<'_> {
    pub fn error(&self, what: &str) -> Expr {
        Expr::fail(QUERY_ERROR, format!("`{}` {what}", self.source), false)
    }

    pub fn fresh_name(&mut self) -> Text {
        self.names += 1;
        format!("#{}", self.names).into()
    }

    /// `body` of these values, each of which is evaluated once.
    pub fn with(&mut self, values: Vec<Expr>, body: impl FnOnce(&mut Self, &[Expr]) -> Expr) -> Expr {
        let mut bound = Vec::new();
        let mut name = |value: Expr| match value {
            _ if value.is_brief() => value,
            _ => {
                let name = self.fresh_name();
                bound.push((name.clone(), value));
                Expr::Name(name)
            }
        };
        let names: Vec<_> = values.into_iter().map(&mut name).collect();
        let body = body(self, &names);
        bound.into_iter().rev().fold(body, |body, (name, value)| Expr::bind(name, value, body))
    }

    pub fn is_local(&self, name: &str) -> bool {
        self.locals.iter().any(|(local, _)| local == name)
    }

    pub fn variable(&mut self, name: &str) -> Expr {
        let placeholder =
            name.strip_prefix(PLACEHOLDER).and_then(|at| self.placeholders.get(at.parse::<usize>().ok()?));
        if let Some((_, value)) = self.locals.iter().rfind(|(local, _)| local == name) {
            value.clone()
        } else if let Some(placeholder) = placeholder {
            self.around.placeholder(placeholder)
        } else if name.is_empty() {
            self.focus.clone()
        } else if name == "states" {
            Expr::object(["input", "result", "errorOutput", "context"].map(|key| (key, self.reserved(key))))
        } else {
            self.around.variable(name)
        }
    }

    /// A field of `$states`.
    pub fn reserved(&mut self, key: &str) -> Expr {
        match key {
            "input" => self.states.input.clone(),
            "result" => self.states.result.clone(),
            "errorOutput" => self.states.error_output.clone(),
            "context" => self.around.context(&[]),
            _ => Expr::MISSING,
        }
    }

    pub fn lower(&mut self, node: &AstNode) -> Expr {
        match node {
            AstNode::String(text) => self.around.text(text),
            AstNode::Number(number) => Value::from_float(*number).map_or_else(|| self.opaque(node), Expr::Const),
            AstNode::Boolean(truth) => (*truth).into(),
            AstNode::Null => Expr::NULL,
            AstNode::Variable(name) => self.variable(name),
            AstNode::Path { steps } => self.path(steps).unwrap_or_else(|| self.opaque(node)),
            AstNode::Block(statements) => self.block(statements),
            AstNode::Function { name, args, is_builtin: true } => self.call(name, args),
            AstNode::Array(items) => self.array(items),
            AstNode::Object(pairs) => match self.object(pairs) {
                Some(object) if self.focus == Expr::MISSING => object,
                // On a list, an object's fields are each computed from all the items together.
                Some(object) => Expr::usually(self.focus.clone().is(!Kinds::LIST), object, self.opaque(node)),
                None => self.opaque(node),
            },
            AstNode::Conditional { condition, then_branch, else_branch } => Expr::when(
                self.truth(condition),
                self.lower(then_branch),
                else_branch.as_ref().map_or(Expr::MISSING, |otherwise| self.lower(otherwise)),
            ),
            AstNode::Unary { op: UnaryOp::Negate, operand } => match **operand {
                AstNode::Number(number) => self.lower(&AstNode::Number(0.0 - number)),
                _ => self.arithmetic(Op::Subtract, &AstNode::Number(0.0), operand),
            },
            AstNode::Binary { op, lhs, rhs } => self.binary(*op, lhs, rhs).unwrap_or_else(|| self.opaque(node)),
            _ => self.opaque(node),
        }
    }

    fn block(&mut self, statements: &[AstNode]) -> Expr {
        if statements.iter().any(|statement| self.binds_unplainly(statement)) {
            return self.opaque(&AstNode::Block(statements.to_vec()));
        }
        let outer = self.locals.len();
        let mut bound = Vec::new();
        for statement in statements {
            let (variable, value) =
                assignment(statement).map_or((None, statement), |(name, value)| (Some(name), value));
            let (name, value) = (self.fresh_name(), self.lower(value));
            self.locals.extend(variable.map(|variable| (variable.to_owned(), Expr::Name(name.clone()))));
            bound.push((name, value));
        }
        self.locals.truncate(outer);
        let last = bound.pop().map_or(Expr::MISSING, |(_, value)| value);
        bound.into_iter().rev().fold(last, |body, (name, value)| Expr::bind(name, value, body))
    }

    fn array(&mut self, items: &[AstNode]) -> Expr {
        if items.iter().any(|part| self.holds_code(part)) {
            return self.opaque(&AstNode::Array(items.to_vec()));
        }
        let values = items.iter().map(|item| self.lower(item)).collect();
        self.with(values, |it, values| {
            // An item that is a list is spliced in, unless it is written as one.
            let entries = items.iter().zip(values).map(|(item, value)| match item {
                AstNode::Array(_) => (true.into(), Expr::List(vec![value.clone()])),
                _ => (value.clone().is(!(Kinds::LIST | Kinds::MISSING)), value.clone()),
            });
            let (single, parts): (Vec<Expr>, Vec<Expr>) = entries.unzip();
            let spliced = it.splice(parts);
            let other = match values {
                [only] => Expr::when(only.clone().is(Kinds::LIST), only.clone(), spliced),
                _ => spliced,
            };
            Expr::when(Expr::all(single), Expr::List(values.to_vec()), other)
        })
    }

    /// The items of each list, and each other value that is not `Missing`.
    pub fn splice(&mut self, parts: Vec<Expr>) -> Expr {
        let lists = parts.into_iter().map(|part| part.expecting(!Kinds::MISSING, Expr::List(Vec::new())));
        crate::expr::states::flattened(Expr::List(lists.collect()))
    }

    fn object(&mut self, pairs: &[(AstNode, AstNode)]) -> Option<Expr> {
        let fields = pairs.iter().map(|(key, value)| match key {
            AstNode::String(key) if !self.holds_code(value) => Some((key.as_str(), self.lower(value))),
            _ => None,
        });
        Some(Expr::object(fields.collect::<Option<Vec<_>>>()?))
    }

    fn binary(&mut self, op: BinaryOp, left: &AstNode, right: &AstNode) -> Option<Expr> {
        Some(match op {
            BinaryOp::Add => self.arithmetic(Op::Add, left, right),
            BinaryOp::Subtract => self.arithmetic(Op::Subtract, left, right),
            BinaryOp::Multiply => self.arithmetic(Op::Multiply, left, right),
            BinaryOp::Divide => self.arithmetic(Op::Divide, left, right),
            BinaryOp::Equal => self.equality(left, right, true),
            BinaryOp::NotEqual => self.equality(left, right, false),
            BinaryOp::LessThan => self.ordering(Comparison::Less, left, right),
            BinaryOp::LessThanOrEqual => self.ordering(Comparison::AtMost, left, right),
            BinaryOp::GreaterThan => self.ordering(Comparison::Greater, left, right),
            BinaryOp::GreaterThanOrEqual => self.ordering(Comparison::AtLeast, left, right),
            BinaryOp::And => Expr::all([self.truth(left), self.truth(right)]),
            BinaryOp::Or => Expr::any([self.truth(left), self.truth(right)]),
            BinaryOp::In => self.membership(left, right),
            BinaryOp::Concatenate => {
                let texts = [left, right].map(|side| self.lower(side)).map(|side| self.as_text(side, "".into()));
                Expr::apply(Op::Concat, texts)
            }
            BinaryOp::Coalesce => self.lower(left).expecting(!Kinds::MISSING, self.lower(right)),
            BinaryOp::Default => {
                let (value, otherwise) = (self.lower(left), self.lower(right));
                self.with(vec![value], |it, value| Expr::when(it.truthy(&value[0]), value[0].clone(), otherwise))
            }
            BinaryOp::ChainPipe if !self.holds_code(left) => match right {
                AstNode::Function { name, args, is_builtin: true } if !self.holds_code(right) => {
                    self.call(name, &[std::slice::from_ref(left), args].concat())
                }
                _ => return None,
            },
            BinaryOp::Modulo | BinaryOp::Range => {
                let operands = vec![self.lower(left), self.lower(right)];
                let [lhs, rhs] = [0, 1].map(|at| Box::new(super::opaque::operand(at)));
                self.with(operands, |it, operands| {
                    let result = it.evaluated(AstNode::Binary { op, lhs, rhs }, operands);
                    if op == BinaryOp::Range { it.unless_too_long(operands, result) } else { result }
                })
            }
            _ => return None,
        })
    }

    /// The library's own test of a range's length overflows.
    fn unless_too_long(&self, ends: &[Expr], range: Expr) -> Expr {
        let length = |ends: &[Value]| Some(ends[1].as_number()?.saturating_sub(ends[0].as_number()?));
        let is_too_long = Function::new(self.source.clone(), Kinds::BOOL, move |ends| {
            length(ends).is_some_and(|length| length > MAX_ITEMS.into()).into()
        });
        let is_too_long = Expr::call(is_too_long.identified_by("a range is too long"), ends.to_vec());
        Expr::when(is_too_long, self.error(&format!("has a range of more than {MAX_ITEMS} items")), range)
    }

    fn both(&mut self, left: &AstNode, right: &AstNode, body: impl FnOnce(&mut Self, Expr, Expr) -> Expr) -> Expr {
        let sides = vec![self.lower(left), self.lower(right)];
        self.with(sides, |it, sides| body(it, sides[0].clone(), sides[1].clone()))
    }

    /// What an operator gives when its operands are not both of `kinds`: nothing if that is because one is missing.
    fn mismatch(&self, left: &Expr, right: &Expr, kinds: Kinds, what: &str) -> Expr {
        let [fit, missing] =
            [kinds | Kinds::MISSING, Kinds::MISSING].map(|kinds| [left, right].map(|side| side.clone().is(kinds)));
        Expr::when(Expr::all(fit.into_iter().chain([Expr::any(missing)])), Expr::MISSING, self.error(what))
    }

    fn arithmetic(&mut self, op: Op, left: &AstNode, right: &AstNode) -> Expr {
        self.both(left, right, |it, left, right| {
            let otherwise = it.mismatch(&left, &right, Kinds::NUMBER, "does arithmetic on what is not a number");
            let numbers = Expr::all([&left, &right].map(|side| side.clone().is(Kinds::NUMBER)));
            let result =
                Expr::apply(op, [left, right]).expecting(Kinds::NUMBER, it.error("gives a number out of range"));
            Expr::when(numbers, result, otherwise)
        })
    }

    fn ordering(&mut self, comparison: Comparison, left: &AstNode, right: &AstNode) -> Expr {
        self.both(left, right, |it, left, right| {
            let otherwise =
                it.mismatch(&left, &right, Kinds::NUMBER | Kinds::TEXT, "compares values of different types");
            let alike = |kinds: Kinds| Expr::all([&left, &right].map(|side| side.clone().is(kinds)));
            let comparable = Expr::any([alike(Kinds::NUMBER), alike(Kinds::TEXT)]);
            Expr::when(comparable, left.compare(comparison, right), otherwise)
        })
    }

    /// Neither `=` nor `!=` holds of a missing value.
    fn equality(&mut self, left: &AstNode, right: &AstNode, equal: bool) -> Expr {
        self.both(left, right, |_, left, right| {
            let open =
                [&left, &right].into_iter().filter(|side| !matches!(side, Expr::Const(value) if !value.is_missing()));
            let present: Vec<_> = open.map(|side| side.clone().is(!Kinds::MISSING)).collect();
            let same = left.same(right);
            Expr::all(present.into_iter().chain([if equal { same } else { same.fails() }]))
        })
    }

    /// A list or an object is in nothing, since JSONata compares them by identity here.
    fn membership(&mut self, item: &AstNode, list: &AstNode) -> Expr {
        self.both(item, list, |_, item, list| {
            let contains = Expr::apply(Op::Contains, [list.clone(), item.clone()]);
            let found = Expr::when(list.clone().is(Kinds::LIST), contains, item.clone().same(list));
            Expr::all([item.is(!(Kinds::MISSING | Kinds::CONTAINER)), found])
        })
    }

    /// Whether a value counts as true.
    pub fn truth(&mut self, node: &AstNode) -> Expr {
        let value = self.lower(node);
        if is_test(node) { value.is(Kinds::TRUE) } else { self.with(vec![value], |it, value| it.truthy(&value[0])) }
    }

    pub fn truthy(&mut self, value: &Expr) -> Expr {
        let other_than =
            |kinds: Kinds, empty: Value| Expr::all([value.clone().is(kinds), value.clone().same(empty).fails()]);
        let opaque = self.total_call("boolean", std::slice::from_ref(value), Kinds::BOOL);
        Expr::any([
            value.clone().is(Kinds::TRUE),
            other_than(Kinds::TEXT, "".into()),
            other_than(Kinds::NUMBER, 0.into()),
            Expr::all([value.clone().is(Kinds::CONTAINER), opaque]),
        ])
    }

    pub fn as_text(&mut self, value: Expr, missing: Expr) -> Expr {
        self.with(vec![value], |it, value| {
            let other =
                Expr::when(value[0].clone().is(Kinds::MISSING), missing, it.total_call("string", value, Kinds::TEXT));
            Expr::when(value[0].clone().is(Kinds::TEXT), value[0].clone(), other)
        })
    }
}

/// Whether it gives a boolean or nothing.
pub(super) fn is_test(node: &AstNode) -> bool {
    use BinaryOp::*;
    match node {
        AstNode::Binary { op, .. } => {
            matches!(
                op,
                Equal | NotEqual | LessThan | LessThanOrEqual | GreaterThan | GreaterThanOrEqual | And | Or | In
            )
        }
        AstNode::Function { name, .. } => ["exists", "not", "contains", "boolean"].contains(&name.as_str()),
        AstNode::Block(statements) => statements.last().is_some_and(is_test),
        _ => false,
    }
}

fn assignment(node: &AstNode) -> Option<(&str, &AstNode)> {
    match node {
        AstNode::Binary { op: BinaryOp::ColonEqual, lhs, rhs } => match &**lhs {
            AstNode::Variable(name) => Some((name, rhs)),
            _ => None,
        },
        _ => None,
    }
}

impl Lowering<'_> {
    /// Whether a statement binds code, or binds a variable of its block from inside a larger expression.
    fn binds_unplainly(&self, statement: &AstNode) -> bool {
        fn binds(node: &AstNode) -> bool {
            let scoped = matches!(node, AstNode::Block(_) | AstNode::Lambda { .. });
            !scoped && (assignment(node).is_some() || super::opaque::children(node).into_iter().any(binds))
        }
        match assignment(statement) {
            Some((_, value)) => self.holds_code(value) || binds(value),
            None => binds(statement),
        }
    }
}
