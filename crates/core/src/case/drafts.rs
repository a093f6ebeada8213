//! The drafts file: what waits for review, and what was rejected.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::{Case, Draft, Suite, file_format};
use crate::source::{Line, ListEdit, Problem, Yaml, edit_list, suggest};

const INTRODUCTION: &str = "# Drafts that wait for `everypath review`. You can edit their cases here.\n";

#[derive(Debug, Default)]
pub struct Drafts {
    pub waiting: Vec<Draft>,
    pub rejected: Vec<Rejection>,
    text: String,
    /// The drafts that waited for review when the file was read. Comparing them with `waiting` shows which parts of the
    /// file must be rewritten.
    saved_waiting: Vec<Draft>,
    /// The rejected drafts that the file listed when it was read. Comparing them with `rejected` shows which parts of
    /// the file must be rewritten.
    saved_rejected: Vec<Rejection>,
    sources: Vec<Yaml>,
}

/// The record of a draft that a reviewer has rejected, kept so that the same draft is not offered again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rejection {
    pub id: String,
    #[serde(default)]
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The rejected case. It is kept so that the goals which it meets, such as taking a certain branch, are not offered
    /// again in a new draft that differs only in its values.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub case: Option<Case>,
}

/// The result of adding a batch of new drafts to the drafts file: those that now wait for review, and how many were
/// skipped for each reason.
#[derive(Debug, Default, Serialize)]
pub struct Proposed {
    /// The drafts of the batch that now wait for review. A draft that a person has edited appears as they left it.
    pub drafts: Vec<Draft>,
    pub already_in_suite: usize,
    pub rejected_before: usize,
    /// How many drafts test the same thing as an earlier draft of the batch.
    pub repeated: usize,
}

impl Drafts {
    pub fn parse(text: String) -> Result<Self, Vec<Problem>> {
        let root = file_format::parse(&text, &["drafts", "rejected"])?;
        let mut problems = Vec::new();
        let sources = file_format::items(&root, "drafts").to_vec();
        let waiting: Vec<Draft> = read_each(&sources, &mut problems);
        let rejected: Vec<Rejection> = read_each(file_format::items(&root, "rejected"), &mut problems);
        let mut ids = FxHashSet::default();
        for source in &sources {
            if let Some(id) = source.get("id").and_then(Yaml::as_str).filter(|id| !ids.insert(*id)) {
                let problem = Problem::error(format!("two drafts have the id `{id}`"));
                problems.push(problem.at(source.line).help("give this one another id"));
            }
        }
        if !problems.is_empty() {
            return Err(problems);
        }
        Ok(Self { saved_waiting: waiting.clone(), saved_rejected: rejected.clone(), waiting, rejected, text, sources })
    }

    /// The position of the draft with this id, or else of the only draft whose id starts with it.
    pub fn position(&self, id: &str) -> Result<usize, Problem> {
        let ids = || self.waiting.iter().map(|draft| draft.id.as_str());
        let starting: Vec<usize> =
            ids().enumerate().filter(|(_, known)| known.starts_with(id)).map(|(at, _)| at).collect();
        match (ids().position(|known| known == id), starting.as_slice()) {
            (Some(at), _) => Ok(at),
            (None, [at]) if !id.is_empty() => Ok(*at),
            _ if self.waiting.is_empty() => Err(Problem::error(format!("there is no draft `{id}`: none is waiting"))),
            (None, []) => Err(Problem::error(format!("there is no draft `{id}`")).help(suggest(id, ids()))),
            _ => {
                Err(Problem::error(format!("several drafts have an id that starts with `{id}`"))
                    .help("give the whole id"))
            }
        }
    }

    /// The line of the drafts file that holds a key of a draft's case. `path` leads to the key, as `["mocks", "pay"]`
    /// does, and `position` is the draft's index in the file as it was read.
    pub fn line_of(&self, position: usize, path: &[String]) -> Line {
        let path = std::iter::once("case").chain(path.iter().map(String::as_str));
        self.sources.get(position).map_or(0, |source| source.line_of(path))
    }

    /// Adds the drafts of `batch` to those that wait for review, skipping any that were rejected before or are already
    /// in the suite. Drops the older waiting drafts for which `superseded` returns true, unless a person has edited
    /// them.
    pub fn propose(&mut self, batch: Vec<Draft>, suite: &Suite, superseded: impl Fn(&Draft) -> bool) -> Proposed {
        let rejected: FxHashSet<&str> = self.rejected.iter().map(|rejection| rejection.id.as_str()).collect();
        let mut proposed = Proposed::default();
        let mut fresh = indexmap::IndexMap::new();
        for draft in batch {
            if rejected.contains(draft.id.as_str()) {
                proposed.rejected_before += 1;
            } else if draft.replaces.is_none() && suite.has(&draft.case) {
                proposed.already_in_suite += 1;
            } else if fresh.contains_key(&draft.id) {
                proposed.repeated += 1;
            } else {
                fresh.insert(draft.id.clone(), draft);
            }
        }
        let mut kept = FxHashSet::default();
        self.waiting.retain_mut(|waiting| match fresh.get_mut(&waiting.id) {
            Some(again) => {
                if waiting.is_edited() {
                    again.clone_from(waiting)
                } else {
                    waiting.clone_from(again)
                }
                kept.insert(waiting.id.clone())
            }
            None => !superseded(waiting) || waiting.is_edited(),
        });
        proposed.drafts = fresh.into_values().collect();
        self.waiting.extend(proposed.drafts.iter().filter(|draft| !kept.contains(&draft.id)).cloned());
        proposed
    }

    /// The new text of the drafts file, with its YAML comments kept. It is empty if there are no waiting or rejected
    /// drafts.
    pub fn render(&self) -> Result<String, Problem> {
        if self.waiting.is_empty() && self.rejected.is_empty() {
            return Ok(String::new());
        }
        let text = &file_format::with_header(if self.text.is_empty() { INTRODUCTION } else { &self.text });
        let text = edit_list(text, "drafts", &changes(&self.saved_waiting, &self.waiting, |draft| &draft.id))?;
        edit_list(&text, "rejected", &changes(&self.saved_rejected, &self.rejected, |rejection| &rejection.id))
    }
}

fn read_each<'a, T: Deserialize<'a>>(sources: &'a [Yaml], problems: &mut Vec<Problem>) -> Vec<T> {
    sources.iter().filter_map(|source| source.read().map_err(|problem| problems.push(problem)).ok()).collect()
}

/// Works out which items to replace, remove and append to turn the list `old` into `new`, matching items by `id`. Items
/// that are in both lists must be in the same order, and added items must come last.
fn changes<T: PartialEq + Serialize>(old: &[T], new: &[T], id: impl Fn(&T) -> &String) -> ListEdit {
    let mut edit = ListEdit::default();
    let mut new = new.iter().peekable();
    for (at, before) in old.iter().enumerate() {
        match new.next_if(|after| id(after) == id(before)) {
            Some(after) if after == before => {}
            Some(after) => edit.replace(at, after),
            None => edit.remove(at),
        }
    }
    new.for_each(|item| edit.append(item));
    edit
}
