//! Converts between a value and the text of a cell.

use everypath_core::expr::{Kinds, Schema, Time, Unit, Value};
use everypath_core::source::{Problem, Yaml, to_flow};

use super::column::spelt_as_known;
use super::locale::{self, Locale};

/// Reads a cell as the type that its schema wants. A cell that does not fit stays text, for the validator to report.
pub(super) fn read(cell: &str, schema: &Schema, locale: &Locale) -> Result<Value, Problem> {
    let cell = cell.trim();
    if cell.is_empty() {
        return Ok(Value::Missing);
    }
    if cell == "null" || (cell.eq_ignore_ascii_case("null") && !schema.kinds.meets(Kinds::TEXT)) {
        return Ok(Value::Null);
    }
    if let Some(text) = cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        return Ok(text.into());
    }
    let may_be_text = schema.kinds.meets(Kinds::TEXT);
    if schema.kinds.meets(Kinds::CONTAINER) && cell.starts_with(['{', '[']) {
        match Yaml::parse(cell).and_then(|yaml| yaml.read()) {
            Ok(value) => return Ok(value),
            Err(problem) if !may_be_text => return Err(problem),
            Err(_) => {}
        }
    }
    if schema.kinds.meets(Kinds::NUMBER) && (!may_be_text || is_bare_number(cell)) {
        let is_whole = schema.step.is_some_and(|step| step.is_integer());
        if let Some(number) = locale.number(cell, is_whole)? {
            return Ok(number.into());
        }
    }
    if let Some(truth) = locale::boolean(cell, !may_be_text)
        && schema.kinds.meets(Kinds::BOOL)
    {
        return Ok(truth.into());
    }
    if let &[unit @ (Unit::Date | Unit::DateTime)] = schema.time_units()
        && (Time::parse(unit, cell).is_none() || cell.contains(' '))
        && let Some(date) = locale.date(cell, unit == Unit::DateTime)?
    {
        return Ok(date.into());
    }
    let members = schema.members.iter().flatten();
    Ok(spelt_as_known(
        cell,
        members.filter_map(|member| if let Value::Text(text) = member { Some(text) } else { None }),
    )
    .into())
}

/// Whether a cell is read as a number in a column that allows both numbers and text. `42` and `-1.5` are; `007`, `$5`
/// and `+49 30 123` stay text.
pub(super) fn is_bare_number(cell: &str) -> bool {
    let digits = cell.strip_prefix('-').unwrap_or(cell).as_bytes();
    !matches!(digits, [b'0', b'0'..=b'9', ..])
        && digits.first().is_some_and(u8::is_ascii_digit)
        && digits.iter().all(|byte| byte.is_ascii_digit() || b".,".contains(byte))
}

/// The text to write in a CSV cell so that importing it gives exactly this value, or `None` if there is no such text.
pub(super) fn write(value: &Value, schema: &Schema) -> Option<String> {
    let spellings = match value {
        Value::Missing => return Some(String::new()),
        Value::Text(text) if survives_a_spreadsheet(text, schema) => vec![text.to_string(), format!("\"{text}\"")],
        Value::Text(text) => vec![format!("\"{text}\"")],
        Value::List(_) | Value::Object(_) => vec![to_flow(value)],
        // A number with exactly three decimals, such as `1.234`, could be read as 1234 in a locale that separates
        // thousands with a point. Writing it as `1.2340` removes the ambiguity.
        Value::Number(number) if number.normalize().scale() == 3 => vec![format!("{value}0")],
        _ => vec![value.to_string()],
    };
    spellings.into_iter().find(|cell| read(cell, schema, &Locale::new(b',')).is_ok_and(|read| read == *value))
}

/// Whether a spreadsheet program would leave this text unchanged if it were written in a cell without quotes. That is
/// false for `=A1`, `007` and `1-2`, which a spreadsheet takes for a formula, a number and a date.
fn survives_a_spreadsheet(text: &str, schema: &Schema) -> bool {
    let is_date = schema.time_units() == [Unit::Date] && Time::parse(Unit::Date, text).is_some();
    is_date || (text.starts_with(char::is_alphabetic) && locale::boolean(text, false).is_none())
}
