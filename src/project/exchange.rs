//! Importing cases from other tools' files, and exporting the suite for them.

use std::path::{Component, Path, PathBuf};

use everypath_core::case::{Draft, Origin, Proposed, Verdict};
use everypath_core::source::{Problem, decode_as};
use everypath_core::validate::{CaseResult, try_case};
use everypath_formats::{Parsed, Subject, Tool};
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::files::{self, Folder};
use super::{Error, Project, read_bytes, write_file};
use crate::draft::fill_mocks;

/// Drafts that an operation has written.
#[derive(Debug, Serialize)]
pub struct Drafted {
    #[serde(flatten)]
    pub proposed: Proposed,
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Export {
    pub to: Tool,
    pub cases: usize,
    pub files: Vec<String>,
    pub notes: Vec<String>,
    /// Why cases were left out.
    pub problems: Vec<Problem>,
}

impl Project {
    /// Reads the tests of a file as drafts. `fill` gives each the mocks that it lacks.
    pub fn import(&self, file: &Path, encoding: &str, fill: bool) -> Result<Drafted, Error> {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let advice = "save it as \"CSV UTF-8\", or name its encoding, as in `--encoding windows-1252`";
        let text =
            decode_as(&read_bytes(file)?, encoding).map_err(|problem| Error::in_file(file, [problem.help(advice)]))?;
        let imported = self.as_subject(|subject| subject.import(&name, &text, &Folder(files::folder_of(file))))?;
        let imported = imported.map_err(|problems| Error::in_file(file, problems))?;
        let names: FxHashSet<String> = imported.cases.iter().map(|case| case.name.clone()).collect();
        // Importing with the mocks filled in takes the place of an import that lacked them.
        let superseded = |waiting: &Draft| {
            waiting.verdict == Verdict::Error
                && waiting.case.origin == Some(Origin::Imported)
                && names.contains(&waiting.case.name)
        };
        let drafts = imported.cases.into_iter().map(|mut case| {
            let looks_generated = *case.origin.get_or_insert(Origin::Imported) != Origin::Imported;
            let notes = if fill { fill_mocks(&self.workflow, &mut case) } else { Vec::new() };
            let draft = Draft::new(case).with_notes(notes);
            if looks_generated { draft.edited() } else { draft }
        });
        Ok(Drafted { proposed: self.propose(drafts.collect(), superseded)?, notes: imported.notes })
    }

    /// Writes the suite into `folder`. An engine gets no case that is in error; a sheet gets them all.
    pub fn export(&self, to: Tool, folder: &Path) -> Result<Export, Error> {
        let (mut cases, mut problems) = (Vec::new(), Vec::new());
        // The tests in the workflow's own file stay in it as they are.
        let (kept, suite): (Vec<_>, _) =
            self.suite()?.cases.into_iter().partition(|written| written.is_own && to != Tool::Csv);
        for written in suite {
            let mut errors: Vec<_> =
                written.problems.iter().map(|problem| self.of_case(&written, problem.clone())).collect();
            if errors.is_empty() && to != Tool::Csv {
                let trial = try_case(&self.workflow, &written.case);
                let remarks = trial.remarks.into_iter().filter(|_| trial.result == CaseResult::Error);
                errors.extend(remarks.map(|remark| self.locate(&written, remark)));
            }
            if errors.is_empty() { cases.push(written.case) } else { problems.append(&mut errors) }
        }
        let exported = self.as_subject(|subject| subject.export(to, &cases))?;
        let mut exported = exported.map_err(|problems| Error::in_file(&self.path, problems))?;
        let count = kept.len() + cases.len();
        exported.files.retain(|_| count > 0);
        let paths =
            exported.files.iter().map(|(name, _)| self.export_path(folder, name)).collect::<Result<Vec<_>, _>>()?;
        for (path, (_, content)) in paths.iter().zip(&exported.files) {
            write_file(path, content)?;
        }
        let files = paths.iter().map(|path| path.display().to_string()).collect();
        Ok(Export { to, cases: count, files, notes: exported.notes, problems })
    }

    /// A name may come from the workflow, so it is kept inside the folder, and off the project's own files.
    fn export_path(&self, folder: &Path, name: &str) -> Result<PathBuf, Problem> {
        let stays_inside = Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
        if !stays_inside || name.contains('\\') {
            return Err(Problem::error(format!("`{name}` cannot name a file of the export")));
        }
        let path = folder.join(name);
        let real = |path: &Path| path.canonicalize().ok();
        if real(&path).is_some()
            && [&self.path, &self.suite_path, &self.drafts_path].iter().any(|own| real(own) == real(&path))
        {
            return Err(Problem::error(format!("the export would overwrite {}", path.display()))
                .help("name another folder with --out"));
        }
        Ok(path)
    }

    pub(super) fn as_subject<T>(&self, work: impl FnOnce(&Subject) -> T) -> Result<T, Error> {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        let (parsed, siblings) = (Parsed::new(&self.text)?, Folder(files::folder_of(&self.path)));
        Ok(work(&Subject {
            name: &name,
            text: &self.text,
            parsed: &parsed,
            workflow: &self.workflow,
            siblings: &siblings,
        }))
    }
}
