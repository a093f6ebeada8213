//! The operations that every language lowers into, and what they give for concrete operands.
//!
//! No operation fails: operands of the wrong kind give null, or `Missing` where it says so. A
//! language that raises an error tests for that and uses [`Expr::fail`](super::Expr::fail).

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::{Comparison, Kinds, Number, Rounding, Text, Time, Unit, Value};

/// The longest text that an expression may build.
pub(super) const MAX_TEXT: usize = 16 << 20;
/// The longest list that an expression may build, and how many items its loops may go through.
pub const MAX_ITEMS: usize = 1_000_000;
/// A run fails at those limits. The solver applies operations outside any run, and gets null at this multiple.
const OUTER_LIMIT: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// `[object]`: its field, or `Missing`.
    Field(Text),
    /// `[object]`: its field, or null. On a list, that field of each item, and on a time, that part, as in FEEL.
    Get(Text),
    /// `[list, index]`: counted from 0, or from the end if negative; `Missing` if there is none.
    Index,
    /// `[object, value]`: the object with that field set, or removed by `Missing`. What is no object counts as `{}`.
    With(Text),
    /// `[under, over]`: the fields of both. What is no object counts as `{}`.
    Merge,
    /// `[value]`: null in place of `Missing`.
    OrNull,
    /// `[value]`: whether its tag is one of these.
    Is(Kinds),
    /// `[a, b]`: deep equality; always a boolean.
    Same,
    /// `[a, b]`: FEEL's `=`, which is null for values of different types unless one is null.
    Equal,
    /// `[a, b]`: of two numbers, two texts or two times of one unit.
    Compare(Comparison),
    /// Any number of operands, in three-valued logic: what is no boolean counts as null.
    And,
    Or,
    Not,
    /// `[a, b]`: of numbers, or times and spans. `Add` also joins two texts.
    Add,
    Subtract,
    Multiply,
    Divide,
    /// `[dividend, divisor]`: what is left over, with the sign of the divisor.
    Modulo,
    /// `[dividend, divisor]`: what is left over, with the sign of the dividend.
    Remainder,
    /// `[number]`: to a whole number. `[number, places]`: to so many decimal places.
    Round(Rounding),
    /// `[date, or date and time]`: its date, or its time of day, where it was written.
    Extract(Unit),
    /// `[list]`: of numbers; 0 if it is empty.
    Sum,
    /// `[list or text]`.
    Length,
    /// Any number of texts, joined.
    Concat,
    /// `[text]`: whether the pattern occurs in it.
    Matches(Pattern),
    /// `[list, item]`.
    Contains,
    /// `[text]`: the value that it spells.
    Decode(Encoding),
    /// `[when, then, when, then, ..., otherwise]`: the first `then` whose `when` is true.
    Select,
    /// `[when, item, when, item, ...]`: the list of the items whose `when` is true.
    Filter,
    /// Code that the solver cannot see into. It tries values on it, and proves nothing through it.
    Call(Function),
    /// `[condition]` gives the condition. As the condition of an `If`, it says that the first branch is for everyday data
    /// and the second for odd data. A search tries the everyday data first, and the second branch is also taken if the
    /// first one meets [`Expr::unusual`](super::Expr::unusual).
    Usually,
    /// `[condition]`: the same. As the condition of an `If`, it tells a search that other data does not occur.
    WellTyped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    /// Gives `Missing` for what is not JSON.
    Json,
    Number,
    /// ISO 8601. A time of this unit is left as it is.
    Time(Unit),
}

impl Encoding {
    pub fn decode(self, value: &Value) -> Value {
        match (self, value) {
            (Self::Json, Value::Text(text)) => serde_json::from_str(text).unwrap_or_default(),
            (Self::Json, _) => Value::Missing,
            (Self::Number, Value::Text(text)) if !text.contains('_') => {
                text.parse::<Number>().map_or(Value::Null, Value::from)
            }
            (Self::Time(unit), Value::Text(text)) => Time::parse(unit, text).map_or(Value::Null, Value::from),
            (Self::Time(unit), Value::Time(time)) if time.unit == unit => value.clone(),
            _ => Value::Null,
        }
    }

    /// The tag of what a text that spells nothing decodes to.
    pub fn undecodable(self) -> Kinds {
        if self == Self::Json { Kinds::MISSING } else { Kinds::NULL }
    }

    pub fn kinds(self) -> Kinds {
        self.undecodable()
            | match self {
                Self::Json => Kinds::JSON,
                Self::Number => Kinds::NUMBER,
                Self::Time(unit) => unit.kind(),
            }
    }
}

/// A regular expression.
#[derive(Clone, Debug)]
pub struct Pattern(Arc<regex::Regex>);

impl Pattern {
    pub fn new(source: &str) -> Result<Self, String> {
        match regex::Regex::new(source) {
            Ok(regex) => Ok(Self(Arc::new(regex))),
            Err(error) => {
                Err(error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned())
            }
        }
    }

    pub fn source(&self) -> &str {
        self.0.as_str()
    }

    pub fn occurs_in(&self, text: &str) -> bool {
        self.0.is_match(text)
    }
}

/// A pure function of concrete values. Two that share an identity, which is the name unless it is set,
/// must give the same results.
#[derive(Clone)]
pub struct Function {
    pub name: Text,
    /// Every tag that a result can have.
    pub gives: Kinds,
    /// Values worth trying as its operands or their fields, such as the constants in its source.
    pub hints: Arc<[Value]>,
    identity: u64,
    run: Arc<Run>,
    pub(super) model: Option<Arc<Run>>,
    pub(super) reader: Option<Arc<Reader>>,
}

type Run = dyn Fn(&[Value]) -> Value + Send + Sync;
type Reader = dyn Fn(&Op, &[Value]) -> Option<Value> + Send + Sync;

impl Function {
    pub fn new(name: impl Into<Text>, gives: Kinds, run: impl Fn(&[Value]) -> Value + Send + Sync + 'static) -> Self {
        let name = name.into();
        Self {
            identity: super::term::digest(&name),
            name,
            gives,
            hints: Arc::default(),
            run: Arc::new(run),
            model: None,
            reader: None,
        }
    }

    pub fn identified_by(self, identity: impl Hash) -> Self {
        Self { identity: super::term::digest(identity), ..self }
    }

    /// `model` gives what stands for a call while an operand holds a term, such as exact arithmetic for a float's.
    pub fn modelled(self, model: impl Fn(&[Value]) -> Value + Send + Sync + 'static) -> Self {
        Self { model: Some(Arc::new(model)), ..self }
    }

    /// `reader` gets an operation of one operand, such as reading a field, and the operands of a call. Where it can,
    /// it says what that operation gives for the result of the call.
    pub fn readable(self, reader: impl Fn(&Op, &[Value]) -> Option<Value> + Send + Sync + 'static) -> Self {
        Self { reader: Some(Arc::new(reader)), ..self }
    }

    /// For a function that is written in core operations, so that its one definition serves for terms too.
    pub fn transparent(self) -> Self {
        Self { model: Some(self.run.clone()), ..self }
    }

    /// Like [`Function::modelled`], where `model` also gets the opaque call, for the data that it does not cover.
    pub fn partly_modelled(self, model: impl Fn(&[Value], Value) -> Value + Send + Sync + 'static) -> Self {
        let opaque = Op::Call(self.clone());
        self.modelled(move |operands| model(operands, super::apply(&opaque, operands)))
    }

    pub fn hinting(self, hints: impl IntoIterator<Item = Value>) -> Self {
        Self { hints: hints.into_iter().collect(), ..self }
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

macro_rules! identified_by {
    ($type:ty, $it:ident => $identity:expr) => {
        impl PartialEq for $type {
            fn eq(&self, other: &Self) -> bool {
                let [a, b] = [self, other].map(|$it| $identity);
                a == b
            }
        }
        impl Eq for $type {}
        impl Hash for $type {
            fn hash<H: Hasher>(&self, state: &mut H) {
                let $it = self;
                $identity.hash(state);
            }
        }
    };
}

identified_by!(Pattern, it => it.source());
identified_by!(Function, it => it.identity);

impl Op {
    /// Whether it is one of the operations of arithmetic on two operands.
    pub fn is_arithmetic(&self) -> bool {
        matches!(self, Self::Add | Self::Subtract | Self::Multiply | Self::Divide | Self::Modulo | Self::Remainder)
    }

    /// The result for operands whose parts that matter are concrete.
    pub(super) fn compute(&self, operands: &[Value]) -> Value {
        use Value::{List, Missing, Null};
        match (self, operands) {
            (Self::Field(key), [object]) => object.field(key),
            (Self::Get(_), [list @ List(_)]) => list.map_parts(|item| super::apply(self, std::slice::from_ref(item))),
            (Self::Get(key), [Value::Time(time)]) => time.property(key).map_or(Null, Value::from),
            (Self::Get(key), [object]) => super::apply(&Self::OrNull, &[object.field(key)]),
            (Self::Index, [List(items), Value::Number(index)]) => item(items, *index).cloned().unwrap_or_default(),
            (Self::Index, _) => Missing,
            (Self::With(key), [object, value]) => {
                let mut fields = object.as_object().cloned().unwrap_or_default();
                match value {
                    Missing => fields.shift_remove(key),
                    _ => fields.insert(key.clone(), value.clone()),
                };
                Value::Object(fields.into())
            }
            (Self::Merge, _) => Value::object(
                operands.iter().filter_map(Value::as_object).flatten().map(|(key, value)| (key, value.clone())),
            ),
            (Self::OrNull, [Missing]) => Null,
            (Self::OrNull, [value]) => value.clone(),
            (Self::Is(kinds), [value]) => value.kinds().within(*kinds).into(),
            (Self::Same, [a, b]) => (a == b).into(),
            (Self::Equal, [a, b]) => match [a, b].map(|side| side.kinds().within(Kinds::ABSENT)) {
                [false, false] if a.kinds().as_types() != b.kinds().as_types() => Null,
                [false, false] => (a == b).into(),
                [a, b] => (a == b).into(),
            },
            (Self::Compare(comparison), [a, b]) => {
                order(a, b).map_or(Null, |ordering| comparison.accepts(ordering).into())
            }
            (Self::Not, [Value::Bool(truth)]) => (!truth).into(),
            (Self::Add, [Value::Text(_), _]) => Self::Concat.compute(operands),
            (_, [a, b]) if self.is_arithmetic() => self.arithmetic(a, b).unwrap_or(Null),
            (Self::Round(_), [number]) => self.compute(&[number.clone(), 0.into()]),
            (Self::Round(rounding), [Value::Number(number), Value::Number(places)]) => {
                let places = i64::try_from(places.trunc()).ok();
                places.and_then(|places| rounding.to_places(*number, places)).map_or(Null, Value::from)
            }
            (Self::Extract(unit), [Value::Time(time)]) => time.extract(*unit).map_or(Null, Value::from),
            (Self::Sum, [List(items)]) => items
                .iter()
                .try_fold(Number::ZERO, |sum, item| sum.checked_add(item.as_number()?))
                .map_or(Null, Value::from),
            (Self::Length, [List(items)]) => items.len().into(),
            (Self::Length, [Value::Text(text)]) => text.chars().count().into(),
            (Self::Concat, _) => {
                let joined = operands.iter().map(Value::as_str).collect::<Option<String>>();
                joined.map_or(Null, |text| bounded(text.into()))
            }
            (Self::Matches(pattern), [Value::Text(text)]) => pattern.occurs_in(text).into(),
            (Self::Contains, [List(items), wanted]) => items.contains(wanted).into(),
            (Self::Decode(encoding), [text]) => encoding.decode(text),
            (Self::Call(function), _) => bounded((function.run)(operands)),
            _ => Null,
        }
    }

    fn arithmetic(&self, a: &Value, b: &Value) -> Option<Value> {
        let numbers = |a: Number, b: Number| match self {
            Self::Add => a.checked_add(b),
            Self::Subtract => a.checked_sub(b),
            Self::Multiply => a.checked_mul(b),
            Self::Modulo => modulo(a, b),
            Self::Remainder => a.checked_rem(b),
            _ => a.checked_div(b),
        };
        let scaled = |span: &Time, factor: Number| {
            let amount = numbers(span.amount, factor).filter(|_| span.unit.is_span())?;
            Some(Time { amount: if span.unit == Unit::Months { amount.trunc() } else { amount }, ..*span }.into())
        };
        match (self, a, b) {
            (_, Value::Number(a), Value::Number(b)) => numbers(*a, *b).map(Value::from),
            (Self::Add, Value::Time(a), Value::Time(b)) => a.plus(*b).or_else(|| b.plus(*a)).map(Value::from),
            (Self::Subtract, Value::Time(a), Value::Time(b)) if b.unit.is_span() => {
                a.plus(Time { amount: -b.amount, ..*b }).map(Value::from)
            }
            (Self::Subtract, Value::Time(a), Value::Time(b))
                if !a.unit.is_span() && (a.unit == Unit::Clock) == (b.unit == Unit::Clock) =>
            {
                Some(Time::new(Unit::Duration, numbers(a.amount, b.amount)?).into())
            }
            (Self::Divide, Value::Time(a), Value::Time(b)) if a.unit == b.unit && a.unit.is_span() => {
                numbers(a.amount, b.amount).map(Value::from)
            }
            (Self::Multiply | Self::Divide, Value::Time(span), Value::Number(factor))
            | (Self::Multiply, Value::Number(factor), Value::Time(span)) => scaled(span, *factor),
            _ => None,
        }
    }
}

fn modulo(dividend: Number, divisor: Number) -> Option<Number> {
    let rest = dividend.checked_rem(divisor)?;
    Some(if rest.is_zero() || rest.is_sign_negative() == divisor.is_sign_negative() { rest } else { rest + divisor })
}

pub(super) fn is_oversized(value: &Value, times: usize) -> bool {
    match value {
        Value::Text(text) => text.len() > times * MAX_TEXT,
        Value::List(items) => items.len() > times * MAX_ITEMS,
        _ => false,
    }
}

fn bounded(value: Value) -> Value {
    if is_oversized(&value, OUTER_LIMIT) { Value::Null } else { value }
}

fn item(items: &[Value], index: Number) -> Option<&Value> {
    let index = i64::try_from(index).ok().filter(|_| index.is_integer())?;
    items.get(usize::try_from(if index < 0 { index + items.len() as i64 } else { index }).ok()?)
}

fn order(a: &Value, b: &Value) -> Option<Ordering> {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => Some(a.cmp(b)),
        (Value::Text(a), Value::Text(b)) => Some(a.cmp(b)),
        (Value::Time(a), Value::Time(b)) if a.unit == b.unit => Some(a.amount.cmp(&b.amount)),
        _ => None,
    }
}
