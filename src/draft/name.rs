//! Names that say what is special about a case.

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::engine::Run;
use crate::workflow::Workflow;

/// A name has at least one phrase, and more only while it stays this short.
const SHORT: usize = 110;

/// The names in use.
#[derive(Default)]
pub struct Names {
    taken: FxHashSet<String>,
    numbered: FxHashMap<String, usize>,
}

impl Names {
    pub fn new<'a>(taken: impl IntoIterator<Item = &'a str>) -> Self {
        Self { taken: taken.into_iter().map(str::to_owned).collect(), numbered: FxHashMap::default() }
    }

    /// `name`, with a number if it is in use.
    pub fn claim(&mut self, name: String) -> String {
        let mut unique = name.clone();
        while !self.taken.insert(unique.clone()) {
            let count = self.numbered.entry(name.clone()).or_insert(1);
            *count += 1;
            unique = format!("{name} ({count})");
        }
        unique
    }

    /// A name for a run, from the goals that it is `there_for`, or else from what is unusual on its way.
    pub fn for_run(&mut self, workflow: &Workflow, run: &Run, there_for: &[&str]) -> String {
        let outcomes = || {
            run.outcomes.iter().map(|outcome| &workflow[*outcome]).filter(|outcome| !workflow[outcome.node].borrowed)
        };
        let broken = run.failure().filter(|failure| {
            failure.accident && outcomes().next_back().is_none_or(|last| Some(last.node) != failure.node)
        });
        let broken = broken.and_then(|failure| Some(format!("the run fails at {}", workflow[failure.node?].name)));
        let unusual: IndexSet<&str> = outcomes()
            .filter(|outcome| !outcome.usual)
            .map(|outcome| outcome.words.as_str())
            .chain(broken.as_deref())
            .collect();
        let both: IndexSet<&str> = unusual
            .iter()
            .copied()
            .filter(|phrase| !there_for.contains(phrase))
            .chain(there_for.iter().copied())
            .collect();
        let all: IndexSet<&str> = outcomes().map(|outcome| outcome.words.as_str()).collect();
        let plain = match run.visits.last() {
            Some(last) if run.visits.len() > 1 => format!("The usual way to {}", workflow[last.node].name),
            _ => "The usual way".to_owned(),
        };
        let mut candidates = [there_for.to_vec(), Vec::from_iter(both.clone())]
            .into_iter()
            .filter_map(|phrases| joined(&phrases, SHORT))
            .collect::<Vec<_>>();
        candidates.extend(both.is_empty().then_some(plain));
        candidates.extend([both, all].into_iter().filter_map(|phrases| joined(&Vec::from_iter(phrases), 2 * SHORT)));
        let free = candidates.iter().position(|name| !self.taken.contains(name));
        self.claim(candidates.swap_remove(free.unwrap_or(0)))
    }
}

/// As many of the last phrases as fit, since how a run ends says most.
fn joined(phrases: &[&str], room: usize) -> Option<String> {
    let mut length = 0;
    let fitting = phrases.iter().rev().take_while(|phrase| {
        length += phrase.len() + 2;
        length <= room
    });
    let left_out = phrases.len().checked_sub(fitting.count().max(1))?;
    let mut name = phrases[left_out..].join("; ");
    if left_out > 0 {
        name.push_str(&format!(", and {left_out} more"));
    }
    Some(name)
}

/// The first few phrases, for a description.
pub fn some_of(phrases: &[impl AsRef<str>]) -> String {
    const LISTED: usize = 12;
    let more = (phrases.len() > LISTED).then(|| format!("and {} more", phrases.len() - LISTED));
    phrases.iter().take(LISTED).map(AsRef::as_ref).chain(more.as_deref()).collect::<Vec<_>>().join("; ")
}
