//! The example that comes with the binary.

use std::path::{Path, PathBuf};

use everypath_core::source::Problem;

use super::{Error, read_bytes, write_file};

const FILES: [(&str, &[u8]); 2] = [
    ("purchase.yaml", include_bytes!("../../fixtures/example/purchase.yaml")),
    ("brd.docx", include_bytes!("../../fixtures/example/brd.docx")),
];

/// Writes the workflow and its document, and gives their paths. It overwrites nothing.
pub fn write_example(folder: &Path) -> Result<[PathBuf; 2], Error> {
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
