//! Running cases on mutants, and settling those that survive.

use rustc_hash::FxHashMap;

use super::apart::{Apart, tell_apart};
use super::infection::infection;
use super::mutant::{Edit, Mutant};
use crate::case::{Case, Expect, Setting};
use crate::engine::{self, Fired, Probe, Probes, Run};
use crate::explore::{self, Goal, Terrain, Unmet, Witness};
use crate::solve::Obstacle;
use crate::validate::judge;
use crate::workflow::{NodeId, TableId, Workflow};

/// How many survivors get a search of their own. The others stay unknown.
const MAX_SEARCHES: usize = 100;

/// What became of a mutant that the suite did not kill.
#[derive(Clone, Debug)]
pub enum Fate {
    /// A case that pins the witness with this index would kill it.
    Killable(usize),
    Equivalent,
    Unknown(Obstacle),
}

/// The cases that pass on the original, by what they run.
#[derive(Default)]
pub struct Passing<'a> {
    cases: Vec<(&'a Case, Setting)>,
    by_node: FxHashMap<NodeId, Vec<usize>>,
    /// By the rule that fired, if any did.
    by_rule: FxHashMap<(TableId, Option<usize>), Vec<usize>>,
}

impl<'a> Passing<'a> {
    pub fn add(&mut self, case: &'a Case, run: &Run) {
        let at = self.cases.len();
        self.cases.push((case, case.setting()));
        let note = |cases: &mut Vec<usize>| cases.extend((cases.last() != Some(&at)).then_some(at));
        run.visits.iter().for_each(|visit| note(self.by_node.entry(visit.node).or_default()));
        for Fired { table, matches } in &run.tables {
            let rules = matches.iter().map(|(rule, _)| Some(*rule)).chain(matches.is_empty().then_some(None));
            rules.for_each(|rule| note(self.by_rule.entry((*table, rule)).or_default()));
        }
    }

    /// Those that may notice the mutant, the likeliest first.
    fn near(&self, workflow: &Workflow, mutant: &Mutant) -> Vec<usize> {
        let Edit::Rule(table, rule, changed) = &mutant.edit else {
            return self.by_node.get(&mutant.node).cloned().unwrap_or_default();
        };
        // Where the changed rule matches, the original fires a rule that can match there too, or none.
        let rules = [*rule].into_iter().chain(workflow[*table].sieve().compatible_with(&changed.when.expr));
        let keys = rules.map(Some).chain([None]).map(|rule| (*table, rule));
        keys.filter_map(|key| self.by_rule.get(&key)).flatten().copied().collect()
    }
}

/// A copy of the workflow, to which one mutant at a time is applied.
pub struct Lab(Workflow);

impl Lab {
    pub fn new(workflow: &Workflow) -> Self {
        Self(workflow.clone())
    }

    pub fn is_killed(&mut self, mutant: &Mutant, passing: &Passing) -> bool {
        let mut near = passing.near(&self.0, mutant).into_iter().map(|at| &passing.cases[at]);
        mutant.applied(&mut self.0, |changed| near.any(|(case, setting)| fails(changed, case, setting)))
    }
}

fn fails(workflow: &Workflow, case: &Case, setting: &Setting) -> bool {
    // Many mutants loop for ever. A case that lists its path has failed long before the engine's own limit.
    let steps = case.expect.path.as_ref().map_or(usize::MAX, |path| 10_000 + workflow.steps.len() + 500 * path.len());
    let run = engine::run_for(workflow, setting, steps);
    run.status().is_none() || !judge(workflow, case, &run).is_empty()
}

/// The fate of each survivor, and the witnesses that kill those that can be killed.
/// `pin` gives the expectations that a case for a run would have.
pub fn examine(terrain: &Terrain, survivors: &[&Mutant], pin: &dyn Fn(&Run) -> Expect) -> (Vec<Fate>, Vec<Witness>) {
    let workflow = terrain.workflow;
    let mut probes = Probes::default();
    let goal_of = |mutant: &&Mutant| {
        infection(workflow, mutant).map(|when| Goal::Probe(probes.add(Probe { step: mutant.step, when })))
    };
    let goals: Vec<Option<Goal>> = survivors.iter().map(goal_of).collect();
    let cover = explore::cover(terrain, &probes, &goals.iter().flatten().copied().collect::<Vec<_>>());
    let unmet: FxHashMap<Goal, Unmet> = cover.unmet.into_iter().collect();
    let mut infected = FxHashMap::<Goal, Vec<usize>>::default();
    for (at, (witness, _)) in cover.witnesses.iter().enumerate() {
        Goal::met_by(&witness.run).for_each(|goal| infected.entry(goal).or_default().push(at));
    }
    let mut witnesses: Vec<Witness> = cover.witnesses.into_iter().map(|(witness, _)| witness).collect();
    let (packed, opened) = (witnesses.len(), terrain.opened());
    let (mut lab, mut searches) = (Lab::new(workflow), 0..MAX_SEARCHES);
    let settle = |(mutant, goal): (&&Mutant, Option<Goal>)| {
        if goal.is_some_and(|goal| matches!(unmet.get(&goal), Some(Unmet::Infeasible(_)))) {
            return Fate::Equivalent;
        }
        mutant.applied(&mut lab.0, |changed| {
            let kills = |witness: &Witness| {
                fails(changed, &Case { expect: pin(&witness.run), ..Case::default() }, &witness.setting)
            };
            let mut known =
                goal.and_then(|goal| infected.get(&goal)).into_iter().flatten().copied().chain(packed..witnesses.len());
            if let Some(at) = known.find(|at| kills(&witnesses[*at])) {
                return Fate::Killable(at);
            }
            if searches.next().is_none() {
                return Fate::Unknown(Obstacle::Budget);
            }
            let mutated = Terrain::of(changed);
            let apart =
                match (tell_apart(terrain, &mutated, mutant.step, &kills), opened.as_ref().zip(mutated.opened())) {
                    (Apart::Equivalent, Some((opened, mutated))) => tell_apart(opened, &mutated, mutant.step, &kills),
                    (apart, _) => apart,
                };
            match apart {
                Apart::Told(witness) => {
                    witnesses.push(*witness);
                    Fate::Killable(witnesses.len() - 1)
                }
                Apart::Equivalent => Fate::Equivalent,
                Apart::Unknown(obstacle) => Fate::Unknown(obstacle),
            }
        })
    };
    let fates = survivors.iter().zip(goals).map(settle).collect();
    (fates, witnesses)
}
