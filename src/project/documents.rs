//! Reads requirement documents from their files.

use std::path::{Path, PathBuf};

use everypath_core::source::Problem;
use everypath_requirements::documents::{self, Document, DocumentError};
use everypath_requirements::{self as requirements, FoundRequirements};
use miette::Diagnostic;

use super::{Error, parallel, read_bytes};

/// The requirements of all the documents, or else what is wrong with each that cannot be read.
pub fn find_requirements(paths: &[PathBuf]) -> Result<FoundRequirements, Error> {
    // Even one document goes to the pool, which the PDF library would otherwise start with small stacks.
    let results = parallel::map(paths.iter().collect(), 1, |path| read(path, paths));
    let problems: Vec<Problem> =
        results.iter().filter_map(|result| result.as_ref().err()).flat_map(Error::problems).collect();
    if !problems.is_empty() {
        return Err(Error::Unusable(problems));
    }
    Ok(requirements::find(&results.into_iter().flatten().collect::<Vec<_>>()))
}

/// A document goes by the name of its file, so that locations are the same from any folder, unless another has it too.
fn read(path: &Path, all: &[PathBuf]) -> Result<Document, Error> {
    let is_shared = all.iter().any(|other| other != path && other.file_name() == path.file_name());
    let name = path.file_name().filter(|_| !is_shared).unwrap_or(path.as_os_str()).to_string_lossy();
    documents::read(&name, &read_bytes(path)?).map_err(unreadable)
}

pub(super) fn unreadable(error: DocumentError) -> Error {
    let help = error.help().map(|help| help.to_string());
    Problem { help, ..Problem::error(error.to_string()) }.into()
}
