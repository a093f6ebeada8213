//! Drafts: proposing, editing, accepting and rejecting them.

use everypath_core::case::{Case, Draft, Drafts, Merged, Proposed, Rejection, SuiteEntry, Verdict};
use everypath_core::source::{Problem, Yaml};
use everypath_core::validate::CaseProblem;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::parallel::{self, MANY_CASES};
use super::{Error, Project, TraceStep, files, write_file};

/// Which drafts to act on.
#[derive(Clone, Debug)]
pub enum Choice {
    /// To accept: those that pass. To reject: every one.
    All,
    /// Ids, or their beginnings.
    Ids(Vec<String>),
}

/// A draft, freshly tried.
#[derive(Debug, Serialize)]
pub struct Reviewable {
    #[serde(flatten)]
    pub draft: Draft,
    pub trace: Vec<TraceStep>,
    /// Its reasons, with their places and fixes.
    pub problems: Vec<Problem>,
    /// The case of the suite that it would replace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Case>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Decided {
    pub id: String,
    pub name: String,
    pub verdict: Verdict,
}

#[derive(Debug, Default, Serialize)]
pub struct Accepted {
    /// Now in the suite.
    pub accepted: Vec<Decided>,
    /// The suite had these already.
    pub duplicates: Vec<Decided>,
    /// Why a draft that was asked for was not taken.
    pub problems: Vec<Problem>,
    /// Still to be reviewed.
    pub waiting: Vec<Decided>,
}

impl From<&Draft> for Decided {
    fn from(draft: &Draft) -> Self {
        Self { id: draft.id.clone(), name: draft.case.name.clone(), verdict: draft.verdict }
    }
}

impl Choice {
    fn positions(&self, drafts: &Drafts) -> Result<FxHashSet<usize>, Error> {
        let Self::Ids(ids) = self else { return Ok((0..drafts.waiting.len()).collect()) };
        let mut problems = Vec::new();
        let found =
            ids.iter().filter_map(|id| drafts.position(id).map_err(|problem| problems.push(problem)).ok()).collect();
        if problems.is_empty() { Ok(found) } else { Err(Error::Unusable(problems)) }
    }
}

impl Project {
    /// Tries new drafts and saves them for review, without those that the suite has or a person has rejected.
    /// Waiting drafts that are `superseded` are dropped, unless a person has edited them.
    pub fn propose(&self, mut batch: Vec<Draft>, superseded: impl Fn(&Draft) -> bool) -> Result<Proposed, Error> {
        let book = self.rulebook(&self.rules()?);
        parallel::map(batch.iter_mut().collect(), MANY_CASES, |draft| _ = self.appraise(book.as_ref(), draft));
        let lock = self.lock()?;
        let mut drafts = self.drafts()?;
        for staying in drafts.waiting.iter_mut().filter(|draft| draft.is_edited() || !superseded(draft)) {
            self.appraise(book.as_ref(), staying);
        }
        let proposed = drafts.propose(batch, &self.suite()?, superseded);
        self.save_drafts(&drafts, &lock)?;
        Ok(proposed)
    }

    /// The drafts that wait, each tried on the workflow as it is now.
    pub fn review(&self) -> Result<Vec<Reviewable>, Error> {
        let (drafts, suite, book) = (self.drafts()?, self.suite()?, self.rulebook(&self.rules()?));
        let by_name: rustc_hash::FxHashMap<_, _> = suite.readable().map(|case| (&case.name, case)).collect();
        Ok(parallel::map(drafts.waiting.iter().cloned().enumerate().collect(), MANY_CASES, |(at, mut draft)| {
            let trial = self.appraise(book.as_ref(), &mut draft);
            let before = draft.replaces.as_ref().and_then(|old| by_name.get(&old.name)).map(|&case| case.clone());
            let trace = TraceStep::all(&self.workflow, &trial.run, true);
            Reviewable { problems: self.draft_problems(&drafts, at, trial.remarks), draft, trace, before }
        }))
    }

    /// Gives a draft another case, as YAML or JSON, and tries it. A problem's line is a line of `text`.
    pub fn edit_draft(&self, id: &str, text: &str) -> Result<Draft, Error> {
        let source = Yaml::parse(text)?;
        let lock = self.lock()?;
        let mut drafts = self.drafts()?;
        let at = drafts.position(id)?;
        let draft = &mut drafts.waiting[at];
        let written = SuiteEntry::read(&source, || draft.case.name.clone());
        if !written.problems.is_empty() {
            return Err(Error::Unusable(written.problems));
        }
        draft.case = written.case;
        self.appraise(self.rulebook(&self.rules()?).as_ref(), draft);
        let edited = draft.clone();
        self.save_drafts(&drafts, &lock)?;
        Ok(edited)
    }

    /// Merges drafts into the suite. Each is tried again first, and one in error is never taken.
    pub fn accept(&self, choice: &Choice) -> Result<Accepted, Error> {
        let lock = self.lock()?;
        let mut drafts = self.drafts()?;
        let chosen = choice.positions(&drafts)?;
        let asked = drafts.waiting.iter_mut().enumerate().filter(|(at, _)| chosen.contains(at)).collect();
        let book = self.rulebook(&self.rules()?);
        let tried = parallel::map(asked, MANY_CASES, |(at, draft)| (at, self.appraise(book.as_ref(), draft).remarks));
        let mut accepted = Accepted::default();
        let mut taken = Vec::new();
        for (at, remarks) in tried {
            match (drafts.waiting[at].verdict, choice) {
                (Verdict::Passes, _) | (Verdict::Conflict | Verdict::Fault, Choice::Ids(_)) => {
                    taken.push(&drafts.waiting[at])
                }
                (Verdict::Error, Choice::Ids(_)) => accepted.problems.extend(self.draft_problems(&drafts, at, remarks)),
                (_, Choice::All) => {}
            }
        }
        let merge = self.suite()?.merge(&taken).map_err(|problem| Error::in_file(&self.suite_path, [problem]))?;
        for (&draft, merged) in taken.iter().zip(&merge.merged) {
            match merged {
                Merged::Added | Merged::Replaced => accepted.accepted.push(draft.into()),
                Merged::Duplicate => accepted.duplicates.push(draft.into()),
                Merged::Outdated => accepted.problems.push(outdated(draft)),
            }
        }
        let done: FxHashSet<&str> =
            accepted.accepted.iter().chain(&accepted.duplicates).map(|done| done.id.as_str()).collect();
        drafts.waiting.retain(|draft| !done.contains(draft.id.as_str()));
        // The suite goes first: if we die in between, the drafts that remain are found to be duplicates.
        if !done.is_empty() {
            files::sweep([&self.suite_path, &self.drafts_path], &lock);
            write_file(&self.suite_path, merge.text)?;
            self.save_drafts(&drafts, &lock)?;
        }
        accepted.waiting = drafts.waiting.iter().map(Decided::from).collect();
        Ok(accepted)
    }

    /// Drops drafts, and remembers them so that they are not offered again.
    pub fn reject(&self, choice: &Choice, reason: Option<&str>) -> Result<Vec<Decided>, Error> {
        let lock = self.lock()?;
        let mut drafts = self.drafts()?;
        let chosen = choice.positions(&drafts)?;
        let mut rejected = Vec::new();
        for (at, draft) in std::mem::take(&mut drafts.waiting).into_iter().enumerate() {
            if chosen.contains(&at) {
                rejected.push(Decided::from(&draft));
                drafts.rejected.push(Rejection {
                    id: draft.id,
                    case: Some(Case::default().with_setting(draft.case.setting())),
                    name: draft.case.name,
                    reason: reason.map(str::to_owned),
                });
            } else {
                drafts.waiting.push(draft);
            }
        }
        self.save_drafts(&drafts, &lock)?;
        Ok(rejected)
    }

    fn draft_problems(&self, drafts: &Drafts, at: usize, remarks: Vec<CaseProblem>) -> Vec<Problem> {
        let placed = |remark: CaseProblem| Problem {
            file: Some(self.drafts_path.display().to_string()),
            line: drafts.line_of(at, &remark.at),
            case: Some(drafts.waiting[at].case.name.clone()),
            ..remark.problem
        };
        remarks.into_iter().map(placed).collect()
    }
}

fn outdated(draft: &Draft) -> Problem {
    let problem = Problem::error(format!("draft {} replaces a case that has since been changed or removed", draft.id));
    Problem { case: Some(draft.case.name.clone()), ..problem.help("reject it, and draft it again") }
}
