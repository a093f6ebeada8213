//! Holds the project that the review page is showing. It refuses a reviewer's action if the project's files have
//! changed on disk since the page loaded them.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use everypath_core::case::{Case, Draft};
use everypath_core::source::Problem;
use everypath_core::validate::CaseResult;
use indexmap::IndexMap;
use serde::Serialize;

use super::change::{Change, ChangeResult, Changer};
use super::history::{History, ProjectFile, Stamps};
use super::inspect::{Inspection, SuiteCoverage, read_case};
use crate::draft::fill_mocks;
use crate::llm::{Client, Model, Prompts};
use crate::project::{Error, Project};

/// The state of the review page's server, which its threads share. Changes are made one at a time, but a case can be
/// inspected while a change is in progress.
pub(crate) struct ReviewSession {
    seen: Mutex<Arc<Snapshot>>,
    history: Mutex<History>,
    progress: Arc<Mutex<ChangeProgress>>,
    model: Option<Client>,
    prompts: Prompts,
}

/// The project and its suite's coverage, as they were when the review page last loaded its list of drafts and cases.
struct Snapshot {
    project: Arc<Project>,
    covered: SuiteCoverage,
}

/// Everything that the review page lists: the drafts, the suite's cases and the documents.
#[derive(Debug, Serialize)]
pub(crate) struct ReviewListing {
    pub stamps: Stamps,
    pub files: IndexMap<ProjectFile, String>,
    /// The drafts that are awaiting review, each with its verdict (such as `passes`) from being run just now.
    pub drafts: Vec<Draft>,
    pub cases: Vec<SavedCase>,
    pub documents: Vec<String>,
    pub model: Option<String>,
    /// The description of the change that an undo would take back.
    pub undo: Option<String>,
}

/// A case of the suite, with the result of running it just now.
#[derive(Debug, Serialize)]
pub(crate) struct SavedCase {
    pub case: Case,
    pub result: CaseResult,
    /// Why the case cannot be read, if it cannot.
    pub problems: Vec<Problem>,
}

/// The progress of a slow action on the review page, such as generating drafts.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct ChangeProgress {
    pub stage: &'static str,
    /// How many of the `total` questions the language model has answered so far. `done` and `total` are both zero if
    /// the current stage has asked it nothing.
    pub done: usize,
    pub total: usize,
}

impl ReviewSession {
    pub fn new(project: Project, model: Option<Client>, prompts: Prompts) -> Self {
        let progress = Arc::<Mutex<ChangeProgress>>::default();
        let shared = progress.clone();
        let count = move |done, total| {
            let mut progress = locked(&shared);
            (progress.done, progress.total) = (done, total);
        };
        Self {
            seen: Mutex::new(Arc::new(Snapshot { project: project.into(), covered: SuiteCoverage::default() })),
            history: Mutex::default(),
            model: model.map(|client| client.with_progress(count)),
            progress,
            prompts,
        }
    }

    pub fn project(&self) -> Arc<Project> {
        locked(&self.seen).project.clone()
    }

    /// Reads every file afresh, and runs every draft and case.
    pub fn list(&self) -> Result<ReviewListing, Error> {
        let history = locked(&self.history);
        let old = self.project();
        // The hashes let the server refuse a reviewer's action if a file has changed since the page loaded it. They are
        // taken before the files are read, so that a write between the two steps causes a harmless refusal instead of
        // going unnoticed.
        let stamps = old.stamps()?;
        let project = Arc::new(Project::open(&old.path, Some(&old.suite_path))?);
        let suite = project.suite()?;
        let covered = project.covered(&suite);
        let cases = suite.cases.into_iter().zip(&covered.results);
        let listing = ReviewListing {
            stamps,
            files: project.file_names(),
            drafts: project.review()?.into_iter().map(|reviewable| reviewable.draft).collect(),
            cases: cases.map(|(it, &result)| SavedCase { case: it.case, result, problems: it.problems }).collect(),
            documents: project.rules()?.documents,
            model: self.model.as_ref().map(|client| client.name().to_owned()),
            undo: history.latest().map(str::to_owned),
        };
        *locked(&self.seen) = Arc::new(Snapshot { project, covered });
        Ok(listing)
    }

    /// Runs a case, given as YAML or JSON, and returns what the review page shows about it. `saved` is its index if it
    /// comes from the suite. With `fill`, any mocks that the case lacks are generated first.
    pub fn inspect(&self, text: &str, saved: Option<usize>, fill: bool) -> Result<Inspection, Error> {
        let seen = locked(&self.seen).clone();
        let mut case = read_case(text)?;
        if fill {
            fill_mocks(&seen.project.workflow, &mut case);
        }
        seen.project.inspect(case, &seen.covered, saved)
    }

    /// Makes a reviewer's change. It is refused if a file has changed on disk since the page was loaded; `seen` holds
    /// the files' hashes from that time.
    pub fn change(&self, change: Change, seen: &Stamps) -> Result<ChangeResult, Error> {
        let mut history = locked(&self.history);
        let project = self.project();
        project.check_unchanged(seen)?;
        let announce = |stage| *locked(&self.progress) = ChangeProgress { stage, ..ChangeProgress::default() };
        let model = self.model.as_ref().map(|client| client as &dyn Model);
        let done = Changer { project: &project, model, prompts: &self.prompts, announce: &announce }
            .make(change, &mut history);
        announce("");
        done
    }

    pub fn progress(&self) -> ChangeProgress {
        locked(&self.progress).clone()
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
