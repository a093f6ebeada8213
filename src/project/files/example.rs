//! Writes the sample workflow and requirements document that are embedded in the binary, for `everypath example`.

use std::path::{Path, PathBuf};

use everypath_core::source::Problem;

use super::disk::{read_bytes, write_file};
use crate::project::Error;

const FILES: [(&str, &[u8]); 2] = [
    ("purchase.yaml", include_bytes!("../../../fixtures/example/purchase.yaml")),
    ("brd.docx", include_bytes!("../../../fixtures/example/brd.docx")),
];

/// Writes the example's workflow and requirements document, and returns their paths. It refuses to replace a file with
/// other content.
pub(crate) fn write_example(folder: &Path) -> Result<[PathBuf; 2], Error> {
    let paths = FILES.map(|(name, _)| folder.join(name));
    for (path, (_, content)) in paths.iter().zip(FILES) {
        if path.exists() && read_bytes(path)? != content {
            return Err(Problem::error(format!("{} is there already", path.display()))
                .help("name another folder")
                .into());
        }
    }
    paths.iter().zip(FILES).try_for_each(|(path, (_, content))| write_file(path, content))?;
    Ok(paths)
}
