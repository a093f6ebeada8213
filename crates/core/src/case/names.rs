//! Keeping the names of cases unique.

use rustc_hash::{FxHashMap, FxHashSet};

/// The case names that are in use.
#[derive(Default)]
pub struct CaseNames {
    taken: FxHashSet<String>,
    numbered: FxHashMap<String, usize>,
}

impl CaseNames {
    pub fn new<'a>(taken: impl IntoIterator<Item = &'a str>) -> Self {
        Self { taken: taken.into_iter().map(str::to_owned).collect(), numbered: FxHashMap::default() }
    }

    /// Reserves and returns `name`, with a number added if the name is already in use.
    pub fn claim(&mut self, name: String) -> String {
        let mut unique = name.clone();
        while !self.taken.insert(unique.clone()) {
            let count = self.numbered.entry(name.clone()).or_insert(1);
            *count += 1;
            unique = format!("{name} ({count})");
        }
        unique
    }

    pub fn is_taken(&self, name: &str) -> bool {
        self.taken.contains(name)
    }
}
