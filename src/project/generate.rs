//! Drafting the cases that the suite lacks.

use everypath_core::case::CaseNames;
use everypath_core::case::{Case, Draft, Origin, Proposed};
use everypath_core::combine::Selection;
use everypath_core::coverage::{Gap, GoalKind};
use everypath_core::explore::SearchSpace;
use everypath_core::expr::Text;
use everypath_core::source::Problem;
use everypath_core::validate::{CaseResult, try_case};
use everypath_requirements::prove::{Evidence, Proof, prove};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::parallel::{self, MANY_CASES};
use super::prompt::usable;
use super::proof::locate;
use super::{Error, Project, Read};
use crate::draft::{self, Filled, Plan, Wanted};
use crate::llm::Asker;

#[derive(Default)]
pub struct GenerateOptions<'a> {
    pub wanted: Wanted,
    /// What [`Project::read_requirements`] gave, to be proved and drafted for.
    pub requirements: Option<&'a Read>,
    /// A request in plain words, for `asker`. If nothing else is asked for, nothing else is drafted.
    pub prompt: Option<&'a str>,
    /// The model, which also suggests values for opaque code and words the solver's drafts.
    pub asker: Option<Asker<'a>>,
    /// Leaves the solver's drafts in its own words.
    pub plain: bool,
    /// Writes nothing.
    pub dry_run: bool,
}

#[derive(Debug, Serialize)]
pub struct Generated {
    pub workflow: Text,
    #[serde(flatten)]
    pub proof: Proof,
    /// What the documents left out or renamed, and what of a prompt gave no draft.
    pub notes: Vec<String>,
    /// What is amiss with the rules, or with reading them.
    pub problems: Vec<Problem>,
    pub plan: Plan,
    #[serde(flatten)]
    pub proposed: Proposed,
    /// How many cases, edited drafts and rejected drafts there were to start from.
    pub cases: usize,
    /// How many drafts a person has rejected, whose goals are not drafted again.
    pub rejected: usize,
    /// The goals that no draft could be made for.
    pub unmet: Vec<UnmetGoal>,
}

#[derive(Debug, Serialize)]
pub struct UnmetGoal {
    pub kind: GoalKind,
    #[serde(flatten)]
    pub gap: Gap,
}

impl Project {
    pub fn generate(&self, options: &GenerateOptions) -> Result<Generated, Error> {
        let (workflow, wanted) = (&self.workflow, &options.wanted);
        let (suite, drafts) = (self.suite()?, self.drafts()?);
        // A path that is asked for by its id is drafted even if a draft for it was rejected.
        let named = !wanted.paths.is_empty();
        let has_goals = named || !wanted.kinds.is_empty() || options.requirements.is_some() || options.prompt.is_none();
        let is_redone = |case: &Case| match case.origin {
            Some(Origin::Requirement | Origin::Boundary) if case.is_from_requirement() => {
                options.requirements.is_some()
            }
            _ => has_goals && !named && is_solved(case),
        };
        let superseded = |draft: &Draft| draft.replaces.is_none() && is_redone(&draft.case);
        let edited = drafts.waiting.iter().filter(|draft| draft.is_edited()).map(|draft| &draft.case);
        let rejected = drafts.rejected.iter().filter_map(|rejection| rejection.case.as_ref()).filter(|_| !named);
        let known: Vec<&Case> = suite.readable().chain(edited).collect();
        let mut names = CaseNames::new(known.iter().map(|case| case.name.as_str()));
        let sound = |case| (try_case(workflow, case).result != CaseResult::Error).then_some(case);
        let covering: Vec<&Case> = parallel::map(known.into_iter().chain(rejected).collect(), MANY_CASES, sound)
            .into_iter()
            .flatten()
            .collect();

        let rules = options.requirements.map_or_else(|| self.rules(), |read| Ok(read.rules.clone()))?;
        let book = self.rulebook(&rules);
        let mut space = SearchSpace::naming(workflow, self.named_texts(book.as_ref()));
        let (mut proof, mut problems, mut required) = (Proof::default(), Vec::new(), Vec::new());
        if let Some(read) = options.requirements
            && let Some(book) = &book
        {
            proof = prove(book, Evidence { cases: &self.sound_settings(), wants_examples: true });
            locate(&mut proof, &read.found);
            problems = [self.misfits(&read.rules, &read.vocabulary), read.warnings.clone()].concat();
            required = draft::for_requirements(&space, book, &proof.examples, &covering, &mut names);
        }
        let mut notes = options.requirements.map(|read| read.found.notes.clone()).unwrap_or_default();
        if let Some(prompt) = options.prompt {
            let asker = options.asker.ok_or_else(|| Problem::error("a prompt needs a model to read it"))?;
            let (asked, objections) = draft::for_prompt(&space, asker, usable(prompt)?, &mut names)?;
            required.extend(asked);
            notes.extend(objections.into_iter().map(|objection| format!("no draft for {objection}")));
        }
        let mut filled = Filled::default();
        if has_goals {
            filled = self.fill(&mut space, options, &covering, &mut names)?;
            self.word(options, &drafts.waiting, &mut filled.drafts, &mut names)?;
        }
        if named && !options.dry_run {
            self.forget_rejections(&filled.drafts)?;
        }
        required.extend(filled.drafts);
        let mut proposed = if options.dry_run { Proposed::default() } else { self.propose(required, superseded)? };
        proposed.drafts.sort_by_key(|draft| draft.verdict.urgency());
        Ok(Generated {
            workflow: workflow.name.clone(),
            proof,
            notes,
            problems,
            plan: filled.plan,
            proposed,
            cases: covering.len(),
            rejected: drafts.rejected.len(),
            unmet: filled.unmet.into_iter().map(|(kind, gap)| UnmetGoal { kind, gap }).collect(),
        })
    }

    /// Drafts for the goals that `covering` leaves. Opaque code is mocked only once the model's values have been tried.
    fn fill(
        &self,
        space: &mut SearchSpace,
        options: &GenerateOptions,
        covering: &[&Case],
        names: &mut CaseNames,
    ) -> Result<Filled, Error> {
        if let Some(asker) = options.asker {
            let unaided = Wanted { last_resort: false, ..options.wanted.clone() };
            let tried = draft::fill(space, &unaided, covering, &mut CaseNames::default());
            space.suggestions = draft::suggestions(&self.workflow, asker, &tried)?;
        }
        let mut filled = draft::fill(space, &options.wanted, covering, names);
        if filled.plan.goals.contains(&GoalKind::Pairwise) {
            let model = self.combination_model(space, &Selection::default(), None)?;
            draft::fill_pairs(&model, covering, names, &mut filled)?;
        }
        if filled.plan.goals.contains(&GoalKind::Mutants) {
            self.fill_mutants(space, covering, names, &mut filled);
        }
        match filled.no_such_paths.first() {
            Some(id) => Err(Problem::error(format!("the workflow has no path {id}"))
                .help("`everypath paths` lists the ids")
                .into()),
            None => Ok(filled),
        }
    }

    /// A draft that the model has worded keeps its words. A model that was named for another job words only what is new.
    fn word(
        &self,
        options: &GenerateOptions,
        waiting: &[Draft],
        drafts: &mut [Draft],
        names: &mut CaseNames,
    ) -> Result<(), Error> {
        let waiting: FxHashMap<&str, &Draft> = waiting.iter().map(|draft| (draft.id.as_str(), draft)).collect();
        let has_other_job = options.requirements.is_some() || options.prompt.is_some();
        let mut open = Vec::new();
        for draft in drafts {
            match waiting.get(draft.id.as_str()) {
                Some(&worded) if draft::is_polished(worded) => {
                    draft.clone_from(worded);
                    names.claim(draft.case.name.clone());
                }
                Some(_) if has_other_job => {}
                _ => open.push(draft),
            }
        }
        match options.asker.filter(|_| !options.plain) {
            Some(asker) => Ok(draft::polish(&self.workflow, asker, open, names)?),
            None => Ok(()),
        }
    }

    fn forget_rejections(&self, wanted: &[Draft]) -> Result<(), Error> {
        let lock = self.lock()?;
        let mut drafts = self.drafts()?;
        drafts.rejected.retain(|rejection| wanted.iter().all(|draft| draft.id != rejection.id));
        self.save_drafts(&drafts, &lock)
    }
}

/// Whether the solver drafted it from the workflow alone, and so can draft it afresh.
fn is_solved(case: &Case) -> bool {
    use Origin::{Boundary, Branch, Failure, Mutant, Pairwise, Path, Rule};
    matches!(case.origin, Some(Path | Branch | Rule | Boundary | Failure | Pairwise | Mutant))
}
