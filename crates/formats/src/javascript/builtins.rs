//! JavaScript's basic operations: what each computes on real values, and how the solver models it.

use std::slice::from_ref;
use std::sync::LazyLock;

use everypath_core::expr::{
    Comparison, Encoding, Expr, Function, Kinds, Number, Op, Pattern, Rounding, Time, Unit, Value, apply,
};

use super::sandbox;

const TRIM: &str = "trim()";
const LOWER: &str = "toLowerCase()";
const UPPER: &str = "toUpperCase()";

/// An expression that gives `value` if its type is among `kinds`. For a value of any other type, the lowered code is
/// abandoned and the embedded JavaScript engine runs the script instead.
pub(super) fn usually(value: Expr, kinds: Kinds) -> Expr {
    match &value {
        Expr::Const(constant) if constant.kinds().within(kinds) => value,
        _ => value.expecting(kinds, Expr::unusual()),
    }
}

/// Wraps the Rust closure `definition` so that an expression can call it, on terms as well as on real values. Coverage
/// does not look inside the wrapper, so the comparisons made there do not count as conditions that the user wrote.
fn transparent(name: &str, gives: Kinds, definition: fn(&[Value]) -> Value) -> Function {
    Function::new(name, gives, definition).transparent()
}

fn select<const N: usize>(arms: [Value; N]) -> Value {
    apply(&Op::Select, &arms)
}

/// Lowers JavaScript's `Boolean(value)`, which is false for values such as `0`, `""` and `null`.
pub(super) fn truthy(value: Expr) -> Expr {
    let function = transparent("", Kinds::BOOL, |operands| {
        let value = &operands[0];
        Value::any([value.is(Kinds::ABSENT | Kinds::FALSE), value.same(&0.into()), value.same(&"".into())]).fails()
    });
    Expr::call(function.identified_by("truthy"), [value])
}

static STRING: LazyLock<Function> = LazyLock::new(|| {
    let in_engine = Op::Call(sandbox::builtin("String(a)", Kinds::TEXT));
    let opaque = Function::new("String()", Kinds::TEXT, move |operands| match &operands[0] {
        text @ Value::Text(_) => text.clone(),
        Value::Missing => "undefined".into(),
        Value::Number(number) if !is_written_plainly(*number) => apply(&in_engine, operands),
        Value::List(_) | Value::Object(_) => apply(&in_engine, operands),
        other => other.to_string().into(),
    });
    let others = Op::Call(opaque.clone());
    opaque.modelled(move |operands| {
        each_arm(&operands[0], &|value| select([value.is(Kinds::TEXT), value.clone(), apply(&others, from_ref(value))]))
    })
});

/// Whether JavaScript prints this number in ordinary decimal notation with all of its digits, and not in a form such as
/// `1e+21`.
fn is_written_plainly(number: Number) -> bool {
    number.is_zero() || (number.abs() >= Number::new(1, 6) && number.mantissa().abs() < 1_000_000_000_000_000)
}

/// Lowers JavaScript's `String(value)`, which converts any value to text.
pub(super) fn to_text(value: Expr) -> Expr {
    match value {
        Expr::Const(Value::Text(_)) => value,
        _ => Expr::call(STRING.clone(), [value]),
    }
}

/// Lowers JavaScript's `Number(value)`, with null standing for `NaN`. An infinity becomes `1e28` or `-1e28`, so the
/// result should be used only in comparisons.
pub(super) fn to_number(value: Expr) -> Expr {
    static NUMBER: LazyLock<Function> = LazyLock::new(|| {
        let gives = Kinds::NUMBER | Kinds::NULL;
        let converted = Op::Call(sandbox::builtin("Math.max(-1e28, Math.min(a, 1e28))", gives));
        let opaque = Op::Call(Function::new("Number()", gives, move |operands| apply(&converted, operands)));
        let definition = move |operands: &[Value]| {
            let value = &operands[0];
            let odd = value.kinds().meets(Kinds::TEXT | Kinds::CONTAINER);
            select([
                value.is(Kinds::NUMBER),
                value.clone(),
                value.is(Kinds::NULL | Kinds::FALSE),
                0.into(),
                value.is(Kinds::TRUE),
                1.into(),
                value.is(Kinds::MISSING),
                Value::Null,
                if odd { apply(&opaque, operands) } else { Value::Null },
            ])
        };
        Function::new("", gives, definition.clone()).identified_by("to_number").modelled(definition)
    });
    Expr::call(NUMBER.clone(), [value])
}

/// Applies `test` to `value`. If `value` is a choice such as `c ? a : b`, the result is `c ? test(a) : test(b)`.
fn each_arm(value: &Value, test: &dyn Fn(&Value) -> Value) -> Value {
    let Some((Op::Select, parts)) = value.as_application() else { return test(value) };
    let is_result = |at: usize| at % 2 == 1 || at + 1 == parts.len();
    let parts =
        parts.iter().enumerate().map(|(at, part)| if is_result(at) { each_arm(part, test) } else { part.clone() });
    apply(&Op::Select, &parts.collect::<Vec<_>>())
}

/// Lowers JavaScript's `+`, `-`, `*` or `/`. A real run computes in floating point, while the solver ignores rounding
/// errors. As in JavaScript, `+` also joins texts.
pub(super) fn arithmetic(op: Op, a: Expr, b: Expr) -> Expr {
    let (symbol, compute): (_, fn(f64, f64) -> f64) = match op {
        Op::Add => ("+", |a, b| a + b),
        Op::Subtract => ("-", |a, b| a - b),
        Op::Multiply => ("*", |a, b| a * b),
        _ => ("/", |a, b| a / b),
    };
    let joins = op == Op::Add;
    let joined = move |operands: &[Value]| {
        let is_text = Value::any(operands.iter().map(|operand| operand.is(Kinds::TEXT)));
        if !joins || is_text == Value::FALSE {
            return Value::Null;
        }
        let texts = operands.iter().map(|operand| apply(&Op::Call(STRING.clone()), from_ref(operand)));
        select([is_text, apply(&Op::Concat, &texts.collect::<Vec<_>>()), Value::Null])
    };
    let gives = Kinds::NUMBER | Kinds::TEXT;
    let function = Function::new(symbol, gives | Kinds::NULL, move |operands| {
        floats(operands, compute).unwrap_or_else(|| joined(operands))
    });
    let function = function.modelled(move |operands| {
        let numbers = Value::all(operands.iter().map(|operand| operand.is(Kinds::NUMBER)));
        select([numbers, apply(&op, operands), joined(operands)])
    });
    usually(Expr::call(function, [a, b]), gives)
}

/// Calls `compute` on the first and last operands, converted to floats. Returns `None` if either is not a number, or if
/// the engine's decimal numbers cannot hold the result, as with `NaN`.
fn floats(operands: &[Value], compute: impl Fn(f64, f64) -> f64) -> Option<Value> {
    let result = compute(operands.first()?.as_float()?, operands.last()?.as_float()?) + 0.0;
    Value::from_float(result).filter(|value| value.as_float() == Some(result))
}

/// Lowers a call of `Math.<name>`, such as `Math.floor`, or the operator `%`. Returns `None` for a function that cannot
/// be lowered.
pub(super) fn numeric(name: &str, operands: Vec<Expr>) -> Option<Expr> {
    fn lesser([a, b]: [&Value; 2], then: &Value, otherwise: &Value) -> Value {
        select([apply(&Op::Compare(Comparison::Less), &[a.clone(), b.clone()]), then.clone(), otherwise.clone()])
    }
    let in_floats = |op: Op, compute: fn(f64, f64) -> f64| {
        let run = move |operands: &[Value]| floats(operands, compute).unwrap_or(Value::Null);
        Function::new(name, Kinds::NUMBER | Kinds::NULL, run).modelled(move |operands| apply(&op, operands))
    };
    let function = match (name, operands.len()) {
        ("min", 2) => transparent(name, Kinds::NUMBER, |it| lesser([&it[0], &it[1]], &it[0], &it[1])),
        ("max", 2) => transparent(name, Kinds::NUMBER, |it| lesser([&it[0], &it[1]], &it[1], &it[0])),
        ("abs", 1) => transparent(name, Kinds::NUMBER, |it| {
            lesser([&it[0], &0.into()], &apply(&Op::Subtract, &[0.into(), it[0].clone()]), &it[0])
        }),
        ("floor", 1) => in_floats(Op::Round(Rounding::Floor), |a, _| a.floor()),
        ("ceil", 1) => in_floats(Op::Round(Rounding::Ceiling), |a, _| a.ceil()),
        ("trunc", 1) => in_floats(Op::Round(Rounding::TowardZero), |a, _| a.trunc()),
        ("round", 1) => {
            in_floats(Op::Round(Rounding::HalfCeiling), |a, _| if a - a.floor() < 0.5 { a.floor() } else { a.ceil() })
        }
        ("%", 2) => in_floats(Op::Remainder, |a, b| a % b),
        _ => return None,
    };
    let operands = operands.into_iter().map(|operand| usually(operand, Kinds::NUMBER));
    Some(usually(Expr::call(function, operands), Kinds::NUMBER))
}

/// An expression that adds up a list of numbers in floating point, from first to last, so that it rounds as JavaScript
/// would.
pub(super) fn sum(list: Expr) -> Expr {
    let add = |total: Value, item: &Value| floats(&[total, item.clone()], |a, b| a + b);
    let function = Function::new("sum", Kinds::NUMBER | Kinds::NULL, move |operands| {
        operands[0].parts().try_fold(0.into(), add).unwrap_or(Value::Null)
    });
    usually(Expr::call(function.modelled(|operands| apply(&Op::Sum, operands)), [list]), Kinds::NUMBER)
}

/// `value.length`, which counts a text in UTF-16 units.
pub(super) fn length(value: Expr) -> Expr {
    fn of(operands: &[Value]) -> Value {
        each_arm(&operands[0], &|value| match value {
            Value::Text(text) => text.encode_utf16().count().into(),
            _ => select([
                value.is(Kinds::LIST | Kinds::TEXT),
                apply(&Op::Length, from_ref(value)),
                value.field("length"),
            ]),
        })
    }
    Expr::call(transparent("length", Kinds::ANY, of), [value])
}

/// The milliseconds since 1970 of a date and time, or of a text that spells one in ISO 8601.
pub(super) fn milliseconds(moment: Expr) -> Expr {
    let epoch = Time::new(Unit::DateTime, 0);
    let since =
        Expr::apply(Op::Subtract, [Expr::apply(Op::Decode(Encoding::Time(Unit::DateTime)), [moment]), epoch.into()]);
    usually(Expr::apply(Op::Divide, [since, Time::new(Unit::Duration, Number::new(1, 3)).into()]), Kinds::NUMBER)
}

/// `trim`, `toLowerCase` or `toUpperCase` of a text.
pub(super) fn tidied(method: &str, text: Expr) -> Option<Expr> {
    let (name, change): (_, fn(&str) -> String) = match method {
        "trim" => (TRIM, |text| text.trim_matches(|it: char| it.is_whitespace() || it == '\u{feff}').to_owned()),
        "toLowerCase" => (LOWER, str::to_lowercase),
        "toUpperCase" => (UPPER, str::to_uppercase),
        _ => return None,
    };
    let function =
        Function::new(name, Kinds::TEXT, move |operands| change(operands[0].as_str().unwrap_or_default()).into());
    Some(Expr::call(function, [usually(text, Kinds::TEXT)]))
}

/// A search for a literal text, as made by JavaScript's `includes("x")`, `startsWith("x")` or `endsWith("x")`. It can
/// be set to ignore case or surrounding spaces, so that the solver can treat `name.trim().startsWith("x")` as a
/// condition on `name` itself.
#[derive(Clone, Debug)]
pub(super) struct Search {
    needle: String,
    at_start: bool,
    at_end: bool,
    padded: bool,
    any_case: bool,
}

impl Search {
    pub fn new(method: &str, needle: &str) -> Self {
        let (at_start, at_end) = (method == "startsWith", method == "endsWith");
        Self { needle: needle.to_owned(), at_start, at_end, padded: false, any_case: false }
    }

    pub fn within(self, text: Expr) -> Expr {
        let search = self.clone();
        let function = Function::new(format!("{self:?}"), Kinds::BOOL, move |operands| {
            let (text, needle) = (operands[0].as_str().unwrap_or_default(), search.needle.as_str());
            match (search.at_start, search.at_end) {
                (true, _) => text.starts_with(needle).into(),
                (_, true) => text.ends_with(needle).into(),
                _ => text.contains(needle).into(),
            }
        });
        Expr::call(function.modelled(move |operands| self.as_pattern(&operands[0])), [text])
    }

    fn as_pattern(&self, text: &Value) -> Value {
        each_arm(text, &|text| match text.as_application() {
            Some((Op::Call(function), [inner])) if let Some(search) = self.before(&function.name) => {
                search.as_pattern(inner)
            }
            _ => {
                let (flags, gap) = (if self.any_case { "(?i)" } else { "" }, if self.padded { r"\s*" } else { "" });
                let start = if self.at_start { format!("^{gap}") } else { String::new() };
                let end = if self.at_end { format!("{gap}$") } else { String::new() };
                let pattern = Pattern::new(&format!("{flags}{start}{}{end}", regex::escape(&self.needle)));
                pattern.map_or(Value::FALSE, |pattern| apply(&Op::Matches(pattern), from_ref(text)).holds())
            }
        })
    }

    /// Restates a search in the result of `function` as a search in its argument. For example, finding "a" in
    /// `text.toLowerCase()` is finding "a" or "A" in `text`. Gives `None` if there is no equivalent search.
    fn before(&self, function: &str) -> Option<Self> {
        let needle = &self.needle;
        match function {
            TRIM if needle.trim() == needle => Some(Self { padded: true, ..self.clone() }),
            LOWER if *needle == needle.to_lowercase() => Some(Self { any_case: true, ..self.clone() }),
            UPPER if *needle == needle.to_uppercase() && needle.is_ascii() => {
                Some(Self { any_case: true, ..self.clone() })
            }
            _ => None,
        }
    }
}

/// Translates a JavaScript regular expression into a [`Pattern`], the kind that the solver can reason about. Returns
/// `None` if it uses a flag or syntax that a `Pattern` lacks or reads differently.
pub(super) fn pattern(source: &str, flags: &str) -> Option<Pattern> {
    let mut translated = String::from(if flags.contains('i') { "(?i)" } else { "" });
    let (mut letters, mut in_class) = (source.chars(), false);
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => match letters.next()? {
                'd' => translated.push_str("[0-9]"),
                'D' => translated.push_str("[^0-9]"),
                'w' => translated.push_str("[0-9A-Za-z_]"),
                'W' => translated.push_str("[^0-9A-Za-z_]"),
                'b' if !in_class => translated.push_str(r"(?-u:\b)"),
                known @ ('s' | 'S' | 'n' | 'r' | 't') => translated.extend(['\\', known]),
                other if other.is_alphanumeric() => return None,
                other => translated.push_str(&regex::escape(&other.to_string())),
            },
            '[' | '&' | '~' if in_class => translated.extend(['\\', letter]),
            '.' if !in_class => translated.push_str(r"[^\n\r]"),
            _ => {
                in_class = (in_class || letter == '[') && letter != ']';
                translated.push(letter);
            }
        }
    }
    let is_plain =
        flags.chars().all(|flag| "igu".contains(flag)) && !["[]", "[^]", "--"].iter().any(|odd| source.contains(odd));
    if is_plain { Pattern::new(&translated).ok() } else { None }
}
