//! A YAML or JSON document in which every part knows its line.

use std::ops::Range;
use std::sync::Arc;

use arcstr::ArcStr;

use super::{Line, Problem, suggest};

/// One value of a YAML or JSON document. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Yaml {
    pub line: Line,
    pub body: Body,
    /// The bytes of the document that the value covers, from its first character to its last.
    pub(super) span: Range<usize>,
    /// Whether the value is written between brackets or braces, or as an alias.
    pub(super) inline: bool,
}

#[derive(Clone, Debug)]
pub enum Body {
    Null,
    /// Only `true` and `false` are booleans. `Yes` and `No` are text.
    Bool(bool),
    /// A number, spelled as in the document. Digits with a leading zero, such as `007`, are text instead.
    Number(ArcStr),
    Text(ArcStr),
    List(Arc<[Yaml]>),
    Map(Arc<[Entry]>),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: ArcStr,
    /// The line of the key.
    pub line: Line,
    pub value: Yaml,
    /// The byte offset at which the key starts.
    pub(super) start: usize,
}

impl Yaml {
    /// The items of a list. Any other value has no items.
    pub fn items(&self) -> &[Yaml] {
        match &self.body {
            Body::List(items) => items,
            _ => &[],
        }
    }

    /// The entries of a map. Any other value has no entries.
    pub fn entries(&self) -> &[Entry] {
        match &self.body {
            Body::Map(entries) => entries,
            _ => &[],
        }
    }

    /// The entry of a map that has this key. The search is linear, so use [`Yaml::entries`] to read a large map.
    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().find(|entry| entry.key == key)
    }

    pub fn get(&self, key: &str) -> Option<&Yaml> {
        self.entry(key).map(|entry| &entry.value)
    }

    /// Splits a map into maps of one entry each.
    pub fn each_entry_alone(&self) -> impl Iterator<Item = Yaml> {
        self.entries().iter().map(|entry| Self { body: Body::Map([entry.clone()].into()), ..self.clone() })
    }

    /// The text of a scalar other than null. A number is spelled as in the document.
    pub fn as_str(&self) -> Option<&str> {
        match &self.body {
            Body::Text(text) | Body::Number(text) => Some(text),
            Body::Bool(truth) => Some(if *truth { "true" } else { "false" }),
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.body, Body::Null)
    }

    /// The line of the deepest value along `path` that exists. Each element of `path` is a key or a list index.
    pub fn line_of(&self, path: impl IntoIterator<Item = impl AsRef<str>>) -> Line {
        let (mut at, mut line) = (self, self.line);
        for step in path {
            let step = step.as_ref();
            let item = || at.items().get(step.parse::<usize>().ok()?).map(|item| (item, item.line));
            match at.entry(step).map(|entry| (&entry.value, entry.line)).or_else(item) {
                Some(found) => (at, line) = found,
                None => break,
            }
        }
        line
    }

    /// An error for each key of this map that is not among `known`.
    pub fn unknown_keys(&self, known: &[&str]) -> Vec<Problem> {
        let unknown = self.entries().iter().filter(|entry| !known.contains(&entry.key.as_str()));
        unknown
            .map(|Entry { key, line, .. }| {
                Problem::error(format!("unknown key `{key}`")).at(*line).help(suggest(key, known))
            })
            .collect()
    }
}
