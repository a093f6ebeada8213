//! One of the values, or ranges of values, that a parameter can take.

use fastrand::Rng;
use rust_decimal::prelude::ToPrimitive;

use super::field_place::has_value;
use super::random_text::RandomText;
use crate::expr::{Comparison, Number, Op, Value, apply};

#[derive(Clone, Debug)]
pub struct Choice {
    pub name: String,
    pub values: Values,
}

#[derive(Clone, Debug)]
pub enum Values {
    /// A single value. `Missing` means that the row leaves the field out.
    One(Value),
    /// A range of numbers. Each row with this choice gets a random multiple of `step` from `low` to `high` inclusive,
    /// which are both such multiples.
    Range { low: Number, high: Number, step: Number },
    /// Each row with this choice gets a random text that matches a regular expression.
    Pattern(RandomText),
}

impl Choice {
    /// A choice that is named after its value.
    pub fn of(value: Value) -> Self {
        let name = match &value {
            Value::Missing => "absent".to_owned(),
            Value::Text(text) if text.is_empty() => "empty".to_owned(),
            value => plain_text(value),
        };
        Self { name, values: Values::One(value) }
    }

    /// The choice's single value, or `None` for a range or a pattern.
    pub fn value(&self) -> Option<&Value> {
        match &self.values {
            Values::One(value) => Some(value),
            _ => None,
        }
    }

    /// Whether `value` is one of the values that this choice stands for, as 5 is for the range `1:9`. The result is
    /// true or false for a known value. For a term, it is a condition for the solver, such as `1 <= x and x <= 9`.
    pub fn includes(&self, value: &Value) -> Value {
        let compare = |comparison, bound: Number| apply(&Op::Compare(comparison), &[value.clone(), bound.into()]);
        match &self.values {
            Values::One(own) => has_value(value, own),
            Values::Range { low, high, .. } => {
                Value::all([compare(Comparison::AtLeast, *low), compare(Comparison::AtMost, *high)])
            }
            Values::Pattern(pattern) => apply(&Op::Matches(pattern.whole.clone()), std::slice::from_ref(value)),
        }
    }

    pub fn draw(&self, rng: &mut Rng) -> Value {
        match &self.values {
            Values::One(value) => value.clone(),
            Values::Range { low, high, step } => {
                let steps = high.checked_sub(*low).and_then(|width| width.checked_div(*step)?.to_u64());
                let offset = Number::from(rng.u64(..=steps.unwrap_or(u64::MAX))).saturating_mul(*step);
                low.saturating_add(offset).normalize().into()
            }
            Values::Pattern(pattern) => pattern.draw(rng).into(),
        }
    }
}

/// Prints a text without quotes, `Missing` as nothing, and any other value as JSON.
pub fn plain_text(value: &Value) -> String {
    match value {
        Value::Missing => String::new(),
        Value::Text(text) => text.to_string(),
        value => value.to_string(),
    }
}
