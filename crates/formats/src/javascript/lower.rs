//! Lowers JavaScript expressions to core expressions. Throughout, `None` means that only the embedded engine can run
//! the code.

mod calls;
mod operators;
mod statements;

use std::sync::LazyLock;

use everypath_core::expr::{Comparison, Expr, Kinds, Op, Text, Value};
use oxc_ast::ast::{
    ArrayExpression, ChainElement, Expression, MemberExpression, ObjectExpression, ObjectPropertyKind, PropertyKind,
    TemplateLiteral,
};
use oxc_span::{GetSpan, Span};
use regex::Regex;

use super::builtins::{length, to_text, truthy, usually};
use super::want::Want;
use super::{Scope, sandbox};

/// How deep lowered code may nest, and how many subexpressions it may have. Code that exceeds either limit is not
/// lowered, and the embedded JavaScript engine runs it instead.
const MAX_DEPTH: usize = 80;
const MAX_PARTS: usize = 5_000;

pub(super) struct Lowering<'s> {
    source: &'s str,
    clock: Expr,
    /// The JavaScript variables in scope, innermost last, each with the expression that is substituted wherever it is
    /// used. Those expressions compute nothing and cannot fail (a constant or a slot, say), so repeating them is safe.
    names: Vec<(Text, Expr)>,
    /// The indices in `names` of the variables that the current function may assign.
    variables: Vec<usize>,
    /// The values to the left of each `?.` in the optional chain that is being lowered: `a` and `a.b` in `a?.b?.c`. The
    /// whole chain gives `undefined` if one of them is null or undefined.
    links: Vec<(Text, Expr)>,
    depth: usize,
    parts: usize,
}

impl<'s> Lowering<'s> {
    pub fn new(source: &'s str, scope: &Scope) -> Self {
        let (clock, names) = (scope.clock.clone(), scope.names.clone());
        Self { source, clock, names, variables: Vec::new(), links: Vec::new(), depth: 0, parts: 0 }
    }

    fn text(&self, span: Span) -> &'s str {
        span.source_text(self.source)
    }

    fn fresh(&mut self) -> Text {
        self.parts += 1;
        format!("#{}", self.parts).into()
    }

    /// Calls `lower` one nesting level deeper, and afterwards takes the variables that it declared out of scope. Gives
    /// `None` if the code is too deep or too large to lower.
    fn nested<T>(&mut self, lower: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let (names, links) = (self.names.len(), self.links.len());
        self.parts += 1;
        self.depth += 1;
        let result = (self.depth <= MAX_DEPTH && self.parts <= MAX_PARTS).then(|| lower(self)).flatten();
        self.depth -= 1;
        self.names.truncate(names);
        if result.is_none() {
            self.links.truncate(links);
        }
        result
    }

    /// Calls `body` to build an expression that uses `value`. Unless `value` is trivial, it is first stored in a
    /// temporary variable, which `body` receives instead, so that it is evaluated only once.
    fn sharing(&mut self, value: Expr, body: impl FnOnce(&mut Self, Expr) -> Option<Expr>) -> Option<Expr> {
        if is_cheap(&value) {
            return body(self, value);
        }
        let name = self.fresh();
        Some(Expr::bind(name.clone(), value, body(self, Expr::Name(name))?))
    }

    /// Whether `expression` is the built-in object called `name`, and no variable hides it.
    fn is_global(&self, expression: &Expression, name: &str) -> bool {
        expression.is_specific_id(name) && self.names.iter().all(|(known, _)| known != name)
    }

    fn value(&mut self, expression: &Expression) -> Option<Expr> {
        self.lower(expression, Want::Value)
    }

    fn lower(&mut self, expression: &Expression, want: Want) -> Option<Expr> {
        self.nested(|it| it.expression(expression, want)).or_else(|| self.fragment(expression, want))
    }

    /// Has the embedded JavaScript engine run one subexpression, so that the code around it can still be lowered.
    /// Returns `None` if the subexpression may have side effects. It also does so if later code needs the exact result,
    /// because the engine hands back only a boolean or JSON.
    fn fragment(&mut self, expression: &Expression, want: Want) -> Option<Expr> {
        static CHANGES: LazyLock<Regex> = LazyLock::new(|| {
            let methods = r"push|pop|shift|unshift|splice|sort|reverse|fill|copyWithin|assign|define\w+|set\w*|random";
            Regex::new(&format!(r"[^=!<>]=[^=>]|<<=|>>=|\+\+|--|\b(delete|eval|this|arguments)\b|\.\s*({methods})\b"))
                .expect("the pattern is valid")
        });
        let want = if is_boolean(expression) { Want::Truth } else { want };
        let source = self.text(expression.span());
        let stands_alone = want != Want::Value && self.depth < MAX_DEPTH && !CHANGES.is_match(source);
        stands_alone.then(|| sandbox::call(source, &format!("return ({source});"), want, &self.names, &self.clock))
    }

    fn expression(&mut self, expression: &Expression, want: Want) -> Option<Expr> {
        let value = match expression {
            Expression::LogicalExpression(logical) => return self.logical(logical, want),
            Expression::ConditionalExpression(choice) => {
                let test = self.lower(&choice.test, Want::Truth)?;
                return Some(Expr::when(
                    test,
                    self.lower(&choice.consequent, want)?,
                    self.lower(&choice.alternate, want)?,
                ));
            }
            Expression::NullLiteral(_) => Expr::NULL,
            Expression::BooleanLiteral(literal) => literal.value.into(),
            Expression::StringLiteral(literal) if !literal.lone_surrogates => literal.value.as_str().into(),
            Expression::NumericLiteral(literal) => {
                Value::from_float(literal.value).filter(|value| value.as_float() == Some(literal.value))?.into()
            }
            Expression::Identifier(identifier) => {
                match self.names.iter().rfind(|(name, _)| *name == identifier.name.as_str()) {
                    Some((_, value)) => value.clone(),
                    None => expression.is_undefined().then_some(Expr::MISSING)?,
                }
            }
            Expression::TemplateLiteral(template) => self.template(template)?,
            Expression::ArrayExpression(array) => self.array(array, want)?,
            Expression::ObjectExpression(object) => self.object(object, want)?,
            Expression::UnaryExpression(unary) => self.unary(unary)?,
            Expression::BinaryExpression(binary) => self.binary(binary)?,
            Expression::CallExpression(call) => self.call(call, want)?,
            Expression::ChainExpression(chain) => self.chain(&chain.expression)?,
            _ => self.member(expression.as_member_expression()?)?,
        };
        Some(if want == Want::Truth && !is_boolean(expression) { truthy(value) } else { value })
    }

    fn template(&mut self, template: &TemplateLiteral) -> Option<Expr> {
        let mut pieces = Vec::new();
        for (at, text) in template.quasis.iter().enumerate() {
            pieces.push(text.value.cooked?.as_str().into());
            if let Some(expression) = template.expressions.get(at) {
                pieces.push(to_text(self.value(expression)?));
            }
        }
        Some(usually(Expr::apply(Op::Concat, pieces), Kinds::TEXT))
    }

    /// Guards an item of a JavaScript array, because the core's lists cannot hold `undefined`: for such an item, the
    /// embedded JavaScript engine runs the script instead. An array that is only converted to JSON needs no guard,
    /// since `undefined` becomes null there.
    fn item(item: Expr, want: Want) -> Expr {
        if want == Want::Json { item } else { usually(item, !Kinds::MISSING) }
    }

    fn array(&mut self, array: &ArrayExpression, want: Want) -> Option<Expr> {
        let want = want.of_parts();
        let items = array.elements.iter().map(|item| Some(Self::item(self.lower(item.as_expression()?, want)?, want)));
        items.collect::<Option<_>>().map(Expr::List)
    }

    fn object(&mut self, object: &ObjectExpression, want: Want) -> Option<Expr> {
        let mut whole = Expr::Object(Vec::new());
        for property in &object.properties {
            match property {
                ObjectPropertyKind::SpreadProperty(spread) => {
                    let over = usually(self.value(&spread.argument)?, !(Kinds::LIST | Kinds::TEXT));
                    whole = Expr::apply(Op::Merge, [whole, over]);
                }
                ObjectPropertyKind::ObjectProperty(field) => {
                    let is_data = field.kind == PropertyKind::Init && !field.method;
                    // JavaScript orders an object's numeric keys first, wherever they are written. An object with such
                    // a key is therefore not lowered, and the embedded JavaScript engine evaluates it.
                    let key = field
                        .key
                        .static_name()
                        .filter(|key| is_data && key != "__proto__" && key.parse::<u32>().is_err())?;
                    let (key, value) = (Text::from(key), self.lower(&field.value, want.of_parts())?);
                    match &mut whole {
                        Expr::Object(fields) if fields.iter().all(|(other, _)| *other != key) => {
                            fields.push((key, value))
                        }
                        _ => whole = Expr::apply(Op::With(key), [whole, value]),
                    }
                }
            }
        }
        (matches!(whole, Expr::Object(_)) || object.properties.len() < MAX_DEPTH).then_some(whole)
    }

    fn chain(&mut self, last: &ChainElement) -> Option<Expr> {
        let outer = self.links.len();
        let whole = match last {
            ChainElement::CallExpression(call) => self.call(call, Want::Value)?,
            _ => self.member(last.as_member_expression()?)?,
        };
        Some(self.links.drain(outer..).rfold(whole, |rest, (name, link)| {
            Expr::bind(name.clone(), link, Expr::when(Expr::Name(name).is(Kinds::ABSENT), Expr::MISSING, rest))
        }))
    }

    /// Lowers the `a` of `a.b` or `a[b]`, with a check that it is neither null nor undefined.
    fn owner(&mut self, member: &MemberExpression) -> Option<Expr> {
        let owner = self.value(member.object())?;
        if !member.optional() || matches!(owner, Expr::Object(_)) {
            return self.present(owner, member.static_property_name().unwrap_or("an item"));
        }
        let name = self.fresh();
        self.links.push((name.clone(), owner));
        Some(Expr::Name(name))
    }

    /// An expression that gives `owner`. If `owner` is null or undefined, it raises the `TypeError` that JavaScript
    /// throws for `owner[key]`.
    fn present(&mut self, owner: Expr, key: &str) -> Option<Expr> {
        if matches!(owner, Expr::Object(_) | Expr::List(_)) {
            return Some(owner);
        }
        self.sharing(owner, |_, owner| {
            let message = |what: &str| format!("TypeError: Cannot read properties of {what} (reading '{key}')").into();
            let message = Expr::when(owner.clone().is(Kinds::NULL), message("null"), message("undefined"));
            Some(Expr::when(owner.clone().is(Kinds::ABSENT), Expr::fail(sandbox::ERROR, message, false), owner))
        })
    }

    fn member(&mut self, member: &MemberExpression) -> Option<Expr> {
        let owner = self.owner(member)?;
        let MemberExpression::ComputedMemberExpression(computed) = member else {
            return property(owner, member.static_property_name()?);
        };
        match (owner, self.value(&computed.expression)?) {
            (owner, Expr::Const(Value::Text(key))) if key.parse::<u32>().is_err() => property(owner, &key),
            (owner, Expr::Const(Value::Number(at))) if !at.is_sign_negative() => {
                Some(Expr::apply(Op::Index, [usually(owner, Kinds::LIST), at.into()]))
            }
            (owner, key) => self.sharing(owner, |it, owner| it.sharing(key, |_, key| Some(looked_up(owner, key)))),
        }
    }
}

fn property(owner: Expr, key: &str) -> Option<Expr> {
    match (key, owner) {
        ("constructor" | "toString" | "valueOf" | "hasOwnProperty" | "__proto__", _) => None,
        (_, Expr::Object(fields)) if fields.iter().all(|(_, value)| is_cheap(value)) => {
            Some(fields.into_iter().find(|(name, _)| name == key).map_or(Expr::MISSING, |(_, value)| value))
        }
        ("length", owner) => Some(length(owner)),
        (_, owner) => Some(owner.field(key)),
    }
}

/// `owner[key]` with a computed key: a look-up in an object literal, or else an index into a list.
fn looked_up(owner: Expr, key: Expr) -> Expr {
    let Expr::Object(fields) = owner else {
        let at = usually(key.clone(), Kinds::NUMBER);
        let item = Expr::apply(Op::Index, [usually(owner, Kinds::LIST), key]);
        return Expr::when(at.compare(Comparison::Less, 0), Expr::MISSING, item);
    };
    let arms = fields.into_iter().flat_map(|(name, value)| [to_text(key.clone()).same(name), value]);
    Expr::apply(Op::Select, arms.chain([Expr::MISSING]))
}

/// Whether an expression can be repeated freely, because it computes nothing and cannot fail.
fn is_cheap(value: &Expr) -> bool {
    match value {
        Expr::Const(_) | Expr::Slot(_) | Expr::Name(_) => true,
        Expr::Object(fields) => fields.iter().all(|(_, value)| is_cheap(value)),
        _ => false,
    }
}

/// Whether the syntax of an expression shows that it gives a boolean.
fn is_boolean(expression: &Expression) -> bool {
    match expression {
        Expression::BooleanLiteral(_) => true,
        Expression::UnaryExpression(unary) => unary.operator.is_not(),
        Expression::BinaryExpression(binary) => {
            binary.operator.is_equality() || binary.operator.is_compare() || binary.operator.is_relational()
        }
        Expression::LogicalExpression(logical) => is_boolean(&logical.right) && is_boolean(&logical.left),
        Expression::CallExpression(call) => call.callee.as_member_expression().is_some_and(|member| {
            let tests = ["test", "includes", "startsWith", "endsWith", "some", "every", "isArray", "has"];
            !member.optional() && member.static_property_name().is_some_and(|method| tests.contains(&method))
        }),
        _ => false,
    }
}
