//! Writes YAML as a person would: short values on one line, and quotes only where they are needed.

use std::fmt::Write;

use serde::Serialize;
use serde_json::Value as Json;

const WIDTH: usize = 110;

/// Writes a value as a whole YAML document.
pub fn to_yaml(value: &impl Serialize) -> String {
    block(&json(value), Layout::ROOT) + "\n"
}

/// Writes a value as YAML on one line: `{ status: approved, by: chen }`.
pub fn to_flow(value: &impl Serialize) -> String {
    flow(&json(value))
}

pub(super) fn json(value: &impl Serialize) -> Json {
    serde_json::to_value(value).expect("our types have only text as keys")
}

/// The indentation and the nesting at which a value is written.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub indent: usize,
    /// How many maps enclose the value, counted from the document's root or from the item of a top-level list that it
    /// is in. At depth 0 a map or list is only put on one line if it holds no others, while deeper ones may be nested.
    pub depth: usize,
}

impl Layout {
    const ROOT: Self = Self { indent: 0, depth: 0 };

    pub fn line_break(self) -> String {
        format!("\n{:1$}", "", self.indent)
    }
}

/// Writes a value in block style. The caller has already indented its first line.
fn block(value: &Json, layout: Layout) -> String {
    let lines: Vec<String> = match value {
        Json::Object(fields) if !fields.is_empty() => {
            fields.iter().map(|(key, value)| entry(key, value, layout)).collect()
        }
        Json::Array(items) if !items.is_empty() => items.iter().map(|value| item(value, layout)).collect(),
        Json::String(text) if is_plain(text, false) => return text.clone(),
        _ => return flow(value),
    };
    lines.join(&layout.line_break())
}

/// Writes `key: value` as an entry of a map that has this layout.
pub(super) fn entry(key: &str, value: &Json, layout: Layout) -> String {
    let key = scalar(key);
    let inner = Layout { indent: layout.indent + 2, depth: layout.depth + 1 };
    let packs = match layout.depth {
        0 => parts(value).all(|part| !is_nested(part)),
        _ => parts(value).filter(|part| part.is_object() && is_nested(part)).count() < 2,
    };
    if !is_nested(value) {
        return format!("{key}: {}", block(value, inner));
    }
    match packs.then(|| flow(value)).filter(|line| layout.indent + key.len() + line.len() < WIDTH) {
        Some(line) => format!("{key}: {line}"),
        None => format!("{key}:{}{}", inner.line_break(), block(value, inner)),
    }
}

/// Writes `- value` as an item of a list that has this layout. A small map is normally written on one line, but in a
/// top-level list, such as a suite's cases, each of its keys gets a line.
pub(super) fn item(value: &Json, layout: Layout) -> String {
    let is_record = layout.depth <= 1 && layout.indent <= 4;
    let line = (!is_record && is_nested(value)).then(|| flow(value)).filter(|line| layout.indent + line.len() < WIDTH);
    let inner = Layout { indent: layout.indent + 2, depth: if is_record { 0 } else { layout.depth } };
    format!("- {}", line.unwrap_or_else(|| block(value, inner)))
}

fn is_nested(value: &Json) -> bool {
    parts(value).next().is_some()
}

fn parts(value: &Json) -> impl Iterator<Item = &Json> {
    value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|fields| fields.values()))
}

fn flow(value: &Json) -> String {
    match value {
        Json::String(text) => scalar(text),
        // A float is written without an exponent, because a YAML 1.1 reader would take `1e21` for text.
        Json::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
        Json::Array(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Json::Object(fields) if !fields.is_empty() => {
            let entries: Vec<_> =
                fields.iter().map(|(key, value)| format!("{}: {}", scalar(key), flow(value))).collect();
            format!("{{ {} }}", entries.join(", "))
        }
        _ => value.to_string(),
    }
}

fn scalar(text: &str) -> String {
    if is_plain(text, true) {
        return text.to_owned();
    }
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '\n' => quoted.push_str("\\n"),
            '\t' => quoted.push_str("\\t"),
            _ if is_unprintable(c) => _ = write!(quoted, "\\u{:04x}", u32::from(c)),
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}

fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// Whether `text` can go without quotes, because readers of both YAML 1.1 and 1.2 would read it back unchanged.
fn is_plain(text: &str, in_flow: bool) -> bool {
    const KEYWORDS: [&str; 9] = ["null", "true", "false", "yes", "no", "on", "off", "y", "n"];
    text.starts_with(|c: char| c.is_alphabetic() || matches!(c, '_' | '$' | '/'))
        && !text.ends_with(|c: char| c.is_whitespace() || c == ':')
        && !text.contains(": ")
        && !text.contains(" #")
        && !text.contains(|c| is_unprintable(c) || (in_flow && matches!(c, ',' | '[' | ']' | '{' | '}' | ':' | '?')))
        && !KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(text))
}
