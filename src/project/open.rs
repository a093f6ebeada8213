//! A workflow, with the files that belong to it.

use std::path::{Path, PathBuf};

use everypath_core::case::{Drafts, Suite, SuiteEntry};
use everypath_core::source::Problem;
use everypath_core::validate::CaseProblem;
use everypath_core::workflow::Workflow;
use everypath_formats::{Format, Parsed};

use super::error::place;
use super::files::{self, Folder, Lock};
use super::{Error, read_text, write_file};

/// The workflow is read once, when it is opened. The suite and the drafts are read afresh by each operation.
#[derive(Debug)]
pub struct Project {
    pub workflow: Workflow,
    pub format: Format,
    /// The workflow's file.
    pub text: String,
    pub path: PathBuf,
    pub suite_path: PathBuf,
    pub drafts_path: PathBuf,
}

impl Project {
    /// The suite of `dir/expense.yaml` is `dir/expense.cases.yaml`, unless `suite` names another.
    pub fn open(path: &Path, suite: Option<&Path>) -> Result<Self, Error> {
        let text = read_text(&files::without_part(path).0)?;
        let parsed = Parsed::new(&text).map_err(|problem| Error::in_file(path, [problem]))?;
        Self::read(path, text, &parsed, suite)
    }

    pub(super) fn read(path: &Path, text: String, parsed: &Parsed, suite: Option<&Path>) -> Result<Self, Error> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if let Some((stem, _)) =
            name.split_once(".cases.").or(name.split_once(".drafts.")).filter(|_| parsed.format().is_none())
        {
            let problem = Problem::error(format!("{name} holds cases, not a workflow"));
            return Err(problem.help(format!("name the workflow's own file, such as {stem}.yaml")).into());
        }
        let siblings = Folder(files::folder_of(path));
        let workflow = parsed.read(&name, &siblings).map_err(|problems| Error::in_file(path, problems))?;
        let usual_suite = || match files::without_part(path) {
            (file, Some(part)) => file.with_extension(format!("{part}.cases.yaml")),
            (file, None) => file.with_extension("cases.yaml"),
        };
        let suite_path = suite.map_or_else(usual_suite, Path::to_owned);
        Ok(Self {
            workflow,
            format: parsed.format().unwrap_or(Format::Native),
            text,
            path: path.to_owned(),
            drafts_path: drafts_of(&suite_path),
            suite_path,
        })
    }

    /// The cases of the suite file, if there is one yet, and then the tests in the workflow's own file.
    pub fn suite(&self) -> Result<Suite, Error> {
        let suite = Suite::parse(files::read_if_there(&self.suite_path)?)
            .map_err(|problems| Error::in_file(&self.suite_path, problems))?;
        if self.format != Format::Tale {
            return Ok(suite);
        }
        let own = self.as_subject(|subject| subject.own_tests(&suite.readable().collect::<Vec<_>>()))?;
        Ok(suite.with_own(own))
    }

    /// As the file has them: a verdict may be out of date. [`Project::review`] tries each again.
    pub fn drafts(&self) -> Result<Drafts, Error> {
        Drafts::parse(files::read_if_there(&self.drafts_path)?)
            .map_err(|problems| Error::in_file(&self.drafts_path, problems))
    }

    /// Held from reading the suite or the drafts to writing them.
    pub(super) fn lock(&self) -> Result<Lock, Error> {
        Lock::beside(&self.suite_path)
    }

    pub(super) fn save_drafts(&self, drafts: &Drafts, _: &Lock) -> Result<(), Error> {
        match drafts.render().map_err(|problem| Error::in_file(&self.drafts_path, [problem]))? {
            text if text.is_empty() => files::remove_if_there(&self.drafts_path),
            text => write_file(&self.drafts_path, text),
        }
    }

    /// Doubtful things in the workflow's file.
    pub fn warnings(&self) -> Vec<Problem> {
        self.workflow.warnings.iter().map(|warning| place(&self.path, warning.clone())).collect()
    }

    pub(super) fn file_of(&self, written: &SuiteEntry) -> &Path {
        if written.is_own { &self.path } else { &self.suite_path }
    }

    /// Gives a problem of a case of the suite its file and its case.
    pub(super) fn of_case(&self, written: &SuiteEntry, problem: Problem) -> Problem {
        place(self.file_of(written), Problem { case: Some(written.case.name.clone()), ..problem })
    }

    pub(super) fn locate(&self, written: &SuiteEntry, remark: CaseProblem) -> Problem {
        self.of_case(written, remark.problem.at(written.source.line_of(&remark.at)))
    }
}

/// Each suite has drafts of its own: `smoke.cases.yaml` and `smoke.yaml` have `smoke.drafts.yaml`.
fn drafts_of(suite: &Path) -> PathBuf {
    let stem = suite.file_stem().unwrap_or_default().to_string_lossy();
    suite.with_file_name(format!("{}.drafts.yaml", stem.strip_suffix(".cases").unwrap_or(&stem)))
}
