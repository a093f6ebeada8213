//! Mutation testing. A mutant is the workflow with one deliberate mistake, and a case "kills" it by failing on it. This
//! file counts the mutants that the suite kills, and drafts cases to kill the others.

use everypath_core::case::{Case, CaseNames, Draft, Origin};
use everypath_core::coverage::{Gap, GapState, GoalKind, GoalTally};
use everypath_core::explore::SearchSpace;
use everypath_core::expr::Text;
use everypath_core::mutate::{self, KillingCase, Mutant, MutantOutcome, MutantRunner, PassingCases};
use everypath_core::source::Line;
use everypath_core::validate::{CaseResult, expectation_of, try_case};
use indexmap::IndexMap;
use serde::Serialize;

use crate::draft::{self, GapDrafts};
use crate::project::parallel::{self, MANY_CASES};
use crate::project::{Error, Project, on_large_stack};

/// Mutants (deliberately broken versions of the workflow) are tested in parallel batches, and this is the minimum batch
/// size. Batches are large because each needs its own copy of the workflow.
const BATCH: usize = 400;

/// The result of [`Project::mutate`].
#[derive(Debug, Serialize)]
pub struct Mutated {
    pub workflow: Text,
    pub mutants: MutantCounts,
    /// The mutants (deliberately broken versions of the workflow) on which no case failed, ordered by the line that was
    /// changed.
    pub survivors: Vec<Survivor>,
    /// How many cases were run on the mutants. Only cases that pass on the unchanged workflow are used.
    pub cases: usize,
    /// How many cases were not used, because they do not pass or are known failures.
    pub cases_left_out: usize,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct MutantCounts {
    /// The number of all mutants, which is the sum of the other counts.
    pub total: usize,
    pub killed: usize,
    pub survived: usize,
    pub equivalent: usize,
    pub unknown: usize,
}

/// A mutant (the workflow with one deliberate mistake) that the suite does not detect, because no case fails on it.
#[derive(Debug, Serialize)]
pub struct Survivor {
    pub line: Line,
    pub node: Text,
    pub mutant: String,
    pub state: SurvivorState,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SurvivorState {
    /// Some input would reveal the mutant's deliberate mistake, but the suite has no case that does.
    Survived,
    Equivalent,
    Unknown,
}

struct MutationScore {
    killed: usize,
    passing: usize,
    survivors: Vec<(Mutant, MutantOutcome)>,
    killers: Vec<KillingCase>,
}

impl Mutated {
    /// Expresses the mutation score as coverage, with each mutant as a goal. A mutant that behaves exactly like the
    /// original workflow can never be detected, so it counts as infeasible.
    pub fn tally(&self) -> GoalTally {
        GoalTally::new(self.mutants.killed, self.survivors.iter().map(Survivor::gap).collect())
    }
}

impl Survivor {
    fn gap(&self) -> Gap {
        let state = match self.state {
            SurvivorState::Survived => GapState::Uncovered,
            SurvivorState::Equivalent => GapState::Infeasible,
            SurvivorState::Unknown => GapState::Unknown,
        };
        Gap {
            goal: self.mutant.as_str().into(),
            state,
            reason: self.reason.clone(),
            node: Some(self.node.clone()),
            line: self.line,
        }
    }
}

impl Project {
    /// Makes mutants, which are copies of the workflow with one deliberate mistake each, and counts those on which some
    /// case of the suite fails.
    pub fn mutate(&self) -> Result<Mutated, Error> {
        on_large_stack(|| {
            let suite = self.suite()?;
            Ok(self.mutate_with(&suite.readable().collect::<Vec<_>>()))
        })
    }

    pub(super) fn mutate_with(&self, cases: &[&Case]) -> Mutated {
        let MutationScore { killed, passing, survivors, .. } = self.score(&SearchSpace::of(&self.workflow), cases);
        let survivors: Vec<_> =
            survivors.into_iter().map(|(mutant, outcome)| self.survivor(mutant, &outcome)).collect();
        let count = |state| survivors.iter().filter(|survivor| survivor.state == state).count();
        let [survived, equivalent, unknown] =
            [SurvivorState::Survived, SurvivorState::Equivalent, SurvivorState::Unknown].map(count);
        let mutants = MutantCounts { total: killed + survivors.len(), killed, survived, equivalent, unknown };
        Mutated {
            workflow: self.workflow.name.clone(),
            mutants,
            survivors,
            cases: passing,
            cases_left_out: cases.len() - passing,
        }
    }

    /// Adds drafts that detect the mutants (deliberately broken versions of the workflow) which neither `cases` nor the
    /// drafts in `filled` detect.
    pub(in crate::project) fn fill_mutants(
        &self,
        space: &SearchSpace,
        cases: &[&Case],
        names: &mut CaseNames,
        filled: &mut GapDrafts,
    ) {
        let known: Vec<_> = cases.iter().copied().chain(filled.drafts.iter().map(|draft| &draft.case)).collect();
        let MutationScore { survivors, killers, .. } = self.score(space, &known);
        let mut killed_by = IndexMap::<usize, Vec<String>>::new();
        for (mutant, outcome) in survivors {
            match outcome {
                MutantOutcome::Killable(killer) => killed_by.entry(killer).or_default().push(mutant.words),
                MutantOutcome::Equivalent(_) => {}
                MutantOutcome::Unknown(_) => {
                    filled.unmet.push((GoalKind::Mutants, self.survivor(mutant, &outcome).gap()))
                }
            }
        }
        for (killer, mistakes) in killed_by {
            let name = names.claim(format!("Notices {}", mistakes[0]));
            let purpose = format!("Fails if the workflow gets one of these wrong: {}", draft::some_of(&mistakes));
            let KillingCase { witness, expect } = killers[killer].clone();
            let pinned = draft::pinned(&self.workflow, name, Some(purpose), Origin::Mutant, witness).case;
            filled.drafts.push(Draft::new(Case { expect, ..pinned }));
        }
    }

    fn score(&self, space: &SearchSpace, cases: &[&Case]) -> MutationScore {
        let workflow = &self.workflow;
        let trials = parallel::map(cases.to_vec(), MANY_CASES, |case| (case, try_case(workflow, case)));
        let (mut passing, mut count) = (PassingCases::default(), 0);
        for (case, trial) in trials
            .into_iter()
            .filter(|(case, trial)| trial.result == CaseResult::Passed && case.known_failure.is_none())
        {
            passing.add(case, &trial.run);
            count += 1;
        }
        let mutants = mutate::mutants(workflow);
        let surviving = |batch: &'_ [Mutant]| {
            let mut runner = MutantRunner::new(workflow);
            batch.iter().filter(|mutant| !runner.is_killed(mutant, &passing)).cloned().collect::<Vec<_>>()
        };
        let survivors = parallel::map(mutants.chunks(BATCH.max(mutants.len() / 8)).collect(), 2, surviving).concat();
        let (outcomes, killers) =
            mutate::examine(space, &survivors.iter().collect::<Vec<_>>(), &|run| expectation_of(workflow, run));
        MutationScore {
            killed: mutants.len() - survivors.len(),
            passing: count,
            survivors: survivors.into_iter().zip(outcomes).collect(),
            killers,
        }
    }

    fn survivor(&self, mutant: Mutant, outcome: &MutantOutcome) -> Survivor {
        let (state, reason) = match outcome {
            MutantOutcome::Killable(_) => (SurvivorState::Survived, None),
            MutantOutcome::Equivalent(_) => {
                (SurvivorState::Equivalent, Some("no run tells it from the original".to_owned()))
            }
            MutantOutcome::Unknown(obstacle) => (SurvivorState::Unknown, Some(obstacle.to_string())),
        };
        Survivor { line: mutant.line, node: self.workflow[mutant.node].id.clone(), mutant: mutant.words, state, reason }
    }
}
