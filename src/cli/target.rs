//! The arguments that name a workflow and its suite.

use std::path::PathBuf;

use crate::project::{Error, Project};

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

    /// A command on the same workflow and suite, to suggest as the next step.
    pub fn command(&self, name: &str) -> String {
        let suite = self.suite.as_ref().map(|suite| format!(" --suite {}", quoted(&suite.to_string_lossy())));
        format!("everypath {name} {}{}", quoted(&self.workflow.to_string_lossy()), suite.unwrap_or_default())
    }
}

/// As a shell takes it for one word.
pub(super) fn quoted(word: &str) -> String {
    let is_safe = |c: char| c.is_alphanumeric() || "-_./:+@".contains(c) || (cfg!(windows) && c == '\\');
    if !word.is_empty() && word.chars().all(is_safe) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
