//! Proving the saved rules, trying a rule, and correcting one. No model is asked.

use everypath_core::case::{Draft, Setting, Verdict};
use everypath_core::explore::{NamedTexts, has_plausible_crash};
use everypath_core::source::{Problem, listed, suggest};
use everypath_core::validate::{CaseResult, Trial, appraise, check};
use everypath_requirements::FoundRequirements;
use everypath_requirements::prove::{CompiledRules, Evidence, Proof, Proved, State, prove};
use everypath_requirements::rule::Rule;
use everypath_requirements::rules_file::{Author, Entry, Reading, RulesFile};
use everypath_requirements::vocabulary::Vocabulary;
use serde::Serialize;

use super::error::place;
use super::{Error, Project, find_requirements, write_file};

/// What a rule that is only being tried is called.
const TRIAL: &str = "rule";

/// The saved requirements, proved on the workflow as it is now.
#[derive(Debug, Default, Serialize)]
pub struct Standing {
    #[serde(flatten)]
    pub proof: Proof,
    /// Rules that do not fit the workflow, and what has changed in the documents since they were read.
    pub problems: Vec<Problem>,
}

impl Project {
    /// Empty if no document has been read yet.
    pub fn requirements(&self) -> Result<Standing, Error> {
        let rules = self.rules()?;
        let Some(book) = self.rulebook(&rules) else { return Ok(Standing::default()) };
        let mut proof = prove(&book, Evidence { cases: &self.sound_settings(), wants_examples: false });
        let mut problems = self.misfits(&rules, &book.vocabulary);
        match self.documents_of(&rules).map_err(Error::from).and_then(|documents| find_requirements(&documents)) {
            Ok(_) if rules.documents.is_empty() => {}
            Ok(found) => {
                locate(&mut proof, &found);
                problems.extend(self.reworded(&rules, &found));
                problems.extend(self.added(&rules, &found));
            }
            Err(error) => problems.extend(error.problems().into_iter().map(|problem| {
                let warning =
                    Problem::warning(format!("cannot tell whether the requirements have changed: {}", problem.message));
                place(&self.rules_path(), warning.help("correct the list under `documents`"))
            })),
        }
        Ok(Standing { proof, problems })
    }

    /// Proves one rule, such as `IF amount > 5000 THEN needs cfo before pay`. The saved rules can be exceptions to it.
    pub fn check_rule(&self, text: &str) -> Result<Proved, Error> {
        let reading = self.read_rules(&[text.to_owned()])?;
        let trial = Entry::new(TRIAL, text, reading, Author::Person, String::new());
        let saved = self.rules()?;
        let book = CompiledRules::new(&self.workflow, [trial].into_iter().chain(saved.entries().cloned()));
        Ok(prove(&book, Evidence { cases: &self.sound_settings(), wants_examples: false }).requirements.swap_remove(0))
    }

    /// Saves these as the rules of a requirement, which no reader then replaces, and proves them.
    pub fn correct_rules(&self, id: &str, rules: &[String]) -> Result<Proved, Error> {
        let reading = self.read_rules(rules)?;
        let lock = self.lock()?;
        let mut file = self.rules()?;
        if !file.correct(id, reading) {
            let problem = Problem::error(format!("there is no requirement {id}"));
            return Err(problem.help(suggest(id, file.entries().map(|entry| &entry.id))).into());
        }
        write_file(&self.rules_path(), file.render())?;
        drop(lock);
        let proved = self.requirements()?.proof.requirements.into_iter().find(|proved| proved.id == id);
        proved.ok_or_else(|| Problem::error(format!("{id} has just been removed from the rules file")).into())
    }

    fn read_rules(&self, texts: &[String]) -> Result<Reading, Error> {
        let example = "a rule reads like `IF amount > 5000 THEN needs cfo before pay`";
        let parse =
            |text: &String| text.parse::<Rule>().map_err(|error| Problem::error(error.to_string()).help(example));
        let rules = texts.iter().map(parse).collect::<Result<Vec<_>, _>>()?;
        let vocabulary = Vocabulary::of(&self.workflow);
        let misfits: Vec<Problem> =
            rules.iter().flat_map(|rule| rule.misfits(&vocabulary)).map(Problem::error).collect();
        match (rules.is_empty(), misfits.is_empty()) {
            (true, _) => Err(Problem::error("no rule is given").help(example).into()),
            (_, false) => Err(Error::Unusable(misfits)),
            _ => Ok(Reading::Rules(rules)),
        }
    }

    /// `None` if there are no requirements.
    pub(super) fn rulebook(&self, rules: &RulesFile) -> Option<CompiledRules<'_>> {
        rules.entries().next().map(|_| CompiledRules::new(&self.workflow, rules.entries().cloned()))
    }

    /// Tries a draft, and holds its run against the rules.
    pub(super) fn appraise(&self, book: Option<&CompiledRules>, draft: &mut Draft) -> Trial {
        draft.breaks = book.map(|book| book.broken_by(&draft.case.setting())).unwrap_or_default();
        let trial = appraise(&self.workflow, draft);
        let is_plausible = || has_plausible_crash(&self.workflow, &self.named_texts(book), &draft.case.setting());
        if let Some(crash) =
            trial.run.ending.crash_in_words(&self.workflow).filter(|_| trial.result != CaseResult::Error)
        {
            if !is_plausible() {
                let note = format!("{crash}, on data that nothing in the workflow expects");
                draft.notes.extend((!draft.notes.contains(&note)).then_some(note));
            } else {
                // A draft that expects what a requirement demands stays a conflict, which passes once the workflow is mended.
                draft.verdict = if trial.result == CaseResult::Failed && !draft.breaks.is_empty() {
                    Verdict::Conflict
                } else {
                    Verdict::Fault
                };
                draft.reasons.insert(0, crash);
            }
        }
        trial
    }

    pub(super) fn named_texts(&self, book: Option<&CompiledRules>) -> NamedTexts {
        book.map_or_else(|| NamedTexts::of(&self.workflow), |book| book.named_texts.clone())
    }

    /// What the cases of the suite feed to a run, other than those that are in error on their face.
    pub(super) fn sound_settings(&self) -> Vec<Setting> {
        let Ok(suite) = self.suite() else { return Vec::new() };
        let sound =
            suite.readable().filter(|case| !check(&self.workflow, case).iter().any(|remark| remark.problem.is_error()));
        sound.map(|case| case.setting()).collect()
    }

    pub(super) fn misfits(&self, rules: &RulesFile, vocabulary: &Vocabulary) -> Vec<Problem> {
        Error::in_file(&self.rules_path(), rules.misfits(vocabulary)).problems()
    }

    /// An error for each conflict, and a warning if it is unknown.
    pub(super) fn problems_of(&self, proved: &Proved) -> Vec<Problem> {
        let Proved { id, text, .. } = proved;
        let source = proved.location.as_ref().map_or(String::new(), |location| format!(" ({location})"));
        let conflicts = proved.conflicts.iter().map(|conflict| {
            let problem = Problem::error(format!("the workflow breaks {id}. {}", conflict.sentence)).at(conflict.line);
            let demand = if text.is_empty() { &conflict.rule } else { text };
            let problem = problem.help(format!("{id} says: \"{demand}\"{source}"));
            Problem { node: conflict.node.as_deref().map(str::to_owned), ..problem }
        });
        let doubt = proved.why.iter().filter(|_| proved.state == State::Unknown);
        let doubt = doubt.map(|why| Problem::warning(format!("{id} is not proved: {why}")));
        conflicts.chain(doubt).map(|problem| place(&self.path, problem)).collect()
    }

    fn added(&self, rules: &RulesFile, found: &FoundRequirements) -> Option<Problem> {
        let ids: Vec<_> = found.requirements.iter().map(|it| &it.id).filter(|id| rules.entry(id).is_none()).collect();
        let warning = Problem::warning(format!("no rule has been read for {}", listed(&ids, "or")));
        (!ids.is_empty()).then(|| place(&self.rules_path(), warning.help("`everypath rules` reads what is new")))
    }
}

/// Gives each requirement its place in its document.
pub(super) fn locate(proof: &mut Proof, found: &FoundRequirements) {
    let by_id: rustc_hash::FxHashMap<_, _> = found.requirements.iter().map(|it| (&it.id, it)).collect();
    for proved in &mut proof.requirements {
        if let Some(requirement) = by_id.get(&proved.id) {
            proved.location = Some(requirement.location.clone());
            if proved.text.is_empty() {
                proved.text.clone_from(&requirement.text);
            }
        }
    }
}
