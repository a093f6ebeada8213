//! Reading requirements into the workflow's rules file.

use std::path::{Path, PathBuf};

use everypath_core::source::{Problem, listed};
use everypath_requirements::FoundRequirements;
use everypath_requirements::rules_file::RulesFile;
use everypath_requirements::vocabulary::Vocabulary;

use super::files::{self, folder_of};
use super::{Error, Project, find_requirements, path_policy, read_text, write_file};
use crate::llm::{Model, Prompts, Reader, Summary};

pub struct ReadOptions<'a> {
    /// With none, those that the rules file lists.
    pub documents: &'a [PathBuf],
    pub model: Option<&'a dyn Model>,
    pub prompts: &'a Prompts,
    /// Leaves the rules file as it is.
    pub dry_run: bool,
}

/// The requirements, each of which has an entry in `rules`.
pub struct Read {
    pub found: FoundRequirements,
    pub vocabulary: Vocabulary,
    pub rules: RulesFile,
    pub summary: Summary,
    /// Requirements that got no answer, and a person's rules whose requirement has changed or gone.
    pub warnings: Vec<Problem>,
}

/// The built-in templates, but for those of which `folder` has its own.
pub fn load_prompts(folder: Option<&Path>) -> Result<Prompts, Error> {
    let files = folder.into_iter().flat_map(|folder| Prompts::names().map(move |name| (name, folder.join(name))));
    let own = files
        .filter(|(_, path)| path.exists())
        .map(|(name, path)| Ok((name, read_text(&path)?)))
        .collect::<Result<Vec<_>, Error>>()?;
    if let Some(folder) = folder.filter(|_| own.is_empty()) {
        let problem = Problem::error(format!("{} holds no prompt template", folder.display()));
        return Err(problem.help(format!("put in it any of {}", listed(Prompts::names(), "and"))).into());
    }
    let prompts = Prompts::new(|name| own.iter().find(|(own, _)| *own == name).map(|(_, text)| text.clone()));
    prompts.map_err(|error| Problem::error(error.message).help(error.help).into())
}

impl Project {
    /// The rules of `dir/expense.yaml` are in `dir/expense.rules.yaml`, whichever suite is named.
    pub fn rules_path(&self) -> PathBuf {
        match files::without_part(&self.path) {
            (file, Some(part)) => file.with_extension(format!("{part}.rules.yaml")),
            (file, None) => file.with_extension("rules.yaml"),
        }
    }

    /// Empty if there is no rules file yet.
    pub fn rules(&self) -> Result<RulesFile, Error> {
        let path = self.rules_path();
        RulesFile::parse(&files::read_if_there(&path)?).map_err(|problems| Error::in_file(&path, problems))
    }

    /// The documents that the rules were read from.
    pub fn documents_of(&self, rules: &RulesFile) -> Result<Vec<PathBuf>, Problem> {
        let folder = self.path.parent().unwrap_or(Path::new(""));
        rules.documents.iter().map(|document| path_policy::named_in(folder, document)).collect()
    }

    /// Brings the rules file up to date with the documents. It is saved as each of the model's answers comes.
    pub fn read_requirements(&self, options: &ReadOptions) -> Result<Read, Error> {
        let mut rules = self.rules()?;
        if !options.documents.is_empty() {
            rules.documents =
                options.documents.iter().map(|document| relative(document, folder_of(&self.path))).collect();
        }
        let paths = if options.documents.is_empty() { self.documents_of(&rules)? } else { options.documents.to_vec() };
        if paths.is_empty() {
            return Err(Problem::error("no requirements document is named").help("add --requirements FILE").into());
        }
        let found = find_requirements(&paths)?;
        if found.requirements.is_empty() {
            let problem = Problem::error(format!(
                "found no requirement in {}",
                listed(paths.iter().map(|path| path.display()), "or")
            ));
            return Err(problem.help("give each requirement an ID, or word it with \"shall\" or \"must\"").into());
        }
        let vocabulary = Vocabulary::of(&self.workflow);
        let mut saved = Ok(());
        let reader = Reader { vocabulary: &vocabulary, prompts: options.prompts, model: options.model };
        let summary = reader.read(&found, &mut rules, &mut |rules| {
            if saved.is_ok() && !options.dry_run {
                saved = self.save_rules(rules);
            }
        })?;
        saved?;
        let rules = if options.dry_run { rules } else { self.rules()? };
        let warnings = [self.reworded(&rules, &found), unanswered(&summary)].concat();
        Ok(Read { found, vocabulary, rules, summary, warnings })
    }

    /// A warning for each entry whose requirement now reads otherwise, or is gone.
    pub fn reworded(&self, rules: &RulesFile, found: &FoundRequirements) -> Vec<Problem> {
        let warnings = rules.reworded(&found.requirements).into_iter().map(|entry| match entry.now {
            Some(now) => Problem::warning(format!("{} has changed since its rules were written: \"{now}\"", entry.id))
                .help("check the rules and put the new wording in `text`, or delete the entry to have it read again")
                .at(entry.line),
            None => Problem::warning(format!("{} is no longer in the document", entry.id))
                .help("delete its entry")
                .at(entry.line),
        });
        Error::in_file(&self.rules_path(), warnings).problems()
    }

    /// A model may take an hour, in which a person may well edit the file.
    fn save_rules(&self, rules: &RulesFile) -> Result<(), Error> {
        let _lock = self.lock()?;
        let (mut rules, on_disk) = (rules.clone(), self.rules()?);
        let before = on_disk.render();
        rules.keep_edits_of(on_disk);
        Some(rules.render()).filter(|text| *text != before).map_or(Ok(()), |text| write_file(&self.rules_path(), text))
    }
}

/// One warning for each cause.
fn unanswered(summary: &Summary) -> Vec<Problem> {
    let runs = summary.unanswered.chunk_by(|(_, one), (_, other)| one == other);
    runs.map(|run| {
        Problem::warning(format!("no answer for {}: {}", listed(run.iter().map(|(id, _)| id), "and"), run[0].1))
    })
    .collect()
}

/// With `/` on every system, since the rules file is shared.
fn relative(file: &Path, folder: &Path) -> String {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let (file, folder) = (real(folder_of(file)).join(file.file_name().unwrap_or_default()), real(folder));
    let shared = file.iter().zip(&folder).take_while(|(a, b)| a == b).count();
    let up = folder.iter().skip(shared).map(|_| "..".into());
    up.chain(file.iter().skip(shared).map(|part| part.to_string_lossy())).collect::<Vec<_>>().join("/")
}
