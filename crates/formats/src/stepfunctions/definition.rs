//! Finding the state machine in a file.

use everypath_core::expr::{Text, Value};
use everypath_core::source::{Problem, Yaml};
use everypath_core::workflow::Workflow;
use indexmap::IndexMap;

use super::lower::{Detail, lower};
use super::template;
use crate::Siblings;
use crate::stepfunctions::languages::placeholder_at;

pub struct Definition {
    pub(super) name: Text,
    /// The object with `StartAt` and `States`.
    pub(super) machine: Yaml,
    /// The placeholders whose values the file itself gives.
    pub(super) substitutions: IndexMap<Text, Value>,
}

/// Whether a file is a state machine, or a template that holds one.
pub fn is_definition(root: &Yaml) -> bool {
    is_machine(root) || template::machines(root).next().is_some()
}

fn is_machine(root: &Yaml) -> bool {
    root.get("States").or(root.get("StartAt")).is_some()
}

impl Definition {
    /// `name` is the file's name, and may end in `#` and the logical id of one of a template's machines.
    pub fn find(root: &Yaml, name: &str, siblings: &dyn Siblings) -> Result<Self, Vec<Problem>> {
        if !is_machine(root) {
            return template::definition(root, name, siblings);
        }
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem).trim_end_matches(".asl");
        Ok(Self { name: stem.into(), machine: root.clone(), substitutions: IndexMap::new() })
    }

    pub fn lower(&self) -> Result<Workflow, Vec<Problem>> {
        lower(self, Detail::Plain)
    }
}

/// JSON in which a `${Placeholder}` stands for a whole value, with quotes around each. `None` if there is none.
fn with_placeholders_quoted(text: &str) -> Option<String> {
    let mut quoted = String::with_capacity(text.len());
    let (mut rest, mut in_text, mut escaped) = (text, false, false);
    while let Some(letter) = rest.chars().next() {
        if let Some(name) = placeholder_at(rest).filter(|_| !in_text) {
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

/// Reads YAML or JSON, also where a placeholder without quotes keeps it from being either.
pub fn parse(text: &str) -> Result<Yaml, Problem> {
    Yaml::parse(text).or_else(|problem| Yaml::parse(&with_placeholders_quoted(text).ok_or(problem)?))
}
