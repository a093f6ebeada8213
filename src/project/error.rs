//! Why an operation could not be done at all.

use std::path::Path;

use everypath_core::source::Problem;

use super::files::without_part;
use crate::llm::ModelError;

/// Why an operation could not be done at all. A failing test case or a violated requirement is not such an error: it is
/// part of the operation's normal result.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Arguments or files that cannot be used.
    #[error("{}", .0.iter().find(|problem| problem.is_error()).map_or("", |problem| &problem.message))]
    Unusable(Vec<Problem>),
    /// The language model could not be used.
    #[error(transparent)]
    Model(#[from] ModelError),
}

impl Error {
    /// An error from problems that were found in the file at `path`. A problem that names no file is given that one.
    pub(crate) fn in_file(path: &Path, problems: impl IntoIterator<Item = Problem>) -> Self {
        Self::Unusable(problems.into_iter().map(|problem| with_file(path, problem)).collect())
    }

    /// Each cause of the error, with its file, line and fix where those are known.
    pub fn problems(&self) -> Vec<Problem> {
        match self {
            Self::Unusable(problems) => problems.clone(),
            Self::Model(error) => vec![Problem::error(&error.message).help(&error.help)],
        }
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self::Unusable(vec![problem])
    }
}

/// Records which file a problem is in. That is `path`, unless the problem already names another file, such as a
/// subworkflow. That name is then taken as relative to the folder of `path`.
pub(super) fn with_file(path: &Path, problem: Problem) -> Problem {
    let file = match &problem.file {
        Some(sibling) => path.parent().unwrap_or(path).join(sibling),
        None => without_part(path).0,
    };
    Problem { file: Some(file.display().to_string()), ..problem }
}
