//! The built-in functions of VBScript that conditions can use.

use std::ops::Range;

use everypath_core::expr::{Expr, Function, Kinds, Number, Op, Rounding, Time, Unit, Value, apply};
use everypath_core::source::suggest;

use super::operators::{DAY, Typed, rounded};
use super::tokens::Token;

const TEXT: Kinds = Kinds::TEXT;
const NUMBER: Kinds = Kinds::NUMBER;
const DATE: Kinds = Kinds::DATE_TIME;

type Run = fn(&[Value]) -> Option<Value>;

struct OpaqueFunction {
    name: &'static str,
    parameters: &'static [Kinds],
    gives: Kinds,
    run: Run,
}

const fn opaque(name: &'static str, parameters: &'static [Kinds], gives: Kinds, run: Run) -> OpaqueFunction {
    OpaqueFunction { name, parameters, gives, run }
}

/// The functions that the solver cannot follow, and can only try values on.
const OPAQUE: &[OpaqueFunction] = &[
    opaque("UCase", &[TEXT], TEXT, |it| Some(it[0].as_str()?.to_uppercase().into())),
    opaque("LCase", &[TEXT], TEXT, |it| Some(it[0].as_str()?.to_lowercase().into())),
    opaque("Trim", &[TEXT], TEXT, |it| Some(it[0].as_str()?.trim_matches(' ').into())),
    opaque("LTrim", &[TEXT], TEXT, |it| Some(it[0].as_str()?.trim_start_matches(' ').into())),
    opaque("RTrim", &[TEXT], TEXT, |it| Some(it[0].as_str()?.trim_end_matches(' ').into())),
    opaque("Left", &[TEXT, NUMBER], TEXT, |it| part(&it[0], 0, count(&it[1])?)),
    opaque("Right", &[TEXT, NUMBER], TEXT, |it| {
        part(&it[0], it[0].as_str()?.chars().count().saturating_sub(count(&it[1])?), usize::MAX)
    }),
    opaque("Mid", &[TEXT, NUMBER], TEXT, |it| part(&it[0], count(&it[1])?.checked_sub(1)?, usize::MAX)),
    opaque("Mid", &[TEXT, NUMBER, NUMBER], TEXT, |it| part(&it[0], count(&it[1])?.checked_sub(1)?, count(&it[2])?)),
    opaque("Replace", &[TEXT, TEXT, TEXT], TEXT, |it| {
        let (text, old) = (it[0].as_str()?, it[1].as_str()?);
        Some(if old.is_empty() { text.into() } else { text.replace(old, it[2].as_str()?).into() })
    }),
    opaque("InStr", &[TEXT, TEXT], NUMBER, |it| position(1, it[0].as_str()?, it[1].as_str()?)),
    opaque("InStr", &[NUMBER, TEXT, TEXT], NUMBER, |it| position(count(&it[0])?, it[1].as_str()?, it[2].as_str()?)),
    opaque("InStr", &[NUMBER, TEXT, TEXT, NUMBER], NUMBER, |it| {
        position(count(&it[0])?, &cased(&it[1], &it[3])?, &cased(&it[2], &it[3])?)
    }),
    opaque("StrComp", &[TEXT, TEXT], NUMBER, |it| Some((it[0].as_str()?.cmp(it[1].as_str()?) as i32).into())),
    opaque("StrComp", &[TEXT, TEXT, NUMBER], NUMBER, |it| {
        Some((cased(&it[0], &it[2])?.cmp(&cased(&it[1], &it[2])?) as i32).into())
    }),
    opaque("Abs", &[NUMBER], NUMBER, |it| Some(it[0].as_number()?.abs().into())),
    opaque("Year", &[DATE], NUMBER, |it| Some(moment(&it[0])?.property("year")?.into())),
    opaque("Month", &[DATE], NUMBER, |it| Some(moment(&it[0])?.property("month")?.into())),
    opaque("Day", &[DATE], NUMBER, |it| Some(moment(&it[0])?.property("day")?.into())),
    opaque("Hour", &[DATE], NUMBER, |it| Some(moment(&it[0])?.property("hour")?.into())),
    opaque("Minute", &[DATE], NUMBER, |it| Some(moment(&it[0])?.property("minute")?.into())),
    opaque("Weekday", &[DATE], NUMBER, |it| {
        Some(i32::from(moment(&it[0])?.civil()?.weekday().to_sunday_one_offset()).into())
    }),
    opaque("DateValue", &[DATE], DATE, |it| {
        Some(Time::new(Unit::DateTime, ticks(moment(&it[0])?, DAY) * Number::from(DAY)).into())
    }),
    opaque("DateDiff", &[TEXT, DATE, DATE], NUMBER, |it| {
        difference(it[0].as_str()?, moment(&it[1])?, moment(&it[2])?).map(Value::from)
    }),
];

/// The names of the VBScript functions that the solver can reason about. The list is used only to word the error for an
/// unknown function or for unsupported arguments.
const EXACT: &[&str] = &[
    "IsNull",
    "IsEmpty",
    "IsNumeric",
    "IsDate",
    "Len",
    "CDbl",
    "CSng",
    "CCur",
    "CStr",
    "CDate",
    "CBool",
    "Now",
    "Date",
    "DateAdd",
    "Int",
    "Fix",
    "CInt",
    "CLng",
    "Round",
];

pub(super) struct Functions {
    clock: Expr,
    /// Dates for the solver to try as arguments of date functions. If the condition contains the number 30, they
    /// include dates that are 30 days or 30 months away from the current time.
    dates: Vec<Value>,
}

impl Functions {
    pub fn new(clock: &Expr, tokens: &[(Token, Range<usize>)]) -> Self {
        let numbers = tokens
            .iter()
            .filter_map(|(token, _)| if let Token::Literal(value) = token { value.as_number() } else { None });
        let near = |number: Number| [0, 1, -1].map(|offset| number.trunc().saturating_add(offset.into()));
        let counts = [Number::ZERO].into_iter().chain(numbers.take(8)).flat_map(near).flat_map(|count| [count, -count]);
        let spans = counts.flat_map(|count| ["d", "m", "h", "yyyy"].map(|interval| (interval, count)));
        let dates = spans.filter_map(|(interval, count)| {
            let span = length(interval)?;
            Time::default_clock().plus(Time { amount: span.amount.checked_mul(count)?, ..span })
        });
        Self { clock: clock.clone(), dates: dates.map(Value::from).collect() }
    }

    pub fn call(&self, name: &str, arguments: Vec<Typed>) -> Result<Typed, String> {
        let is = |known: &str| known.eq_ignore_ascii_case(name);
        if let Some(result) = self.exact(&name.to_lowercase(), &arguments) {
            return Ok(result);
        }
        let Some(&OpaqueFunction { name, parameters, gives, run }) =
            OPAQUE.iter().find(|it| is(it.name) && it.parameters.len() == arguments.len())
        else {
            let mut known = EXACT.iter().chain(OPAQUE.iter().map(|it| &it.name));
            return Err(match known.clone().any(|known| is(known)) {
                true => format!("`{name}` is not modelled with these arguments"),
                false => format!("`{name}` is not a function that is modelled; {}", suggest(name, &mut known)),
            });
        };
        let function = Function::new(name, gives | Kinds::NULL, move |operands| run(operands).unwrap_or(Value::Null));
        let dates = if parameters.contains(&DATE) { self.dates.clone() } else { Vec::new() };
        let operands = arguments.into_iter().zip(parameters).map(|(argument, kinds)| argument.converted(*kinds));
        Ok(Typed::new(Expr::call(function.hinting(dates), operands), gives))
    }

    fn exact(&self, name: &str, arguments: &[Typed]) -> Option<Typed> {
        let as_type = |value: &Typed, kinds: Kinds| Typed::new(value.clone().converted(kinds), kinds);
        let is_type = |value: &Typed, kinds: Kinds| Typed::new(as_type(value, kinds).expr.is(kinds), Kinds::BOOL);
        let round = |name: &str, rounding: Rounding| {
            let function =
                Function::new(name, NUMBER | Kinds::NULL, move |operands| apply(&Op::Round(rounding), operands));
            let operands = arguments.iter().map(|argument| as_type(argument, NUMBER).expr);
            Typed::new(Expr::call(function.transparent(), operands), NUMBER)
        };
        Some(match (name, arguments) {
            ("int", [_]) => round("Int", Rounding::Floor),
            ("fix", [_]) => round("Fix", Rounding::TowardZero),
            ("cint", [_]) => round("CInt", Rounding::HalfEven),
            ("clng", [_]) => round("CLng", Rounding::HalfEven),
            ("round", [_] | [_, _]) => round("Round", Rounding::HalfEven),
            ("isnull", [value]) => Typed::new(value.expr.clone().is(Kinds::ABSENT), Kinds::BOOL),
            // A WorkflowGen data field is null until it is set, and never has VBScript's special value `Empty`, so
            // `IsEmpty` is always false.
            ("isempty", [_]) => Typed::constant(Value::FALSE),
            ("isnumeric", [value]) => is_type(value, NUMBER),
            ("isdate", [value]) => is_type(value, DATE),
            ("len", [value]) => Typed::new(Expr::apply(Op::Length, [as_type(value, TEXT).expr]), NUMBER),
            ("cdbl" | "csng" | "ccur", [value]) => as_type(value, NUMBER),
            ("cstr", [value]) => as_type(value, TEXT),
            ("cdate", [value]) => as_type(value, DATE),
            ("cbool", [value]) => as_type(value, Kinds::BOOL),
            ("now", []) => Typed::new(self.clock.clone(), DATE),
            ("date", []) => self.call("DateValue", vec![Typed::new(self.clock.clone(), DATE)]).ok()?,
            ("vbbinarycompare", []) => Typed::constant(0.into()),
            ("vbtextcompare", []) => Typed::constant(1.into()),
            ("dateadd", [Typed { expr: Expr::Const(Value::Text(interval)), .. }, count, date]) => {
                let span = Expr::apply(Op::Multiply, [as_type(count, NUMBER).expr, length(interval)?.into()]);
                Typed::new(Expr::apply(Op::Add, [as_type(date, DATE).expr, span]), DATE)
            }
            _ => return None,
        })
    }
}

fn count(value: &Value) -> Option<usize> {
    rounded(value)?.try_into().ok()
}

fn moment(value: &Value) -> Option<Time> {
    if let Value::Time(time) = value { Some(Time::new(Unit::DateTime, time.amount)) } else { None }
}

fn part(text: &Value, skipped: usize, length: usize) -> Option<Value> {
    Some(text.as_str()?.chars().skip(skipped).take(length).collect::<String>().into())
}

/// A text, prepared for comparison: in lower case if `mode` is 1 (`vbTextCompare`), and unchanged otherwise.
fn cased(text: &Value, mode: &Value) -> Option<String> {
    let text = text.as_str()?;
    Some(if *mode == 1.into() { text.to_lowercase() } else { text.to_owned() })
}

/// Where `wanted` first occurs in `text`, from `start` on. Positions count from 1, and 0 means that it does not occur.
fn position(start: usize, text: &str, wanted: &str) -> Option<Value> {
    let mut places = text.char_indices().zip(1_usize..).skip(start.checked_sub(1)?);
    Some(places.find(|((at, _), _)| text[*at..].starts_with(wanted)).map_or(0, |(_, place)| place).into())
}

/// The length of one interval of `DateAdd` or `DateDiff`, such as `d` for a day.
fn length(interval: &str) -> Option<Time> {
    let (unit, amount) = match interval.to_lowercase().as_str() {
        "yyyy" => (Unit::Months, 12),
        "q" => (Unit::Months, 3),
        "m" => (Unit::Months, 1),
        "ww" => (Unit::Duration, 7 * DAY),
        "d" | "y" | "w" => (Unit::Duration, DAY),
        "h" => (Unit::Duration, 3600),
        "n" => (Unit::Duration, 60),
        "s" => (Unit::Duration, 1),
        _ => return None,
    };
    Some(Time::new(unit, amount))
}

/// The number of whole periods, each `seconds` long, between the start of 1970 and `moment`.
fn ticks(moment: Time, seconds: impl Into<Number>) -> Number {
    (moment.amount / seconds.into()).floor()
}

/// VBScript's `DateDiff`: how many boundaries of the interval lie between two moments, such as midnights for `d`. The
/// interval `w` counts whole weeks, and `ww` counts Sundays.
fn difference(interval: &str, from: Time, to: Time) -> Option<Number> {
    let (span, week) = (length(interval)?, Number::from(7));
    let place = |moment: Time| match span.unit {
        Unit::Months => {
            let months = moment.property("year")? * Number::from(12) + moment.property("month")? - Number::ONE;
            Some((months / span.amount).floor())
        }
        // 1 January 1970 was a Thursday, so adding four days makes each week start on a Sunday.
        _ if interval.eq_ignore_ascii_case("ww") => Some(((ticks(moment, DAY) + Number::from(4)) / week).floor()),
        _ => Some(ticks(moment, span.amount)),
    };
    let count = place(to)? - place(from)?;
    Some(if interval.eq_ignore_ascii_case("w") { (count / week).trunc() } else { count })
}
