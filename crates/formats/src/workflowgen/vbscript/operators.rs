//! What VBScript's operators mean. A null operand makes the result null, except with `&` and where the other operand
//! decides a logical result alone, as in `False And Null`.

use everypath_core::expr::{Comparison, Encoding, Expr, Function, Kinds, Number, Op, Time, Unit, Value};
use rust_decimal::MathematicalOps;

use super::tokens::date;

pub(super) const DAY: i64 = 86_400;

/// An expression that gives null, or a value of one type.
#[derive(Clone, Debug)]
pub struct Typed {
    pub expr: Expr,
    /// The type of the value: text, number, date and time, or boolean. Any other kinds mark a value that is only tested
    /// for null.
    pub kinds: Kinds,
}

impl Typed {
    pub(super) fn new(expr: Expr, kinds: Kinds) -> Self {
        Self { expr, kinds }
    }

    pub(super) fn constant(value: Value) -> Self {
        Self { kinds: value.kinds().as_types(), expr: value.into() }
    }

    /// Converts the value to the type `kinds`. The result is null if the value cannot be read as that type.
    pub(super) fn converted(self, kinds: Kinds) -> Expr {
        let Self { expr, kinds: own } = self;
        let is_constant = matches!(expr, Expr::Const(_));
        let converted = match (own, kinds, expr) {
            (_, _, expr) if own == kinds || own == Kinds::NULL => return expr,
            (Kinds::TEXT, Kinds::DATE_TIME, Expr::Const(Value::Text(text))) => {
                date(&text).map_or(Expr::NULL, Expr::from)
            }
            (Kinds::TEXT, Kinds::DATE_TIME, expr) => Expr::apply(Op::Decode(Encoding::Time(Unit::DateTime)), [expr]),
            (Kinds::TEXT, Kinds::NUMBER, expr) => Expr::apply(Op::Decode(Encoding::Number), [expr]),
            (Kinds::TEXT, Kinds::BOOL, expr) => {
                let is =
                    |word: &str| Expr::any([word.to_owned(), word.to_lowercase()].map(|word| expr.clone().same(word)));
                Expr::apply(Op::Select, [is("True"), true.into(), is("False"), false.into(), Expr::NULL])
            }
            (Kinds::NUMBER, Kinds::BOOL, expr) => Expr::apply(Op::Not, [equal(expr, 0.into())]),
            (Kinds::BOOL, Kinds::NUMBER, expr) => by_truth(expr, (-1).into(), 0.into()),
            (Kinds::BOOL, Kinds::TEXT, expr) => by_truth(expr, "True".into(), "False".into()),
            (_, Kinds::TEXT, expr) => strict("CStr", Kinds::TEXT, vec![expr], |it| {
                Some(it[0].as_saved().as_str().map_or_else(|| it[0].to_string(), str::to_owned).into())
            }),
            _ => Expr::NULL,
        };
        if is_constant { converted.evaluate_with(&[]).map_or(converted, Expr::Const) } else { converted }
    }
}

fn by_truth(truth: Expr, yes: Expr, no: Expr) -> Expr {
    Expr::apply(Op::Select, [truth.clone(), yes, truth.is(Kinds::FALSE), no, Expr::NULL])
}

/// An expression that calls `run` as an opaque function, and gives null where `run` returns `None`.
fn strict(name: &str, gives: Kinds, operands: Vec<Expr>, run: fn(&[Value]) -> Option<Value>) -> Expr {
    Expr::call(Function::new(name, gives | Kinds::NULL, move |operands| run(operands).unwrap_or(Value::Null)), operands)
}

fn equal(left: Expr, right: Expr) -> Expr {
    let nullable =
        [&left, &right].into_iter().filter(|side| !matches!(side, Expr::Const(value) if *value != Value::Null));
    let is_null = Expr::any(nullable.map(|side| side.clone().is(Kinds::ABSENT)));
    Expr::when(is_null, Expr::NULL, left.same(right))
}

fn days(count: Expr) -> Expr {
    Expr::apply(Op::Multiply, [count, Time::new(Unit::Duration, DAY).into()])
}

/// Applies a binary operator. `symbol` must be in lower case.
pub(super) fn binary(symbol: &str, left: Typed, right: Typed) -> Typed {
    let either = |kinds: Kinds| left.kinds == kinds || right.kinds == kinds;
    let common =
        [Kinds::DATE_TIME, Kinds::NUMBER, Kinds::BOOL].into_iter().find(|kinds| either(*kinds)).unwrap_or(Kinds::TEXT);
    let both = |kinds: Kinds| [left.clone().converted(kinds), right.clone().converted(kinds)];
    let not = |operand: Expr| Expr::apply(Op::Not, [operand]);
    let number = |op: Op| Typed::new(Expr::apply(op, both(Kinds::NUMBER)), Kinds::NUMBER);
    let whole = |run: fn(&[Value]) -> Option<Value>| {
        Typed::new(strict(symbol, Kinds::NUMBER, both(Kinds::NUMBER).into(), run), Kinds::NUMBER)
    };
    let compare = |comparison: Comparison| Expr::apply(Op::Compare(comparison), both(common));
    let alike = |[left, right]: [Expr; 2]| equal(left, right);
    let truth = match symbol {
        "+" | "-" if common == Kinds::DATE_TIME => return with_dates(symbol, left, right),
        "+" if common == Kinds::TEXT => return Typed::new(Expr::apply(Op::Concat, both(common)), common),
        "&" => {
            let texts = both(Kinds::TEXT).map(|text| text.expecting(Kinds::TEXT, "".into()));
            return Typed::new(Expr::apply(Op::Concat, texts), Kinds::TEXT);
        }
        "+" => return number(Op::Add),
        "-" => return number(Op::Subtract),
        "*" => return number(Op::Multiply),
        "/" => return number(Op::Divide),
        "^" => return whole(|it| Some(it[0].as_number()?.checked_powd(it[1].as_number()?)?.into())),
        "\\" => return whole(|it| Some(rounded(&it[0])?.checked_div(rounded(&it[1])?)?.trunc().into())),
        "mod" => return whole(|it| Some(rounded(&it[0])?.checked_rem(rounded(&it[1])?)?.into())),
        "=" => alike(both(common)),
        "<>" | "><" => not(alike(both(common))),
        "<" => compare(Comparison::Less),
        ">" => compare(Comparison::Greater),
        "<=" | "=<" => compare(Comparison::AtMost),
        ">=" | "=>" => compare(Comparison::AtLeast),
        "and" => Expr::all(both(Kinds::BOOL)),
        "or" => Expr::any(both(Kinds::BOOL)),
        "xor" => not(alike(both(Kinds::BOOL))),
        "eqv" => alike(both(Kinds::BOOL)),
        _ => Expr::any([not(left.converted(Kinds::BOOL)), right.converted(Kinds::BOOL)]),
    };
    Typed::new(truth, Kinds::BOOL)
}

/// Applies `+` or `-` where an operand is a date. A number counts days, and so does the difference of two dates.
fn with_dates(symbol: &str, left: Typed, right: Typed) -> Typed {
    let op = if symbol == "+" { Op::Add } else { Op::Subtract };
    if left.kinds == right.kinds {
        return Typed::new(
            Expr::apply(Op::Divide, [Expr::apply(op, [left.expr, right.expr]), days(1.into())]),
            Kinds::NUMBER,
        );
    }
    let operand =
        |side: Typed| if side.kinds == Kinds::DATE_TIME { side.expr } else { days(side.converted(Kinds::NUMBER)) };
    Typed::new(Expr::apply(op, [left, right].map(operand)), Kinds::DATE_TIME)
}

/// Rounds to the nearest whole number, with halves going to the even one.
pub(super) fn rounded(value: &Value) -> Option<Number> {
    Some(value.as_number()?.round())
}
