//! Where a value differs from the one that was expected.

use crate::expr::Value;
use crate::source::plural;

/// Whether an expected value describes all of the actual value or only part of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Whole,
    /// An object may have more fields than the expected one, at any depth.
    Part,
}

/// One sentence for each difference, such as `total: expected 2160, got 2280`. `whole` is the name to use, such as
/// `output`, when the top-level value differs rather than one of its fields.
pub fn differences(whole: &str, expected: &Value, actual: &Value, extent: Extent) -> Vec<String> {
    let mut finder = DifferenceFinder { whole, extent, sentences: Vec::new() };
    finder.compare("", &expected.as_saved(), &actual.as_saved());
    finder.sentences
}

struct DifferenceFinder<'a> {
    whole: &'a str,
    extent: Extent,
    sentences: Vec<String>,
}

impl DifferenceFinder<'_> {
    fn compare(&mut self, place: &str, expected: &Value, actual: &Value) {
        let name = if place.is_empty() { self.whole } else { place };
        match (expected, actual) {
            _ if expected == actual => {}
            (Value::Object(wanted), Value::Object(got)) => {
                let extra = got.keys().filter(|key| !wanted.contains_key(*key));
                let extra: Vec<_> = if self.extent == Extent::Whole { extra.collect() } else { Vec::new() };
                for key in wanted.keys().chain(extra) {
                    let place = if place.is_empty() { key.to_string() } else { format!("{place}.{key}") };
                    self.compare(&place, &expected.field(key), &actual.field(key));
                }
            }
            (Value::List(wanted), Value::List(got)) if wanted.len() == got.len() => {
                for (position, (wanted, got)) in wanted.iter().zip(got.iter()).enumerate() {
                    self.compare(&format!("{name}[{position}]"), wanted, got);
                }
            }
            (Value::List(wanted), Value::List(got)) => {
                let (wanted, got) = (plural(wanted.len(), "item"), got.len());
                self.sentences.push(format!("{name}: expected {wanted}, got {got}: {}", shown(actual)));
            }
            _ => self.sentences.push(format!("{name}: expected {}, got {}", shown(expected), shown(actual))),
        }
    }
}

/// Prepares `actual` for a comparison in which null and absent count as equal. Wherever one of the two values has a
/// null field and the other lacks that field, the returned copy of `actual` follows `expected`.
pub(super) fn with_nulls_as_in(expected: &Value, actual: &Value) -> Value {
    match (expected, actual) {
        (Value::Null | Value::Missing, Value::Null | Value::Missing) => expected.clone(),
        (Value::Object(wanted), Value::Object(got)) => Value::object(
            got.keys()
                .chain(wanted.keys())
                .map(|key| (key, with_nulls_as_in(&expected.field(key), &actual.field(key)))),
        ),
        (Value::List(wanted), Value::List(got)) if wanted.len() == got.len() => {
            Value::list(wanted.iter().zip(got.iter()).map(|(wanted, got)| with_nulls_as_in(wanted, got)))
        }
        _ => actual.clone(),
    }
}

pub(super) fn shown(value: &Value) -> String {
    const LONGEST: usize = 300;
    let text = if value.is_missing() { "nothing".to_owned() } else { value.to_string() };
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}
