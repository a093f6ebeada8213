//! The changes that a reviewer can ask for on the review page, and how each is made.

use everypath_core::case::{Draft, Verdict};
use everypath_core::coverage::GoalKind;
use everypath_core::source::{Problem, listed, plural};
use serde::{Deserialize, Serialize};

use super::drafts::{Accepted, Choice};
use super::history::{History, ProjectFile};
use super::inspect::read_case;
use crate::draft::Wanted;
use crate::llm::{Asker, Model, Prompts};
use crate::project::drafting::GenerateOptions;
use crate::project::requirements::ReadOptions;
use crate::project::{Error, Project};

/// One action that a reviewer takes on the review page. Each `case` field is a test case as YAML or JSON text. In
/// `Accept` and `KeepAsKnownFailure` it is optional, and holds unsaved edits to apply to the draft first.
#[derive(Debug, Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub(crate) enum Change {
    Accept { id: String, case: Option<String> },
    AcceptPassing,
    KeepAsKnownFailure { id: String, case: Option<String> },
    Reject { id: String, reason: Option<String> },
    EditDraft { id: String, case: String },
    Redraft { id: String, note: String },
    NewCase,
    Duplicate { case: String },
    ReplaceCase { at: usize, case: String },
    DeleteCase { at: usize },
    CorrectRules { id: String, rules: Vec<String> },
    Generate(Order),
    Undo,
}

/// What the reviewer wants new drafts to be generated from.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Order {
    /// The requirements documents, each named as in the rules file or by its file name beside the workflow.
    pub documents: Vec<String>,
    pub prompt: Option<String>,
    pub paths: Vec<String>,
    pub cover: Vec<GoalKind>,
}

/// What the review page tells the reviewer after a change.
#[derive(Debug, Default, Serialize)]
pub(crate) struct ChangeResult {
    pub message: String,
    /// The id of the draft to show next.
    pub draft: Option<String>,
    /// Errors and warnings to show to the reviewer along with the message.
    pub problems: Vec<Problem>,
}

/// Makes a reviewer's changes to one project.
pub(super) struct Changer<'a> {
    pub project: &'a Project,
    pub model: Option<&'a dyn Model>,
    pub prompts: &'a Prompts,
    /// Called with a message such as "Solving for cases" when each stage of a slow action begins, so that the review
    /// page can show progress.
    pub announce: &'a dyn Fn(&'static str),
}

impl Change {
    /// Returns a label for this action in the undo history, such as "accepting", and the files that undoing it
    /// restores, in order. The drafts file comes before the suite, so that a case is back among the drafts before it
    /// leaves the suite, and an interrupted undo cannot lose it.
    fn label_and_files(&self) -> (&'static str, &'static [ProjectFile]) {
        match self {
            Self::Accept { .. } | Self::AcceptPassing | Self::KeepAsKnownFailure { .. } => {
                ("accepting", &[ProjectFile::Drafts, ProjectFile::Suite])
            }
            Self::Reject { .. } => ("rejecting", &[ProjectFile::Drafts]),
            Self::EditDraft { .. } => ("saving a draft", &[ProjectFile::Drafts]),
            Self::Redraft { .. } => ("redrafting", &[ProjectFile::Drafts]),
            Self::NewCase | Self::Duplicate { .. } => ("adding a draft", &[ProjectFile::Drafts]),
            Self::ReplaceCase { .. } => ("saving a case", &[ProjectFile::Suite]),
            Self::DeleteCase { .. } => ("deleting a case", &[ProjectFile::Suite]),
            Self::CorrectRules { .. } => ("correcting a rule", &[ProjectFile::Drafts, ProjectFile::Rules]),
            // Undoing `Generate` restores only the drafts file, although generating may also write the rules file. A
            // person may have edited the rules file in the meantime, and restoring it would lose those edits.
            Self::Generate(_) => ("generating", &[ProjectFile::Drafts]),
            Self::Undo => ("", &[]),
        }
    }
}

impl Changer<'_> {
    pub fn make(&self, change: Change, history: &mut History) -> Result<ChangeResult, Error> {
        let project = self.project;
        let (words, touched) = change.label_and_files();
        let mut undoably =
            |make: &dyn Fn() -> Result<ChangeResult, Error>| history.record(project, words, touched, make);
        match &change {
            Change::Accept { id, case } => undoably(&|| {
                self.take_edits(id, case.as_deref())?;
                merged(project.accept(&Choice::Ids(vec![id.clone()]))?, "Accepted")
            }),
            Change::AcceptPassing => undoably(&|| merged(project.accept(&Choice::All)?, "Accepted")),
            Change::KeepAsKnownFailure { id, case } => undoably(&|| {
                self.take_edits(id, case.as_deref())?;
                merged(project.accept_as_known_failures(std::slice::from_ref(id), None)?, "Kept as a known failure:")
            }),
            Change::Reject { id, reason } => undoably(&|| {
                project.reject(&Choice::Ids(vec![id.clone()]), reason.as_deref())?;
                Ok(said("Rejected. It will not be drafted again"))
            }),
            Change::EditDraft { id, case } => undoably(&|| Ok(showing(&project.edit_draft(id, case)?, "Draft saved"))),
            Change::Redraft { id, note } => undoably(&|| self.redraft(id, note)),
            Change::NewCase => undoably(&|| Ok(showing(&project.new_case(None)?, "Fill in the marked values"))),
            Change::Duplicate { case } => {
                undoably(&|| Ok(showing(&project.duplicate(read_case(case)?)?, "The copy waits among the drafts")))
            }
            Change::ReplaceCase { at, case } => {
                undoably(&|| project.replace_case(*at, read_case(case)?).map(|()| said("Case saved")))
            }
            Change::DeleteCase { at } => undoably(&|| project.delete_case(*at).map(|()| said("Case deleted"))),
            Change::CorrectRules { id, rules } => undoably(&|| self.correct(id, rules)),
            Change::Generate(order) => undoably(&|| self.generate(order, self.model)),
            Change::Undo => history.undo(project).map(|words| said(format!("Undid {words}"))),
        }
    }

    /// Saves `case`, the reviewer's edited text, as the draft `id`, or does nothing if it is `None`. If the edited case
    /// is invalid, as when it lacks a mock, this returns an error and writes nothing.
    fn take_edits(&self, id: &str, case: Option<&str>) -> Result<(), Error> {
        let Some(case) = case else { return Ok(()) };
        self.project.check_sound(&read_case(case)?)?;
        self.project.edit_draft(id, case).map(drop)
    }

    fn asker(&self) -> Result<Asker<'_>, Problem> {
        self.model.map(|model| Asker { model, prompts: self.prompts }).ok_or_else(no_model)
    }

    fn redraft(&self, id: &str, note: &str) -> Result<ChangeResult, Error> {
        (self.announce)("Drafting again");
        let drafted = self.project.redraft(id, note, self.asker()?)?;
        match drafted.proposed.drafts.first() {
            Some(draft) => Ok(showing(draft, "Drafted again")),
            None => Err(Error::Unusable(drafted.notes.into_iter().map(Problem::error).collect())),
        }
    }

    fn correct(&self, id: &str, rules: &[String]) -> Result<ChangeResult, Error> {
        self.project.correct_rules(id, rules)?;
        let order = Order { documents: self.project.rules()?.documents, ..Order::default() };
        let problems = self.generate(&order, None).map_or_else(|error| error.problems(), |done| done.problems);
        Ok(ChangeResult { problems, ..said(format!("{id} is corrected, and its drafts are made again")) })
    }

    fn generate(&self, order: &Order, model: Option<&dyn Model>) -> Result<ChangeResult, Error> {
        let project = self.project;
        let documents =
            order.documents.iter().map(|name| project.document_named(name)).collect::<Result<Vec<_>, _>>()?;
        let paths = order.paths.iter().map(|id| id.parse().map_err(Problem::error)).collect::<Result<_, _>>()?;
        let asker = (model.is_some() || order.prompt.is_some()).then(|| self.asker()).transpose()?;
        (self.announce)("Reading the requirements");
        let options = ReadOptions { documents: &documents, model, prompts: self.prompts, dry_run: false };
        let read = (!documents.is_empty()).then(|| project.read_requirements(&options)).transpose()?;
        (self.announce)("Solving for cases");
        let wanted = Wanted { kinds: order.cover.clone(), paths, ..Wanted::default() };
        let generated = project.generate(&GenerateOptions {
            wanted,
            requirements: read.as_ref(),
            prompt: order.prompt.as_deref(),
            asker,
            ..Default::default()
        })?;
        let drafts = &generated.proposed.drafts;
        let with = |verdict| drafts.iter().filter(move |draft| draft.verdict == verdict);
        let findings = [Verdict::Fault, Verdict::Conflict].map(|verdict| (with(verdict).count(), verdict.to_string()));
        let findings: Vec<String> =
            findings.iter().filter(|(count, _)| *count > 0).map(|(count, word)| plural(*count, word)).collect();
        let first = with(Verdict::Fault).chain(with(Verdict::Conflict)).chain(drafts).next();
        Ok(ChangeResult {
            message: match drafts.len() {
                0 => "Nothing new to draft".to_owned(),
                all if findings.is_empty() => format!("{} written", plural(all, "draft")),
                all => format!("{} written, with {}", plural(all, "draft"), listed(&findings, "and")),
            },
            draft: first.map(|draft| draft.id.clone()),
            problems: generated.problems.into_iter().chain(generated.notes.into_iter().map(Problem::warning)).collect(),
        })
    }
}

/// The error shown when a reviewer asks for something that needs a language model, such as rewriting a draft, but
/// started the review without `--model`.
pub(crate) fn no_model() -> Problem {
    Problem::error("this needs a model").help("start the review with `--model NAME`")
}

fn said(message: impl Into<String>) -> ChangeResult {
    ChangeResult { message: message.into(), ..ChangeResult::default() }
}

fn showing(draft: &Draft, message: &str) -> ChangeResult {
    ChangeResult { draft: Some(draft.id.clone()), ..said(message) }
}

fn merged(accepted: Accepted, verb: &str) -> Result<ChangeResult, Error> {
    let message = match (accepted.accepted.as_slice(), accepted.duplicates.is_empty()) {
        ([], true) if !accepted.problems.is_empty() => return Err(Error::Unusable(accepted.problems)),
        ([], false) => "The suite already tests this, so no case was added".to_owned(),
        ([only], _) => format!("{verb} \u{201c}{}\u{201d}", only.name),
        (several, _) => format!("{verb} {}", plural(several.len(), "case")),
    };
    Ok(ChangeResult { problems: accepted.problems, ..said(message) })
}
