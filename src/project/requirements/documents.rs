//! Reads requirement documents from their files.

use std::path::{Path, PathBuf};

use everypath_core::source::Problem;
use everypath_requirements::documents::{self, Document, DocumentError};
use everypath_requirements::{self as requirements, FoundRequirements};
use miette::Diagnostic;

use crate::project::Error;
use crate::project::files::read_bytes;
use crate::project::parallel;

/// Reads the documents and finds their requirements. If any cannot be read, the error has a problem for each of those.
pub(crate) fn find_requirements(paths: &[PathBuf]) -> Result<FoundRequirements, Error> {
    // The `1` sends even a single document to this crate's thread pool. The PDF reader uses rayon, and would otherwise
    // run on rayon's global pool, whose threads may have stacks that are too small.
    let results = parallel::map(paths.iter().collect(), 1, |path| read(path, paths));
    let problems: Vec<Problem> =
        results.iter().filter_map(|result| result.as_ref().err()).flat_map(Error::problems).collect();
    if !problems.is_empty() {
        return Err(Error::Unusable(problems));
    }
    Ok(requirements::find(&results.into_iter().flatten().collect::<Vec<_>>()))
}

/// Reads one document. Locations in it are reported with just its file name, such as `brd.docx`, so that they are the
/// same from any working directory. If another document in `all` has the same file name, the whole path is used
/// instead.
fn read(path: &Path, all: &[PathBuf]) -> Result<Document, Error> {
    let is_shared = all.iter().any(|other| other != path && other.file_name() == path.file_name());
    let name = match path.file_name() {
        Some(name) if !is_shared => name.to_string_lossy(),
        _ => path.to_string_lossy(),
    };
    documents::read(&name, &read_bytes(path)?).map_err(unreadable)
}

pub(in crate::project) fn unreadable(error: DocumentError) -> Error {
    let help = error.help().map(|help| help.to_string());
    Problem { help, ..Problem::error(error.to_string()) }.into()
}
