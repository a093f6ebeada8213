//! Translates JUEL's operators, methods and type coercions into core expressions.

use everypath_core::expr::{Comparison, Encoding, Expr, Function, Kinds, Number, Op, Pattern, Value, apply};

/// A JUEL expression that has been translated into a core expression, together with the types that its value can have.
/// JUEL converts types implicitly, and knowing the types lets us omit conversions that cannot apply: `1 + 2` needs none
/// from text to number.
#[derive(Clone)]
pub(super) struct Operand {
    pub expr: Expr,
    pub kinds: Kinds,
}

impl Operand {
    pub fn any(expr: Expr) -> Self {
        Self { expr, kinds: Kinds::ANY }
    }

    pub fn boolean(expr: Expr) -> Self {
        Self { expr, kinds: Kinds::BOOL }
    }

    pub fn literal(value: Value) -> Self {
        Self { kinds: value.kinds(), expr: value.into() }
    }

    pub fn as_literal_text(&self) -> Option<&str> {
        match &self.expr {
            Expr::Const(value) => value.as_str(),
            _ => None,
        }
    }

    /// Builds an expression that converts the operand with `convert` if its value has one of the types `from`, such as
    /// text, and otherwise gives the value unchanged.
    fn coerced(self, from: Kinds, convert: impl FnOnce(Expr) -> Expr) -> Expr {
        if !self.kinds.meets(from) {
            return self.expr;
        }
        self.expr.shared(|it| Expr::when(it().is(from), convert(it()), it()))
    }

    fn text_to_boolean(self) -> Expr {
        self.coerced(Kinds::TEXT, |text| matching(text, "(?i)^true$"))
    }

    fn text_to_number(self) -> Expr {
        self.coerced(Kinds::TEXT, |text| Expr::apply(Op::Decode(Encoding::Number), [text]))
    }

    pub fn truth(self) -> Expr {
        if self.kinds.within(Kinds::BOOL) { self.expr } else { self.text_to_boolean().is(Kinds::TRUE) }
    }

    /// Coerces the operand to a number for arithmetic, where null counts as 0.
    fn number(self) -> Expr {
        if self.kinds == Kinds::NUMBER {
            return self.expr;
        }
        self.text_to_number().shared(|it| Expr::when(it().is(Kinds::NUMBER), it(), 0.into()))
    }

    pub fn text(self) -> Expr {
        let spell = Function::new("text", Kinds::TEXT, |operands| match &operands[0] {
            Value::Missing | Value::Null => "".into(),
            other => other.to_string().into(),
        });
        self.coerced(!Kinds::TEXT, |value| Expr::call(spell, [value]))
    }

    pub fn equals(self, other: Self) -> Expr {
        let (subject, known) = if matches!(self.expr, Expr::Const(_)) { (other, self) } else { (self, other) };
        let subject = match known.as_literal_text() {
            _ if known.kinds == Kinds::NULL => return subject.expr.is(Kinds::ABSENT),
            _ if known.kinds.within(Kinds::BOOL) => subject.text_to_boolean(),
            _ if known.kinds == Kinds::NUMBER => subject.text_to_number(),
            Some("true" | "false") => {
                subject.coerced(Kinds::BOOL, |truth| Expr::when(truth.is(Kinds::FALSE), "false".into(), "true".into()))
            }
            Some(text) if text.parse::<Number>().is_ok() => {
                subject.coerced(Kinds::NUMBER, |number| Self::any(number).text())
            }
            _ => subject.expr,
        };
        subject.same(known.expr)
    }

    pub fn compare(self, comparison: Comparison, other: Self) -> Expr {
        let compared = match (self.kinds, other.kinds) {
            (Kinds::NUMBER, _) | (_, Kinds::NUMBER) => {
                self.text_to_number().compare(comparison, other.text_to_number())
            }
            _ => self.expr.compare(comparison, other.expr),
        };
        compared.is(Kinds::TRUE)
    }

    pub fn arithmetic(self, sign: &str, other: Self) -> Self {
        let op = match sign {
            "+" => Op::Add,
            "-" => Op::Subtract,
            "*" => Op::Multiply,
            "/" => Op::Divide,
            _ => {
                let remainder = |operands: &[Value]| apply(&Op::Remainder, operands);
                Op::Call(Function::new("remainder", Kinds::NUMBER | Kinds::NULL, remainder).transparent())
            }
        };
        Self { expr: Expr::apply(op, [self.number(), other.number()]), kinds: Kinds::NUMBER }
    }

    pub fn is_empty(&self) -> Expr {
        self.expr.clone().shared(|it| {
            Expr::any([
                it().is(Kinds::ABSENT),
                Expr::apply(Op::Length, [it()]).same(0),
                it().same(Value::empty_object()),
            ])
        })
    }

    pub fn item(self, key: Self) -> Option<Self> {
        Some(Self::any(match key.as_literal_text() {
            Some(key) => self.expr.field(key).or_null(),
            None if key.kinds == Kinds::NUMBER => Expr::apply(Op::Index, [self.expr, key.expr]).or_null(),
            None => return None,
        }))
    }

    /// Translates a JUEL method call on this operand, such as `name.length()`, into a core expression. It knows some
    /// methods of Java's strings, lists and maps, and of Camunda's JSON library Spin, and returns `None` for any other
    /// method.
    pub fn method(self, name: &str, arguments: &[Self]) -> Option<Self> {
        let quoted = arguments.first().and_then(Self::as_literal_text).map(regex::escape);
        let test = match (name, arguments) {
            ("size" | "length", []) => {
                return Some(Self { expr: Expr::apply(Op::Length, [self.expr]), kinds: Kinds::NUMBER });
            }
            ("get" | "prop", [key]) => return self.item(key.clone()),
            ("value" | "stringValue" | "numberValue" | "boolValue" | "booleanValue" | "elements", []) => {
                return Some(self);
            }
            ("toString", []) => return Some(Self { expr: self.text(), kinds: Kinds::TEXT }),
            ("trim", []) => return Some(self.map_text(name, |text| text.trim().to_owned())),
            ("toLowerCase", []) => return Some(self.map_text(name, str::to_lowercase)),
            ("toUpperCase", []) => return Some(self.map_text(name, str::to_uppercase)),
            ("isEmpty", []) => self.is_empty(),
            ("equals", [other]) => self.expr.same(other.expr.clone()),
            ("containsKey" | "hasProp", [key]) => self.expr.field(key.as_literal_text()?).is(!Kinds::MISSING),
            ("equalsIgnoreCase", [_]) => matching(self.expr, &format!("(?i)^{}$", quoted?)),
            ("startsWith", [_]) => matching(self.expr, &format!("^{}", quoted?)),
            ("endsWith", [_]) => matching(self.expr, &format!("{}$", quoted?)),
            ("matches", [pattern]) => {
                let whole = Pattern::new(&format!("^(?:{})$", pattern.as_literal_text()?)).ok()?;
                Expr::apply(Op::Matches(whole), [self.expr])
            }
            ("contains", [wanted]) => self.expr.shared(|it| {
                let in_text = quoted.map(|quoted| matching(it(), &quoted));
                Expr::any([Expr::apply(Op::Contains, [it(), wanted.expr.clone()])].into_iter().chain(in_text))
            }),
            _ => return None,
        };
        Some(Self::boolean(test.is(Kinds::TRUE)))
    }

    fn map_text(self, name: &str, change: fn(&str) -> String) -> Self {
        let kinds = Kinds::TEXT | Kinds::NULL;
        let run = move |operands: &[Value]| operands[0].as_str().map_or(Value::Null, |text| change(text).into());
        Self { expr: Expr::call(Function::new(name, kinds, run), [self.expr]), kinds }
    }
}

fn matching(text: Expr, pattern: &str) -> Expr {
    Pattern::new(pattern).map_or(Expr::NULL, |pattern| Expr::apply(Op::Matches(pattern), [text]))
}
