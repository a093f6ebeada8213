//! A place in the file, followed down beside the typed value that was read from it.

use everypath_core::source::{Line, Yaml};

/// Where a part is absent, its spot has the line of what should hold it.
#[derive(Clone, Copy)]
pub(super) struct Spot<'y> {
    yaml: Option<&'y Yaml>,
    pub line: Line,
}

impl<'y> Spot<'y> {
    pub fn of(yaml: &'y Yaml) -> Self {
        Self { yaml: Some(yaml), line: yaml.line }
    }

    pub fn key(self, key: &str) -> Self {
        let entry = self.yaml.and_then(|yaml| yaml.entry(key));
        Self { yaml: entry.map(|entry| &entry.value), line: entry.map_or(self.line, |entry| entry.line) }
    }

    /// An item of a list, or an entry of a map.
    pub fn nth(self, position: usize) -> Self {
        let item = self.yaml.and_then(|yaml| yaml.items().get(position)).map(Self::of);
        let entry = self.yaml.and_then(|yaml| yaml.entries().get(position));
        let entry = entry.map(|entry| Self { yaml: Some(&entry.value), line: entry.line });
        item.or(entry).unwrap_or(Self { yaml: None, ..self })
    }
}
