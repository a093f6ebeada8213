//! Lowers the functions that a JSONata expression defines, and the chain operator `~>`.

use everypath_core::expr::{Expr, Text, Value};
use indexmap::IndexMap;
use jsonata_core::ast::AstNode;

use super::Lowering;
use super::syntax::{assignment, children, occurs, rewritten};

/// The limit on the syntax nodes that inlining a function may produce, estimated as the size of its body times the size
/// of the code after it. Above the limit, the function is not inlined.
const MAX_NODES: usize = 2_000;

pub(super) struct Lambda<'t> {
    pub parameters: &'t [String],
    body: AstNode,
}

impl<'t> Lambda<'t> {
    /// Views a node as a lambda. Gives `None` unless it is a function literal without a type signature.
    pub fn of(node: &'t AstNode) -> Option<Self> {
        let AstNode::Lambda { params, body, signature: None, .. } = node else { return None };
        Some(Self { parameters: params, body: (**body).clone() })
    }
}

/// A lowered JSONata function, in which each value that it reads from the surrounding code has become an extra
/// parameter. It can therefore be called outside the expression that defined it.
#[derive(Clone, Debug)]
pub(super) struct Closure {
    body: Expr,
    /// The names of the function's parameters, followed by a name for each value that its body reads from the
    /// surrounding code.
    names: Vec<Text>,
}

impl Closure {
    /// Turns a lowered function body into a closure that can be called anywhere. Also returns the expressions for the
    /// outside variables and slots that `body` reads; each call must pass their values.
    pub fn of(mut body: Expr, parameters: &[Text]) -> (Self, Vec<Expr>) {
        fn name_slots(expr: &mut Expr, captured: &mut IndexMap<Text, Expr>) {
            if let Expr::Slot(slot) = *expr {
                let name = Text::from(format!("#slot{}", slot.0));
                captured.insert(name.clone(), std::mem::replace(expr, Expr::Name(name)));
            }
            expr.children_mut().into_iter().for_each(|child| name_slots(child, captured));
        }
        let mut captured = IndexMap::new();
        body.resolve(&mut |path| {
            captured.extend((!parameters.contains(&path[0])).then(|| (path[0].clone(), Expr::Name(path[0].clone()))));
            None
        });
        name_slots(&mut body, &mut captured);
        let names = parameters.iter().chain(captured.keys()).cloned().collect();
        (Self { body, names }, captured.into_values().collect())
    }

    /// Calls the closure. Gives `None` if its body fails, or cannot be evaluated on these terms.
    pub fn call(&self, arguments: &[Value], captured: &[Value]) -> Option<Value> {
        let bound: Vec<_> = self.names.iter().cloned().zip(arguments.iter().chain(captured).cloned()).collect();
        self.body.evaluate_with(&bound).ok()
    }
}

impl Lowering<'_> {
    /// Lowers the body of a JSONata function with `lower`, substituting `arguments` for its parameters. Returns `None`
    /// if the body may evaluate to a function or a regular expression, which lowered code cannot represent.
    pub fn inside(
        &mut self,
        lambda: &Lambda,
        arguments: &[Expr],
        lower: fn(&mut Self, &AstNode) -> Expr,
    ) -> Option<Expr> {
        let outer = self.locals.len();
        let arguments = arguments.iter().cloned().chain(std::iter::repeat(Expr::MISSING));
        self.locals.extend(lambda.parameters.iter().cloned().zip(arguments));
        let binds = occurs(&lambda.body, &|node| assignment(node).is_some());
        let body = if binds { &AstNode::Block(vec![lambda.body.clone()]) } else { &lambda.body };
        let lowered = (!self.holds_code(body)).then(|| lower(self, body));
        self.locals.truncate(outer);
        lowered
    }

    /// Lowers a call of a function literal.
    pub fn applied(&mut self, function: &AstNode, arguments: &[AstNode]) -> Option<Expr> {
        let lambda = Lambda::of(function)?;
        if arguments.iter().chain([&lambda.body]).any(|part| self.holds_code(part)) {
            return None;
        }
        let values: Vec<_> = arguments.iter().map(|argument| (self.fresh_name(), self.lower(argument))).collect();
        let names: Vec<_> = values.iter().map(|(name, _)| Expr::Name(name.clone())).collect();
        let body = self.inside(&lambda, &names, Self::lower)?;
        Some(values.into_iter().rev().fold(body, |body, (name, value)| Expr::bind(name, value, body)))
    }

    /// Lowers `value ~> function`.
    pub fn piped(&mut self, value: &AstNode, function: &AstNode) -> Option<Expr> {
        let first = std::slice::from_ref(value);
        match function {
            AstNode::Function { name, args, is_builtin: true } if !self.holds_code(function) => {
                Some(self.call(name, &[first, args].concat()))
            }
            AstNode::Variable(name) if !self.is_local(name) && self.variable(name) == Expr::MISSING => {
                Some(self.call(name, first))
            }
            AstNode::Call { procedure, args } => self.applied(procedure, &[first, args].concat()),
            AstNode::Transform { .. } => Some(self.transformed(value, function)),
            _ => self.applied(function, first),
        }
    }
}

/// Inlines the first named function of a block wherever the block uses it, and gives the new statements. Gives `None`
/// if the block names no function, or if inlining could change what the function means.
pub(super) fn with_function_inlined(statements: &[AstNode]) -> Option<Vec<AstNode>> {
    let defines = |(at, statement)| Some((at, assignment(statement).filter(|(_, value)| Lambda::of(value).is_some())?));
    let (at, (name, function)) = statements.iter().enumerate().find_map(defines)?;
    let Lambda { parameters, body } = Lambda::of(function)?;
    let (before, after) = (&statements[..at], &statements[at + 1..]);
    let is_bound_later = |name: &str| after.iter().any(|statement| occurs(statement, &|node| binds(node, name)));
    let may_change = |node: &AstNode| {
        named(node).is_some_and(|used| !parameters.iter().any(|own| own == used) && is_bound_later(used))
    };
    let is_used_in = |part: &AstNode| occurs(part, &|node| named(node) == Some(name));
    let size_after: usize = after.iter().map(size).sum();
    if after.is_empty()
        || is_bound_later(name)
        || before.iter().chain([&body]).any(is_used_in)
        || occurs(&body, &may_change)
        || may_read_focus(&body)
        || size_after * size(&body) > MAX_NODES
    {
        return None;
    }
    let mut inline = |node: AstNode| match &node {
        AstNode::Variable(used) if used == name => function.clone(),
        AstNode::Function { name: used, args, .. } if used == name => {
            AstNode::Call { procedure: function.clone().into(), args: args.clone() }
        }
        _ => node,
    };
    let after = after.iter().map(|statement| rewritten(statement, &["Variable", "Function"], &mut inline));
    before.iter().cloned().map(Some).chain(after).collect()
}

/// The variable that a node reads or calls.
fn named(node: &AstNode) -> Option<&str> {
    match node {
        AstNode::Variable(name) | AstNode::Function { name, .. } => Some(name),
        _ => None,
    }
}

fn binds(node: &AstNode, name: &str) -> bool {
    match node {
        AstNode::Lambda { params, .. } => params.iter().any(|own| own == name),
        AstNode::Path { steps } => steps.iter().any(|step| step.is_tuple),
        _ => assignment(node).is_some_and(|(own, _)| own == name),
    }
}

/// Whether a function's body may read `$`, JSONata's current value. Inside a function, `$` keeps the value that it had
/// where the function was defined, so such a body cannot be inlined elsewhere. A call without arguments counts, since
/// `$string()` means `$string($)`.
fn may_read_focus(body: &AstNode) -> bool {
    occurs(body, &|node| match node {
        AstNode::Variable(name) => name.is_empty(),
        AstNode::Path { steps } => !matches!(steps[0].node, AstNode::Variable(_)),
        AstNode::Function { args, .. } => args.is_empty(),
        _ => false,
    })
}

fn size(node: &AstNode) -> usize {
    1 + children(node).into_iter().map(size).sum::<usize>()
}
