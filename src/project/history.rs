//! Noticing that a project's files have changed on disk, and taking back changes of our own.

use std::path::PathBuf;

use everypath_core::source::Problem;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Error, Project, files, read_bytes, write_file};

const MAX_UNDOS: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kept {
    Workflow,
    Rules,
    Drafts,
    Suite,
}

/// A digest of each file of a project, as it was at one time.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamps(IndexMap<Kept, String>);

/// The latest changes, each with what its files held before it.
#[derive(Debug, Default)]
pub struct History(Vec<Undo>);

#[derive(Debug)]
struct Undo {
    words: String,
    files: Vec<Rewritten>,
}

#[derive(Debug)]
struct Rewritten {
    kept: Kept,
    /// `None` if there was no such file.
    before: Option<Vec<u8>>,
    stamp_after: String,
}

impl Kept {
    const ALL: [Self; 4] = [Self::Workflow, Self::Rules, Self::Drafts, Self::Suite];
}

impl Project {
    pub fn stamps(&self) -> Result<Stamps, Error> {
        let stamps = Kept::ALL.into_iter().map(|kept| Ok((kept, stamp(self.content_of(kept)?.as_deref()))));
        Ok(Stamps(stamps.collect::<Result<_, Error>>()?))
    }

    /// Fails if a file is not as it was `seen`.
    pub fn check_unchanged(&self, seen: &Stamps) -> Result<(), Error> {
        let now = self.stamps()?;
        let changed = Kept::ALL.into_iter().filter(|kept| now.0.get(kept) != seen.0.get(kept));
        let problems: Vec<Problem> = changed.map(|kept| self.changed_on_disk(kept).help("reload first")).collect();
        if problems.is_empty() { Ok(()) } else { Err(Error::Unusable(problems)) }
    }

    /// The name of each file, without its folder.
    pub fn file_names(&self) -> IndexMap<Kept, String> {
        Kept::ALL.map(|kept| (kept, self.file_name(kept))).into()
    }

    fn file_name(&self, kept: Kept) -> String {
        self.path_of(kept).file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    fn path_of(&self, kept: Kept) -> PathBuf {
        match kept {
            Kept::Workflow => files::without_part(&self.path).0,
            Kept::Rules => self.rules_path(),
            Kept::Drafts => self.drafts_path.clone(),
            Kept::Suite => self.suite_path.clone(),
        }
    }

    /// Whether writing to `path` would replace one of the project's own files.
    pub fn keeps(&self, path: &std::path::Path) -> bool {
        let is_it =
            |own: PathBuf| own == path || own.canonicalize().is_ok_and(|own| path.canonicalize().ok() == Some(own));
        Kept::ALL.into_iter().any(|kept| is_it(self.path_of(kept)))
    }

    fn content_of(&self, kept: Kept) -> Result<Option<Vec<u8>>, Error> {
        let path = self.path_of(kept);
        path.exists().then(|| read_bytes(&path)).transpose()
    }

    fn changed_on_disk(&self, kept: Kept) -> Problem {
        Problem::error(format!("{} has changed on disk, so nothing was written", self.file_name(kept)))
    }
}

impl History {
    /// Makes a change to the files `touched`, which undoing puts back in that order. `words` says what it is.
    pub fn record<T>(
        &mut self,
        project: &Project,
        words: &str,
        touched: &[Kept],
        change: impl FnOnce() -> Result<T, Error>,
    ) -> Result<T, Error> {
        let before = touched.iter().map(|&kept| project.content_of(kept)).collect::<Result<Vec<_>, _>>()?;
        let result = change();
        let mut files = Vec::new();
        for (&kept, before) in touched.iter().zip(before) {
            let after = project.content_of(kept)?;
            if after != before {
                files.push(Rewritten { kept, before, stamp_after: stamp(after.as_deref()) });
            }
        }
        if !files.is_empty() {
            self.0.drain(..(self.0.len() + 1).saturating_sub(MAX_UNDOS));
            self.0.push(Undo { words: words.to_owned(), files });
        }
        result
    }

    /// What [`History::undo`] would take back.
    pub fn latest(&self) -> Option<&str> {
        self.0.last().map(|undo| undo.words.as_str())
    }

    /// Takes back the latest change and says what it was, unless someone else has written to its files since.
    pub fn undo(&mut self, project: &Project) -> Result<String, Error> {
        let undo = self.0.last().ok_or_else(|| Problem::error("there is nothing to undo"))?;
        let _lock = project.lock()?;
        for file in &undo.files {
            if stamp(project.content_of(file.kept)?.as_deref()) != file.stamp_after {
                return Err(project.changed_on_disk(file.kept).help("undoing would lose that change").into());
            }
        }
        for file in &undo.files {
            match &file.before {
                Some(content) => write_file(&project.path_of(file.kept), content)?,
                None => files::remove_if_there(&project.path_of(file.kept))?,
            }
        }
        Ok(self.0.pop().map(|undo| undo.words).unwrap_or_default())
    }
}

fn stamp(content: Option<&[u8]>) -> String {
    content
        .iter()
        .flat_map(|bytes| Sha256::digest(bytes).into_iter().take(12))
        .map(|byte| format!("{byte:02x}"))
        .collect()
}
