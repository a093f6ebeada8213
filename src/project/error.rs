//! Why an operation could not be done at all.

use std::path::Path;

use everypath_core::source::Problem;

use crate::llm::ModelError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Arguments or files that cannot be used.
    #[error("{}", .0.iter().find(|problem| problem.is_error()).map_or("", |problem| &problem.message))]
    Unusable(Vec<Problem>),
    #[error(transparent)]
    Model(#[from] ModelError),
}

impl Error {
    /// Those of the problems that name no file get this one.
    pub fn in_file(path: &Path, problems: impl IntoIterator<Item = Problem>) -> Self {
        Self::Unusable(problems.into_iter().map(|problem| place(path, problem)).collect())
    }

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

/// A problem that names a file names it as a sibling of `path`.
pub(super) fn place(path: &Path, problem: Problem) -> Problem {
    let file = match &problem.file {
        Some(sibling) => path.parent().unwrap_or(path).join(sibling),
        None => super::files::without_part(path).0,
    };
    Problem { file: Some(file.display().to_string()), ..problem }
}
