//! Reads the suite file, which holds a workflow's test cases, and adds accepted drafts to it.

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

/// A case of the suite, with the YAML that it was read from, which gives the line numbers for error messages.
#[derive(Clone, Debug)]
pub struct SuiteEntry {
    /// The case. If it could not be read, only its name is filled in.
    pub case: Case,
    pub source: Yaml,
    /// The reasons why the case could not be read. The list is empty for a readable case.
    pub problems: Vec<Problem>,
    /// Whether the case is written in the workflow's own file, which everypath never changes.
    pub is_in_workflow_file: bool,
}

impl SuiteEntry {
    /// Reads one case from YAML. `default_name` names a case that has no name.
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
        Self { case, source: source.clone(), problems, is_in_workflow_file: false }
    }
}

/// Finds the problems of a case by reading each key separately, since reading the whole case stops at the first
/// problem.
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

/// What happened to an accepted draft when it was merged into the suite.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Merged {
    Added,
    Replaced,
    /// The suite already has a case with the same input, mocks and expectations.
    Duplicate,
    /// The draft was meant to replace a case of the suite, but that case has since been edited or deleted, so the draft
    /// was not merged.
    Outdated,
}

pub struct Merge {
    pub text: String,
    /// What became of each draft, in the order of the drafts.
    pub merged: Vec<Merged>,
}

impl Suite {
    /// Parses a suite file. A case that cannot be read is kept, with its problems, so that the others can still run.
    pub fn parse(text: String) -> Result<Self, Vec<Problem>> {
        let root = file_format::parse(&text, &["cases"])?;
        let read = |(at, source)| SuiteEntry::read(source, || format!("Case {}", at + 1));
        Ok(Self {
            cases: file_format::items(&root, "cases").iter().enumerate().map(read).collect(),
            text,
            ..Self::default()
        })
    }

    /// Adds the tests that are written in the workflow's own file.
    pub fn with_workflow_tests(mut self, tests: Vec<SuiteEntry>) -> Self {
        self.cases.extend(tests);
        Self { by_fingerprint: OnceLock::new(), ..self }
    }

    /// The cases that could be read.
    pub fn readable(&self) -> impl Iterator<Item = &Case> {
        self.cases.iter().filter(|entry| entry.problems.is_empty()).map(|entry| &entry.case)
    }

    /// All the cases of the suite, or the problems of those that could not be read.
    pub fn into_cases(self) -> Result<Vec<Case>, Vec<Problem>> {
        let problems: Vec<Problem> = self.cases.iter().flat_map(|entry| entry.problems.clone()).collect();
        if problems.is_empty() { Ok(self.cases.into_iter().map(|entry| entry.case).collect()) } else { Err(problems) }
    }

    /// Whether the suite already has a duplicate of `case` that lists all its requirement ids, so that accepting it
    /// would add nothing.
    pub fn has(&self, case: &Case) -> bool {
        let duplicate = self.fingerprints().get(&case.fingerprint()).map(|&at| &self.cases[at].case);
        duplicate.is_some_and(|duplicate| case.requirements.iter().all(|id| duplicate.requirements.contains(id)))
    }

    fn fingerprints(&self) -> &FxHashMap<Fingerprint, usize> {
        self.by_fingerprint.get_or_init(|| {
            let readable = self.cases.iter().enumerate().rev().filter(|(_, entry)| entry.problems.is_empty());
            readable.map(|(at, entry)| (entry.case.fingerprint(), at)).collect()
        })
    }

    /// The text of the suite with these drafts merged in. A draft that duplicates a case only adds its requirement ids
    /// to that case.
    pub fn merge(&self, drafts: &[&Draft]) -> Result<Merge, Problem> {
        let mut merger = Merger {
            cases: self.cases.iter().map(|entry| entry.case.clone()).collect(),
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
            // New cases are appended to the suite file. So is a changed version of a test that is written in the
            // workflow's own file, because everypath never edits that file.
            if self.cases.get(at).is_none_or(|old| old.is_in_workflow_file && merger.changed.contains(&at)) {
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
        let duplicate = self.by_fingerprint.get(&fingerprint).copied();
        if let Some(old) = &draft.replaces {
            let mut same_name = self.by_name.get(&old.name).into_iter().flatten().copied();
            return match same_name.find(|&at| old.is(&self.cases[at])) {
                Some(at) => {
                    self.by_fingerprint.remove(&self.cases[at].fingerprint());
                    self.by_fingerprint.insert(fingerprint, at);
                    self.cases[at] = draft.case.clone();
                    self.changed.insert(at);
                    Merged::Replaced
                }
                None if duplicate.is_some() => Merged::Duplicate,
                None => Merged::Outdated,
            };
        }
        if let Some(at) = duplicate {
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

    /// Reserves and returns a name that no case has yet: `name` itself if it is free, and otherwise `name (2)`, `name
    /// (3)` and so on.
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
