//! Saves drafts for review, and edits, accepts and rejects them.

use everypath_core::case::{Case, Draft, Drafts, Merged, Proposed, Rejection, SuiteEntry, Verdict};
use everypath_core::source::{Problem, Yaml};
use everypath_core::validate::CaseProblem;
use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::project::files::{self, write_file};
use crate::project::parallel::{self, MANY_CASES};
use crate::project::running::TraceStep;
use crate::project::{Error, Project, on_large_stack};

/// Which drafts to act on.
#[derive(Clone, Debug)]
pub enum Choice {
    /// Every draft when rejecting, and every draft that passes when accepting.
    All,
    /// The drafts with these ids. The first few letters of an id are enough.
    Ids(Vec<String>),
}

/// A draft that is awaiting review, with the results of running it on the current workflow.
#[derive(Debug, Serialize)]
pub struct Reviewable {
    #[serde(flatten)]
    pub draft: Draft,
    pub trace: Vec<TraceStep>,
    /// Why the draft fails or is invalid, with the line in the drafts file and a suggested fix where those are known.
    pub problems: Vec<Problem>,
    /// The case of the suite that this draft would replace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Case>,
}

/// The id, name and verdict of a draft.
#[derive(Clone, Debug, Serialize)]
pub struct Decided {
    pub id: String,
    pub name: String,
    pub verdict: Verdict,
}

/// The result of [`Project::accept`].
#[derive(Debug, Default, Serialize)]
pub struct Accepted {
    /// The drafts that are now in the suite.
    pub accepted: Vec<Decided>,
    /// The drafts that were dropped because the suite has the same case already.
    pub duplicates: Vec<Decided>,
    /// The errors that explain why some of the chosen drafts could not be added to the suite.
    pub problems: Vec<Problem>,
    /// The drafts that still wait for review.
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
    /// Runs new drafts and saves them for review, except those that the suite already has or that a person has
    /// rejected. Older drafts for which `superseded` returns true are deleted, unless a person has edited them.
    pub(crate) fn propose(
        &self,
        mut batch: Vec<Draft>,
        superseded: impl Fn(&Draft) -> bool,
    ) -> Result<Proposed, Error> {
        let compiled_rules = self.compile_rules(&self.rules()?);
        parallel::map(batch.iter_mut().collect(), MANY_CASES, |draft| {
            _ = self.appraise(compiled_rules.as_ref(), draft)
        });
        let lock = self.lock()?;
        let mut drafts = self.drafts()?;
        for staying in drafts.waiting.iter_mut().filter(|draft| draft.is_edited() || !superseded(draft)) {
            self.appraise(compiled_rules.as_ref(), staying);
        }
        let proposed = drafts.propose(batch, &self.suite()?, superseded);
        self.save_drafts(&drafts, &lock)?;
        Ok(proposed)
    }

    /// Runs each draft that is awaiting review on the current workflow, and returns the drafts with their results.
    pub fn review(&self) -> Result<Vec<Reviewable>, Error> {
        on_large_stack(|| {
            let (drafts, suite, compiled_rules) = (self.drafts()?, self.suite()?, self.compile_rules(&self.rules()?));
            let by_name: rustc_hash::FxHashMap<_, _> = suite.readable().map(|case| (&case.name, case)).collect();
            Ok(parallel::map(drafts.waiting.iter().cloned().enumerate().collect(), MANY_CASES, |(at, mut draft)| {
                let trial = self.appraise(compiled_rules.as_ref(), &mut draft);
                let before = draft.replaces.as_ref().and_then(|old| by_name.get(&old.name)).map(|&case| case.clone());
                let trace = TraceStep::all(&self.workflow, &trial.run, true);
                Reviewable { problems: self.draft_problems(&drafts, at, trial.remarks), draft, trace, before }
            }))
        })
    }

    /// Replaces the case in the draft `id` with `text` (YAML or JSON), runs it, and saves and returns the updated
    /// draft. If `text` cannot be parsed, the error's line numbers refer to `text`, not to the drafts file.
    pub fn edit_draft(&self, id: &str, text: &str) -> Result<Draft, Error> {
        on_large_stack(|| {
            let source = Yaml::parse(text)?;
            let lock = self.lock()?;
            let mut drafts = self.drafts()?;
            let at = drafts.position(id)?;
            let draft = &mut drafts.waiting[at];
            let entry = SuiteEntry::read(&source, || draft.case.name.clone());
            if !entry.problems.is_empty() {
                return Err(Error::Unusable(entry.problems));
            }
            draft.case = entry.case;
            self.appraise(self.compile_rules(&self.rules()?).as_ref(), draft);
            let edited = draft.clone();
            self.save_drafts(&drafts, &lock)?;
            Ok(edited)
        })
    }

    /// Moves the chosen drafts into the suite. Each is run again first, and an invalid one (that lacks a mock, for
    /// example) is never accepted.
    pub fn accept(&self, choice: &Choice) -> Result<Accepted, Error> {
        on_large_stack(|| {
            let lock = self.lock()?;
            let mut drafts = self.drafts()?;
            let chosen = choice.positions(&drafts)?;
            let asked = drafts.waiting.iter_mut().enumerate().filter(|(at, _)| chosen.contains(at)).collect();
            let compiled_rules = self.compile_rules(&self.rules()?);
            let tried = parallel::map(asked, MANY_CASES, |(at, draft)| {
                (at, self.appraise(compiled_rules.as_ref(), draft).remarks)
            });
            let mut accepted = Accepted::default();
            let mut taken = Vec::new();
            for (at, remarks) in tried {
                match (drafts.waiting[at].verdict, choice) {
                    (Verdict::Passes, _) | (Verdict::Conflict | Verdict::Fault, Choice::Ids(_)) => {
                        taken.push(&drafts.waiting[at])
                    }
                    (Verdict::Error, Choice::Ids(_)) => {
                        accepted.problems.extend(self.draft_problems(&drafts, at, remarks))
                    }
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
            // The suite is written before the drafts file. If the process dies in between, no case is lost: the
            // accepted drafts are in both files, and are later recognised as duplicates.
            if !done.is_empty() {
                files::remove_leftovers([&self.suite_path, &self.drafts_path], &lock);
                write_file(&self.suite_path, merge.text)?;
                self.save_drafts(&drafts, &lock)?;
            }
            accepted.waiting = drafts.waiting.iter().map(Decided::from).collect();
            Ok(accepted)
        })
    }

    /// Drops drafts, and remembers them so that they are not offered again.
    pub fn reject(&self, choice: &Choice, reason: Option<&str>) -> Result<Vec<Decided>, Error> {
        on_large_stack(|| {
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
        })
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
