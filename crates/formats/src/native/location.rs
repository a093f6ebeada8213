//! Looks up the line number of a key or list item in a YAML file, for error messages. The structs that the file is
//! deserialised into do not keep line numbers.

use everypath_core::source::{Line, Yaml};

/// A key or list item of the YAML file, with its line. If the key or item is absent, the line is that of its parent.
#[derive(Clone, Copy)]
pub(super) struct Location<'y> {
    yaml: Option<&'y Yaml>,
    pub line: Line,
}

impl<'y> Location<'y> {
    pub fn of(yaml: &'y Yaml) -> Self {
        Self { yaml: Some(yaml), line: yaml.line }
    }

    pub fn key(self, key: &str) -> Self {
        let entry = self.yaml.and_then(|yaml| yaml.entry(key));
        Self { yaml: entry.map(|entry| &entry.value), line: entry.map_or(self.line, |entry| entry.line) }
    }

    /// The location of the item of a list, or the entry of a map, at this position.
    pub fn nth(self, position: usize) -> Self {
        let item = self.yaml.and_then(|yaml| yaml.items().get(position)).map(Self::of);
        let entry = self.yaml.and_then(|yaml| yaml.entries().get(position));
        let entry = entry.map(|entry| Self { yaml: Some(&entry.value), line: entry.line });
        item.or(entry).unwrap_or(Self { yaml: None, ..self })
    }
}
