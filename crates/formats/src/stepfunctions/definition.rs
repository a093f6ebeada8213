//! A state machine's definition, and the parsing of the text that holds it.

use everypath_core::expr::{Text, Value};
use everypath_core::source::{Problem, Yaml};
use indexmap::IndexMap;

use super::languages::placeholder_at;

pub struct Definition {
    pub(super) name: Text,
    /// The object with `StartAt` and `States`.
    pub(super) machine: Yaml,
    /// The value of each `${Name}` placeholder in the definition that the enclosing CloudFormation template sets under
    /// `DefinitionSubstitutions`.
    pub(super) substitutions: IndexMap<Text, Value>,
}

/// Puts quotes around each `${Placeholder}` that stands for a whole JSON value. Gives `None` if there is no such
/// placeholder.
fn with_placeholders_quoted(text: &str) -> Option<String> {
    let mut quoted = String::with_capacity(text.len());
    let (mut rest, mut in_text, mut escaped) = (text, false, false);
    while let Some(letter) = rest.chars().next() {
        if !in_text && let Some(name) = placeholder_at(rest) {
            quoted.push_str(&format!("\"${{{name}}}\""));
            rest = &rest[name.len() + "${}".len()..];
            continue;
        }
        in_text ^= letter == '"' && !escaped;
        escaped = letter == '\\' && !escaped;
        quoted.push(letter);
        rest = &rest[letter.len_utf8()..];
    }
    (quoted.len() > text.len() && text.trim_start().starts_with('{')).then_some(quoted)
}

/// Parses YAML or JSON. A `${Placeholder}` outside quotes, as in `{"Seconds": ${Delay}}`, is not valid JSON, so if
/// parsing fails it is tried again with such placeholders quoted.
pub fn parse(text: &str) -> Result<Yaml, Problem> {
    Yaml::parse(text).or_else(|problem| Yaml::parse(&with_placeholders_quoted(text).ok_or(problem)?))
}
