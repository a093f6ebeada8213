//! A project that stays open for a reviewer, who sees its files at one time and asks for changes at a later one.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use everypath_core::case::{Case, Draft};
use everypath_core::source::Problem;
use everypath_core::validate::CaseResult;
use indexmap::IndexMap;
use serde::Serialize;

use super::change::Changer;
use super::inspect::read_case;
use super::{Change, Covered, Done, Error, History, Inspection, Kept, Project, Stamps};
use crate::draft::fill_mocks;
use crate::llm::{Client, Model, Prompts};

/// It can be shared between threads. Changes take turns, and trying a case waits for none of them.
pub struct ReviewSession {
    seen: Mutex<Arc<Seen>>,
    history: Mutex<History>,
    progress: Arc<Mutex<Progress>>,
    model: Option<Client>,
    prompts: Prompts,
}

/// The project as it was last listed.
struct Seen {
    project: Arc<Project>,
    covered: Covered,
}

#[derive(Debug, Serialize)]
pub struct Listing {
    pub stamps: Stamps,
    pub files: IndexMap<Kept, String>,
    /// Each has just been tried.
    pub drafts: Vec<Draft>,
    pub cases: Vec<Saved>,
    pub documents: Vec<String>,
    pub model: Option<String>,
    /// What undoing would take back.
    pub undo: Option<String>,
}

/// A case of the suite, and how it has just run.
#[derive(Debug, Serialize)]
pub struct Saved {
    pub case: Case,
    pub result: CaseResult,
    /// Why it cannot be read.
    pub problems: Vec<Problem>,
}

/// How far the current change has come.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Progress {
    pub stage: &'static str,
    /// Of the questions to the model. The total is zero while none is being asked.
    pub done: usize,
    pub total: usize,
}

impl ReviewSession {
    pub fn new(project: Project, model: Option<Client>, prompts: Prompts) -> Self {
        let progress = Arc::<Mutex<Progress>>::default();
        let shared = progress.clone();
        let count = move |done, total| {
            let mut progress = locked(&shared);
            (progress.done, progress.total) = (done, total);
        };
        Self {
            seen: Mutex::new(Arc::new(Seen { project: project.into(), covered: Covered::default() })),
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
    pub fn list(&self) -> Result<Listing, Error> {
        let history = locked(&self.history);
        let old = self.project();
        // Stamped first, so that a write while we read counts as a change.
        let stamps = old.stamps()?;
        let project = Arc::new(Project::open(&old.path, Some(&old.suite_path))?);
        let suite = project.suite()?;
        let covered = project.covered(&suite);
        let cases = suite.cases.into_iter().zip(&covered.results);
        let listing = Listing {
            stamps,
            files: project.file_names(),
            drafts: project.review()?.into_iter().map(|reviewable| reviewable.draft).collect(),
            cases: cases.map(|(it, &result)| Saved { case: it.case, result, problems: it.problems }).collect(),
            documents: project.rules()?.documents,
            model: self.model.as_ref().map(|client| client.name().to_owned()),
            undo: history.latest().map(str::to_owned),
        };
        *locked(&self.seen) = Arc::new(Seen { project, covered });
        Ok(listing)
    }

    /// Tries a case, given as YAML or JSON. With `fill`, the solver first supplies the mocks that it lacks.
    pub fn inspect(&self, text: &str, saved: Option<usize>, fill: bool) -> Result<Inspection, Error> {
        let seen = locked(&self.seen).clone();
        let mut case = read_case(text)?;
        if fill {
            fill_mocks(&seen.project.workflow, &mut case);
        }
        seen.project.inspect(case, &seen.covered, saved)
    }

    /// Writes nothing unless each file is still as the reviewer has `seen` it.
    pub fn change(&self, change: Change, seen: &Stamps) -> Result<Done, Error> {
        let mut history = locked(&self.history);
        let project = self.project();
        project.check_unchanged(seen)?;
        let announce = |stage| *locked(&self.progress) = Progress { stage, ..Progress::default() };
        let model = self.model.as_ref().map(|client| client as &dyn Model);
        let done = Changer { project: &project, model, prompts: &self.prompts, announce: &announce }
            .make(change, &mut history);
        announce("");
        done
    }

    pub fn progress(&self) -> Progress {
        locked(&self.progress).clone()
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
