//! The suite file, and the merge of drafts into it.

use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Case, Draft, Expect, Fingerprint, file_format};
use crate::source::{Body, ListEdit, Problem, Yaml, edit_list};

#[derive(Debug, Default)]
pub struct Suite {
    pub cases: Vec<SuiteEntry>,
    text: String,
    by_fingerprint: OnceLock<FxHashMap<Fingerprint, usize>>,
}

/// A case with its place in a file.
#[derive(Clone, Debug)]
pub struct SuiteEntry {
    /// Only its name, if it could not be read.
    pub case: Case,
    pub source: Yaml,
    /// Why it could not be read.
    pub problems: Vec<Problem>,
    /// It is in the workflow's own file, which is never changed.
    pub is_own: bool,
}

impl SuiteEntry {
    /// `default_name` is for a case without one.
    pub fn read(source: &Yaml, default_name: impl FnOnce() -> String) -> Self {
        let (mut case, problems) = match source.read::<Case>() {
            Ok(_) if source.is_null() => (Case::default(), vec![Problem::error("this case is empty").at(source.line)]),
            Ok(case) => (case, Vec::new()),
            Err(first) => {
                let name = source.get("name").and_then(Yaml::as_str).unwrap_or_default().to_owned();
                (Case { name, ..Case::default() }, problems_by_key(source).unwrap_or_else(|| vec![first]))
            }
        };
        if case.name.trim().is_empty() {
            case.name = default_name();
        }
        Self { case, source: source.clone(), problems, is_own: false }
    }
}

/// Reads each key apart, since reading the whole stops at the first problem.
fn problems_by_key(case: &Yaml) -> Option<Vec<Problem>> {
    let mut problems = Vec::new();
    for part in case.each_entry_alone() {
        match part.get("expect").filter(|expect| matches!(expect.body, Body::Map(_))) {
            Some(expect) => problems.extend(expect.each_entry_alone().filter_map(|part| part.read::<Expect>().err())),
            None => problems.extend(part.read::<Case>().err()),
        }
    }
    (!problems.is_empty()).then_some(problems)
}

/// What became of a draft in a merge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Merged {
    Added,
    Replaced,
    /// The suite has such a case already.
    Duplicate,
    /// The case that it replaces has changed or gone, so the suite was left alone.
    Outdated,
}

pub struct Merge {
    pub text: String,
    /// For each draft, in order.
    pub merged: Vec<Merged>,
}

impl Suite {
    /// A case that cannot be read is kept, with its problems, so that the others can still run.
    pub fn parse(text: String) -> Result<Self, Vec<Problem>> {
        let root = file_format::parse(&text, &["cases"])?;
        let read = |(at, source)| SuiteEntry::read(source, || format!("Case {}", at + 1));
        Ok(Self {
            cases: file_format::items(&root, "cases").iter().enumerate().map(read).collect(),
            text,
            ..Self::default()
        })
    }

    pub fn with_own(mut self, tests: Vec<SuiteEntry>) -> Self {
        self.cases.extend(tests);
        Self { by_fingerprint: OnceLock::new(), ..self }
    }

    /// The cases that could be read.
    pub fn readable(&self) -> impl Iterator<Item = &Case> {
        self.cases.iter().filter(|written| written.problems.is_empty()).map(|written| &written.case)
    }

    /// Every case, if each could be read.
    pub fn into_cases(self) -> Result<Vec<Case>, Vec<Problem>> {
        let problems: Vec<Problem> = self.cases.iter().flat_map(|written| written.problems.clone()).collect();
        if problems.is_empty() {
            Ok(self.cases.into_iter().map(|written| written.case).collect())
        } else {
            Err(problems)
        }
    }

    /// Whether accepting `case` would add nothing.
    pub fn has(&self, case: &Case) -> bool {
        let twin = self.fingerprints().get(&case.fingerprint()).map(|&at| &self.cases[at].case);
        twin.is_some_and(|twin| case.requirements.iter().all(|id| twin.requirements.contains(id)))
    }

    fn fingerprints(&self) -> &FxHashMap<Fingerprint, usize> {
        self.by_fingerprint.get_or_init(|| {
            let readable = self.cases.iter().enumerate().rev().filter(|(_, written)| written.problems.is_empty());
            readable.map(|(at, written)| (written.case.fingerprint(), at)).collect()
        })
    }

    /// The text of the suite with these drafts in it. A duplicate adds only its requirement ids to its twin.
    pub fn merge(&self, drafts: &[&Draft]) -> Result<Merge, Problem> {
        let mut merger = Merger {
            cases: self.cases.iter().map(|written| written.case.clone()).collect(),
            by_fingerprint: self.fingerprints().clone(),
            by_name: FxHashMap::default(),
            changed: FxHashSet::default(),
        };
        for (at, case) in merger.cases.iter().enumerate() {
            merger.by_name.entry(case.name.clone()).or_default().push(at);
        }
        let merged = drafts.iter().map(|draft| merger.take(draft)).collect();
        let mut edit = ListEdit::default();
        for (at, case) in merger.cases.iter().enumerate() {
            // A new version of a test of the workflow's own goes into the suite, and stands for it from then on.
            if self.cases.get(at).is_none_or(|old| old.is_own && merger.changed.contains(&at)) {
                edit.append(case);
            } else if merger.changed.contains(&at) {
                edit.replace(at, case);
            }
        }
        let text = &file_format::with_header(&self.text);
        Ok(Merge { text: edit_list(text, "cases", &edit)?, merged })
    }

    /// The text of the suite without the case at this position.
    pub fn without(&self, at: usize) -> Result<String, Problem> {
        let mut edit = ListEdit::default();
        edit.remove(at);
        edit_list(&self.text, "cases", &edit)
    }

    pub fn json_schema() -> schemars::Schema {
        /// The test cases of one workflow.
        #[derive(Serialize, JsonSchema)]
        #[schemars(title = "everypath suite", deny_unknown_fields)]
        struct File {
            #[schemars(range(min = 1, max = 1))]
            format: u8,
            cases: Vec<Case>,
        }
        schemars::schema_for!(File)
    }
}

struct Merger {
    cases: Vec<Case>,
    by_fingerprint: FxHashMap<Fingerprint, usize>,
    by_name: FxHashMap<String, Vec<usize>>,
    changed: FxHashSet<usize>,
}

impl Merger {
    fn take(&mut self, draft: &Draft) -> Merged {
        let fingerprint = draft.case.fingerprint();
        let twin = self.by_fingerprint.get(&fingerprint).copied();
        if let Some(old) = &draft.replaces {
            let mut namesakes = self.by_name.get(&old.name).into_iter().flatten().copied();
            return match namesakes.find(|&at| old.is(&self.cases[at])) {
                Some(at) => {
                    self.by_fingerprint.remove(&self.cases[at].fingerprint());
                    self.by_fingerprint.insert(fingerprint, at);
                    self.cases[at] = draft.case.clone();
                    self.changed.insert(at);
                    Merged::Replaced
                }
                None if twin.is_some() => Merged::Duplicate,
                None => Merged::Outdated,
            };
        }
        if let Some(at) = twin {
            for id in &draft.case.requirements {
                if !self.cases[at].requirements.contains(id) {
                    self.cases[at].requirements.push(id.clone());
                    self.changed.insert(at);
                }
            }
            return Merged::Duplicate;
        }
        let name = self.unused_name(&draft.case.name);
        self.by_fingerprint.insert(fingerprint, self.cases.len());
        self.cases.push(Case { name, ..draft.case.clone() });
        Merged::Added
    }

    /// `name`, or `name (2)` if a case has it already.
    fn unused_name(&mut self, name: &str) -> String {
        let at = self.cases.len();
        let taken = self.by_name.entry(name.to_owned()).or_default();
        taken.push(at);
        let mut number = taken.len();
        if number == 1 {
            return name.to_owned();
        }
        while self.by_name.contains_key(&format!("{name} ({number})")) {
            number += 1;
        }
        let numbered = format!("{name} ({number})");
        self.by_name.insert(numbered.clone(), vec![at]);
        numbered
    }
}
