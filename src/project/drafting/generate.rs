//! Drafting the cases that the suite lacks.

use everypath_core::case::{Case, CaseNames, Draft, Origin, Proposed};
use everypath_core::combine::Selection;
use everypath_core::coverage::{Gap, GoalKind};
use everypath_core::explore::SearchSpace;
use everypath_core::expr::Text;
use everypath_core::source::Problem;
use everypath_core::validate::{CaseResult, try_case};
use everypath_requirements::prove::{Evidence, Proof, prove};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::draft::{self, GapDrafts, Plan, Wanted};
use crate::llm::Asker;
use crate::project::parallel::{self, MANY_CASES};
use crate::project::requirements::{Read, locate};
use crate::project::{Error, Project, on_large_stack};

const LONGEST_REQUEST: usize = 8_000;

/// What [`Project::generate`] should draft, and with what help.
#[derive(Default)]
pub struct GenerateOptions<'a> {
    /// The goals or paths to draft cases for.
    pub wanted: Wanted,
    /// Requirements that [`Project::read_requirements`] has translated into rules. If they are given, the workflow is
    /// checked against them and cases are drafted for them.
    pub requirements: Option<&'a Read>,
    /// A request such as "what if the bank is down twice?", which the language model in `asker` turns into cases. If it
    /// is the only thing asked for, the usual drafts for uncovered paths and branches are not made.
    pub prompt: Option<&'a str>,
    /// The language model, if any. It turns `prompt` into cases, suggests inputs for scripts that the solver cannot
    /// analyse, and gives the drafts readable names.
    pub asker: Option<Asker<'a>>,
    /// If true, the language model is not asked for readable case names and realistic text values, and the drafts keep
    /// the automatic ones.
    pub plain: bool,
    /// If true, nothing is written to the drafts file, and the result lists no drafts.
    pub dry_run: bool,
}

/// The result of [`Project::generate`].
#[derive(Debug, Serialize)]
pub struct Generated {
    pub workflow: Text,
    #[serde(flatten)]
    pub proof: Proof,
    /// Notes for the user from reading the requirements documents, and a note for each part of the user's request that
    /// could not be drafted.
    pub notes: Vec<String>,
    /// Errors for rules that name a field or node which the workflow lacks, and warnings from reading the requirements.
    pub problems: Vec<Problem>,
    pub plan: Plan,
    #[serde(flatten)]
    pub proposed: Proposed,
    /// How many existing cases were taken into account, so that their goals were not drafted again. These are the
    /// suite's valid cases, and the drafts that a person has edited or rejected.
    pub cases: usize,
    /// How many drafts a person has rejected, whose goals are not drafted again.
    pub rejected: usize,
    /// The goals that no draft could be made for.
    pub unmet: Vec<UnmetGoal>,
}

/// A goal that got no draft, because no run can meet it or because the search could not tell whether one can.
#[derive(Debug, Serialize)]
pub struct UnmetGoal {
    pub kind: GoalKind,
    #[serde(flatten)]
    pub gap: Gap,
}

impl Project {
    /// Drafts the cases that the suite lacks, and saves them for review.
    pub fn generate(&self, options: &GenerateOptions) -> Result<Generated, Error> {
        on_large_stack(|| {
            let (workflow, wanted) = (&self.workflow, &options.wanted);
            let (suite, drafts) = (self.suite()?, self.drafts()?);
            // Normally a draft that a person has rejected is not offered again. If the user asks for particular paths
            // by id (`--path`), earlier rejections are ignored.
            let named = !wanted.paths.is_empty();
            let has_goals =
                named || !wanted.kinds.is_empty() || options.requirements.is_some() || options.prompt.is_none();
            let is_redone = |case: &Case| match case.origin {
                Some(Origin::Requirement | Origin::Boundary) if case.is_from_requirement() => {
                    options.requirements.is_some()
                }
                _ => has_goals && !named && is_solved(case),
            };
            let superseded = |draft: &Draft| draft.replaces.is_none() && is_redone(&draft.case);
            let edited = drafts.waiting.iter().filter(|draft| draft.is_edited()).map(|draft| &draft.case);
            let rejections = if named { &[] } else { drafts.rejected.as_slice() };
            let rejected = rejections.iter().filter_map(|rejection| rejection.case.as_ref());
            let known: Vec<&Case> = suite.readable().chain(edited).collect();
            let mut names = CaseNames::new(known.iter().map(|case| case.name.as_str()));
            let sound = |case| (try_case(workflow, case).result != CaseResult::Error).then_some(case);
            let covering: Vec<&Case> = parallel::map(known.into_iter().chain(rejected).collect(), MANY_CASES, sound)
                .into_iter()
                .flatten()
                .collect();

            let rules = options.requirements.map_or_else(|| self.rules(), |read| Ok(read.rules.clone()))?;
            let compiled_rules = self.compile_rules(&rules);
            let mut space = SearchSpace::with_named_texts(workflow, self.named_texts(compiled_rules.as_ref()));
            let (mut proof, mut problems, mut required) = (Proof::default(), Vec::new(), Vec::new());
            if let Some(read) = options.requirements
                && let Some(compiled_rules) = &compiled_rules
            {
                proof = prove(compiled_rules, Evidence { cases: &self.sound_settings(), wants_examples: true });
                locate(&mut proof, &read.found);
                problems = [self.misfits(&read.rules, &read.vocabulary), read.warnings.clone()].concat();
                required = draft::for_requirements(&space, compiled_rules, &proof.examples, &covering, &mut names);
            }
            let mut notes = options.requirements.map(|read| read.found.notes.clone()).unwrap_or_default();
            if let Some(prompt) = options.prompt {
                let asker = options.asker.ok_or_else(|| Problem::error("a prompt needs a model to read it"))?;
                let (asked, objections) = draft::for_prompt(&space, asker, usable_request(prompt)?, &mut names)?;
                required.extend(asked);
                notes.extend(objections.into_iter().map(|objection| format!("no draft for {objection}")));
            }
            let mut filled = GapDrafts::default();
            if has_goals {
                filled = self.fill(&mut space, options, &covering, &mut names)?;
                self.reword_drafts(options, &drafts.waiting, &mut filled.drafts, &mut names)?;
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
        })
    }

    /// Drafts cases for the goals that the `covering` cases do not meet. For a goal that depends on opaque code, such
    /// as a script, it first tries values that the language model suggests, and mocks the code only if those fail.
    fn fill(
        &self,
        space: &mut SearchSpace,
        options: &GenerateOptions,
        covering: &[&Case],
        names: &mut CaseNames,
    ) -> Result<GapDrafts, Error> {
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

    /// Asks the language model for readable names and realistic text values for `drafts`. To save requests, a draft
    /// that the model reworded on an earlier run is copied from `waiting`, the drafts already awaiting review. If
    /// `options` has requirements or a prompt, no draft that is in `waiting` is sent to the model.
    fn reword_drafts(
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
        match options.asker {
            Some(asker) if !options.plain => Ok(draft::polish(&self.workflow, asker, open, names)?),
            _ => Ok(()),
        }
    }

    fn forget_rejections(&self, wanted: &[Draft]) -> Result<(), Error> {
        let lock = self.lock()?;
        let mut drafts = self.drafts()?;
        drafts.rejected.retain(|rejection| wanted.iter().all(|draft| draft.id != rejection.id));
        self.save_drafts(&drafts, &lock)
    }
}

/// Whether this case was generated to cover a goal of the workflow, such as a path or a branch, as opposed to being
/// written by a person, imported or drafted from a requirement. Such a case can be generated again.
fn is_solved(case: &Case) -> bool {
    use Origin::{Boundary, Branch, Failure, Mutant, Pairwise, Path, Rule};
    matches!(case.origin, Some(Path | Branch | Rule | Boundary | Failure | Pairwise | Mutant))
}

/// Trims the whitespace around the user's request for the language model, such as "what if the bank is down?". Returns
/// an error if it is empty or too long.
pub(super) fn usable_request(request: &str) -> Result<&str, Problem> {
    match request.trim() {
        "" => {
            Err(Problem::error("the request is empty")
                .help("say what to draft, as in \"what if the bank is down twice?\""))
        }
        long if long.len() > LONGEST_REQUEST => {
            Err(Problem::error(format!("the request is over {LONGEST_REQUEST} characters long"))
                .help("give a document with --requirements instead"))
        }
        request => Ok(request),
    }
}
