//! The arguments that name a workflow, its suite and its drafts.

use std::path::PathBuf;

use everypath_core::source::Problem;

use crate::project::{Choice, Error, FoundProjects, Project, find_projects};

#[derive(clap::Args)]
pub(super) struct Target {
    /// The workflow's file: native, Step Functions, BPMN, DMN, Tale or WorkflowGen
    pub workflow: PathBuf,
    /// The suite's file [default: NAME.cases.yaml, beside the workflow]
    #[arg(long, value_name = "FILE", display_order = 999)]
    pub suite: Option<PathBuf>,
}

impl Target {
    pub fn open(&self) -> Result<Project, Error> {
        Project::open(&self.workflow, self.suite.as_deref())
    }

    /// Builds a command line such as `everypath review expense.yaml` for this workflow and suite, to suggest to the
    /// user as the next step.
    pub fn command(&self, name: &str) -> String {
        let suite = self.suite.as_ref().map(|suite| format!(" --suite {}", quoted(&suite.to_string_lossy())));
        format!("everypath {name} {}{}", quoted(&self.workflow.to_string_lossy()), suite.unwrap_or_default())
    }
}

/// Quotes a word for the shell, if it needs quoting.
pub(super) fn quoted(word: &str) -> String {
    let is_safe = |c: char| c.is_alphanumeric() || "-_./:+@".contains(c) || (cfg!(windows) && c == '\\');
    if !word.is_empty() && word.chars().all(is_safe) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// The arguments of a command that takes several workflow files or folders. [`Target`] is the version for one workflow.
#[derive(clap::Args)]
pub(super) struct Targets {
    /// Workflow files, or folders to search for them
    #[arg(value_name = "WORKFLOW", default_value = ".")]
    paths: Vec<PathBuf>,
    /// The suite's file, for one workflow [default: NAME.cases.yaml, beside the workflow]
    #[arg(long, value_name = "FILE", display_order = 999)]
    suite: Option<PathBuf>,
}

impl Targets {
    /// Returns the workflow and suite to use if the command line names exactly one workflow file, and otherwise `None`.
    pub fn only(&self) -> Option<Target> {
        match self.paths.as_slice() {
            [path] if !path.is_dir() => Some(Target { workflow: path.clone(), suite: self.suite.clone() }),
            _ => None,
        }
    }

    pub fn find(&self) -> Result<FoundProjects, Error> {
        match (self.only(), &self.suite) {
            (_, Some(suite)) if !suite.exists() => {
                Err(Problem::error(format!("there is no file {}", suite.display())).into())
            }
            (Some(target), _) => Ok(FoundProjects { projects: vec![target.open()?], problems: Vec::new() }),
            (None, Some(_)) => {
                Err(Problem::error("--suite goes with one workflow, not with several or a folder").into())
            }
            (None, None) => find_projects(&self.paths),
        }
    }

    /// Builds the [`Target`] (a workflow's path, with an optional suite path) for `file`, one of the workflows that
    /// these arguments led to.
    pub fn of(&self, file: &str) -> Target {
        Target { workflow: file.into(), suite: self.suite.clone() }
    }
}

/// The drafts that a command acts on.
#[derive(clap::Args)]
pub(super) struct Chosen {
    /// The drafts' ids, or their first letters
    #[arg(value_name = "ID", required_unless_present = "all")]
    ids: Vec<String>,
    /// Every draft, in place of ids
    #[arg(long, conflicts_with = "ids")]
    all: bool,
}

impl From<Chosen> for Choice {
    fn from(chosen: Chosen) -> Self {
        if chosen.all { Self::All } else { Self::Ids(chosen.ids) }
    }
}
