//! Drafting the cases that the suite lacks.

use serde::Serialize;

use super::parallel::{self, MANY_CASES};
use super::proof::locate;
use super::{Error, Project, Read};
use crate::case::{Case, Draft, Origin, Proposed};
use crate::combine::Selection;
use crate::coverage::{Gap, GoalKind};
use crate::draft::{self, Names, Plan, Wanted};
use crate::explore::Terrain;
use crate::expr::Text;
use crate::requirements::prove::{Proof, prove};
use crate::source::Problem;
use crate::validate::{CaseResult, try_case};

#[derive(Default)]
pub struct GenerateOptions<'a> {
    pub wanted: Wanted,
    /// What [`Project::read_requirements`] gave, to be proved and drafted for.
    pub requirements: Option<&'a Read>,
}

#[derive(Debug, Serialize)]
pub struct Generated {
    pub workflow: Text,
    #[serde(flatten)]
    pub proof: Proof,
    /// What the documents left out or renamed.
    pub notes: Vec<String>,
    /// What is amiss with the rules, or with reading them.
    pub problems: Vec<Problem>,
    pub plan: Plan,
    #[serde(flatten)]
    pub proposed: Proposed,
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
        let is_redone = |case: &Case| match case.origin {
            Some(Origin::Requirement | Origin::Boundary) if case.is_from_requirement() => {
                options.requirements.is_some()
            }
            _ => !named && is_solved(case),
        };
        let superseded = |draft: &Draft| draft.replaces.is_none() && is_redone(&draft.case);
        let edited = drafts.waiting.iter().filter(|draft| draft.is_edited()).map(|draft| &draft.case);
        let rejected = drafts.rejected.iter().filter_map(|rejection| rejection.case.as_ref()).filter(|_| !named);
        let known: Vec<&Case> = suite.readable().chain(edited).collect();
        let mut names = Names::new(known.iter().map(|case| case.name.as_str()));
        let sound = |case| (try_case(workflow, case).result != CaseResult::Error).then_some(case);
        let covering: Vec<&Case> = parallel::map(known.into_iter().chain(rejected).collect(), MANY_CASES, sound)
            .into_iter()
            .flatten()
            .collect();

        let terrain = Terrain::of(workflow);
        let (mut proof, mut problems, mut required) = (Proof::default(), Vec::new(), Vec::new());
        if let Some(read) = options.requirements
            && let Some(book) = self.rulebook(&read.rules)
        {
            proof = prove(&terrain, &book);
            locate(&mut proof, &read.found);
            problems = [self.misfits(&read.rules, &read.vocabulary), read.warnings.clone()].concat();
            required = draft::for_requirements(&terrain, &book, &proof.examples, &covering, &mut names);
        }
        let mut filled = draft::fill(&terrain, wanted, &covering, &mut names);
        if filled.plan.goals.contains(&GoalKind::Pairwise) {
            let model = self.combination_model(&terrain, &Selection::default(), None)?;
            draft::fill_pairs(&model, &covering, &mut names, &mut filled)?;
        }
        if filled.plan.goals.contains(&GoalKind::Mutants) {
            self.fill_mutants(&terrain, &covering, &mut names, &mut filled);
        }
        if let Some(id) = filled.no_such_paths.first() {
            return Err(Problem::error(format!("the workflow has no path {id}"))
                .help("`everypath paths` lists the ids")
                .into());
        }
        if named {
            self.forget_rejections(&filled.drafts)?;
        }
        Ok(Generated {
            workflow: workflow.name.clone(),
            proof,
            notes: options.requirements.map(|read| read.found.notes.clone()).unwrap_or_default(),
            problems,
            plan: filled.plan,
            proposed: self.propose([required, filled.drafts].concat(), superseded)?,
            rejected: drafts.rejected.len(),
            unmet: filled.unmet.into_iter().map(|(kind, gap)| UnmetGoal { kind, gap }).collect(),
        })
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
