//! Meeting many goals with few runs, and settling the goals that no run meets.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::field::Field;
use super::memo::Memo;
use super::seek::{Seeker, Sought};
use super::{Breadth, Clash, Explorer, Goal, Solver, Summary, Terrain, Witness};
use crate::engine::Probes;
use crate::expr::{Kinds, Origin, Schema, Term, Value};
use crate::solve::Obstacle;
use crate::workflow::{Action, Graph, Role, RunStatus, StepId, Workflow};

/// The searches for a stubborn goal, each tried only if the one before left something out.
const LADDER: [(u32, Breadth); 6] = [
    (4, Breadth::Narrow),
    (4, Breadth::Long),
    (16, Breadth::Narrow),
    (4, Breadth::Wide),
    (16, Breadth::Wide),
    (1_200, Breadth::Narrow),
];
/// Steps for one of those searches, beyond a few passes over the workflow.
const STEPS_PER_SEARCH: usize = 40_000;
/// Steps for one search and for all of them where the data is only guessed: what is not found is then sought again.
const STEPS_ON_A_GUESS: (usize, usize) = (2_000, 20_000);
/// Probes are many, and each matters less than a branch, so they get this fraction of those budgets.
const PROBE_SHARE: usize = 25;
const STEPS_PER_PROOF: usize = 2_000;

#[derive(Clone, Debug)]
pub enum Unmet {
    Infeasible(Clash),
    Unknown(Obstacle),
}

#[derive(Debug, Default)]
pub struct Cover {
    /// Each with the goals that no witness before it meets.
    pub witnesses: Vec<(Witness, Vec<Goal>)>,
    pub unmet: Vec<(Goal, Unmet)>,
}

/// Finds runs that between them meet `goals`, and says of each other goal why none does.
pub fn cover(terrain: &Terrain, probes: &Probes, goals: &[Goal]) -> Cover {
    let mut cover = cover_within(terrain, probes, goals);
    // A fault that takes data which nothing in the workflow expects is not worth a report.
    let is_fault =
        |goal: &Goal| matches!(goal, Goal::Outcome(outcome) if terrain.workflow[*outcome].role == Role::Fault);
    let doubted: Vec<Goal> = cover.unmet.iter().map(|(goal, _)| *goal).filter(|goal| !is_fault(goal)).collect();
    if let Some(opened) = doubted.first().and_then(|_| terrain.opened()) {
        let again = cover_within(&opened, probes, &doubted);
        cover.unmet.retain(|(goal, _)| is_fault(goal));
        cover.unmet.extend(again.unmet);
        let tidied = |(witness, goals): (Witness, _)| (witness.without_idle_fields(terrain.workflow, probes), goals);
        cover.witnesses.extend(again.witnesses.into_iter().map(tidied));
    }
    cover
}

/// The same, but only with data that keeps to the workflow's guessed schemas.
pub fn cover_within(terrain: &Terrain, probes: &Probes, goals: &[Goal]) -> Cover {
    if goals.is_empty() {
        return Cover::default();
    }
    let solver = match terrain.solver() {
        Ok(solver) => solver,
        Err(clash) => {
            return Cover {
                witnesses: Vec::new(),
                unmet: goals.iter().map(|goal| (*goal, Unmet::Infeasible(clash.clone()))).collect(),
            };
        }
    };
    let field = Field::new(terrain, probes, goals);
    let depths = terrain.graph.distances_from([terrain.workflow.start], |_| true);
    let depth = |goal: &Goal| field.steps_of(*goal).iter().map(|step| i64::from(depths[step.0])).min().unwrap_or(0);
    // A deep branch picks up others on its way there; a rule or a probe picks up those after it.
    let mut order = goals.to_vec();
    order.sort_by_cached_key(|goal| {
        (!field.shows_late(*goal), if matches!(goal, Goal::Outcome(_)) { -depth(goal) } else { depth(goal) })
    });
    let mut coverer = Coverer {
        explorer: Explorer::new(terrain),
        solver,
        field,
        witnesses: Vec::new(),
        unmet: FxHashMap::default(),
        spent: [0; 2],
        spent_on_proofs: 0,
        prover: None,
        swept: false,
        alive: OnceCell::new(),
    };
    for goal in order {
        if coverer.field.open.contains(&goal) {
            coverer.settle(goal);
        }
    }
    let witnesses = without_spares(coverer.witnesses, goals);
    let met: FxHashSet<Goal> = witnesses.iter().flat_map(|(_, goals)| goals).copied().collect();
    let unmet =
        goals.iter().filter(|goal| !met.contains(goal)).filter_map(|goal| coverer.unmet.remove_entry(goal)).collect();
    Cover { witnesses, unmet }
}

struct Coverer<'a> {
    explorer: Explorer<'a, 'a>,
    solver: Solver,
    field: Field<'a>,
    witnesses: Vec<(Witness, Vec<Goal>)>,
    unmet: FxHashMap<Goal, Unmet>,
    /// On outcomes and rules, and on probes.
    spent: [usize; 2],
    spent_on_proofs: usize,
    prover: Option<Prover<'a>>,
    /// Every outcome has been tried for a plain proof.
    swept: bool,
    /// The distance to each step over outcomes that are not known to be infeasible.
    alive: OnceCell<Vec<u32>>,
}

/// For proofs that start in the middle of a run.
struct Prover<'a> {
    explorer: Explorer<'a, 'a>,
    /// Every slot that any step writes holds anything at all.
    slots: Vec<Value>,
    dominators: Vec<Option<StepId>>,
}

impl<'a> Coverer<'a> {
    fn settle(&mut self, goal: Goal) {
        let found = match self.behind_a_dead_branch(goal) {
            Some(clash) => Err(Unmet::Infeasible(clash)),
            None => self.quickly(goal).map_or_else(|| self.thoroughly(goal), Ok),
        };
        self.field.close(goal);
        match found {
            Ok(witness) => {
                let shown = |met: &Goal| {
                    *met == goal || !self.field.shows_late(*met) || witness.run.status() == Some(RunStatus::Success)
                };
                let met: Vec<Goal> = Goal::met_by(&witness.run).filter(shown).collect();
                met.iter().for_each(|goal| self.field.close(*goal));
                self.witnesses.push((witness, met));
            }
            Err(unmet) => self.record(goal, unmet),
        }
    }

    fn record(&mut self, goal: Goal, unmet: Unmet) {
        if matches!((goal, &unmet), (Goal::Outcome(_), Unmet::Infeasible(_))) {
            self.alive.take();
        }
        self.field.close(goal);
        self.unmet.insert(goal, unmet);
    }

    fn quickly(&mut self, goal: Goal) -> Option<Witness> {
        self.field.packing = true;
        let mut seeker = Seeker::new(&self.field, goal, 3);
        self.explorer.search(&mut self.solver, &mut seeker, Breadth::Narrow, self.field.pass_cost);
        seeker.sought.witness
    }

    /// The clash of an infeasible outcome that every way to the goal goes through.
    fn behind_a_dead_branch(&self, goal: Goal) -> Option<Clash> {
        let Terrain { workflow, graph, .. } = self.field.terrain;
        let clash_at = |step: StepId| match workflow[step].action {
            Action::Take(outcome) if let Some(Unmet::Infeasible(clash)) = self.unmet.get(&Goal::Outcome(outcome)) => {
                Some(clash)
            }
            _ => None,
        };
        let alive = self.alive.get_or_init(|| graph.distances_from([workflow.start], |step| clash_at(step).is_none()));
        if self.field.steps_of(goal).iter().any(|step| alive[step.0] != Graph::UNREACHABLE) {
            return None;
        }
        let distances = graph.distances_to(self.field.steps_of(goal).iter().copied());
        let dead = (0..workflow.steps.len())
            .filter(|at| distances[*at] != Graph::UNREACHABLE)
            .filter_map(|at| Some((distances[at], clash_at(StepId(at))?)));
        Some(dead.min_by_key(|(distance, _)| *distance).map(|(_, clash)| clash.clone()).unwrap_or_default())
    }

    fn thoroughly(&mut self, goal: Goal) -> Result<Witness, Unmet> {
        self.field.packing = false;
        let is_probe = matches!(goal, Goal::Probe(_));
        if !is_probe && !std::mem::replace(&mut self.swept, true) {
            // A goal has resisted, so some branch may be dead: those that are plainly so spare the searches behind them.
            let met: FxHashSet<Goal> = self.witnesses.iter().flat_map(|(_, met)| met).copied().collect();
            let outcomes =
                (0..self.field.terrain.workflow.outcomes.len()).map(|at| Goal::Outcome(crate::workflow::OutcomeId(at)));
            for outcome in outcomes.filter(|outcome| !met.contains(outcome)) {
                if let Some(clash) = self.prove(outcome, 1) {
                    self.record(outcome, Unmet::Infeasible(clash));
                }
            }
        }
        if let Some(clash) = self.prove(goal, 1).or_else(|| self.behind_a_dead_branch(goal)) {
            return Err(Unmet::Infeasible(clash));
        }
        let obstacle = match self.climb(goal) {
            Err(Unmet::Unknown(obstacle)) => obstacle,
            settled => return settled,
        };
        let depths: &[usize] =
            if self.spent_on_proofs > self.field.terrain.patience / if is_probe { PROBE_SHARE } else { 1 } {
                &[]
            } else {
                &[2, 3, 5, 8, 16]
            };
        let proof = depths.iter().find_map(|nodes| self.prove(goal, *nodes));
        Err(proof.map_or(Unmet::Unknown(obstacle), Unmet::Infeasible))
    }

    fn climb(&mut self, goal: Goal) -> Result<Witness, Unmet> {
        let terrain = self.field.terrain;
        let mut relevance = terrain.relevance().clone();
        if let Goal::Probe(probe) = goal {
            let probe = &self.field.probes.list[probe];
            relevance.extend(terrain.workflow, [(probe.step, &probe.when)]);
        }
        let (per_search, in_all) =
            if terrain.is_a_guess() { STEPS_ON_A_GUESS } else { (STEPS_PER_SEARCH, terrain.patience) };
        let share = if matches!(goal, Goal::Probe(_)) { PROBE_SHARE } else { 1 };
        let (per_search, in_all) = (per_search / share.min(10), in_all / share);
        let (mut obstacle, mut last) = (None, None::<(u32, Breadth, bool, Summary)>);
        let has_items = terrain.workflow.steps.iter().any(|step| matches!(step.action, Action::Each(_)));
        for (visits, breadth) in LADDER.into_iter().filter(|(_, breadth)| has_items || *breadth != Breadth::Long) {
            let adds_nothing = last.is_some_and(|(before, was, cut, summary)| {
                let (deeper, wider) = (
                    cut && visits > before,
                    breadth != Breadth::Narrow && (was == Breadth::Wide && cut || summary.narrowed),
                );
                !deeper && !wider && (summary.exhausted || breadth == was)
            });
            if adds_nothing || self.spent[usize::from(share > 1)] > in_all {
                continue;
            }
            let mut seeker = Seeker::new(&self.field, goal, visits);
            seeker.memo = Some(Memo::new(terrain, &relevance));
            let summary = self.explorer.search(
                &mut self.solver,
                &mut seeker,
                breadth,
                per_search + 5usize.div_ceil(share) * self.field.pass_cost,
            );
            self.spent[usize::from(share > 1)] += summary.steps;
            let Sought { witness, obstacle: met, cut, nearest, sway } = seeker.sought;
            if let Some(witness) = witness {
                return Ok(witness);
            }
            let why = match (met, summary.exhausted) {
                (Some(met), _) => met,
                (None, false) => Obstacle::Budget,
                _ if cut => Obstacle::Other(format!("no run gets there within {visits} passes of each loop").into()),
                _ if summary.left_ways
                    || summary.narrowed && sway.types
                    || (summary.narrowed || summary.bounded) && sway.lists =>
                {
                    Obstacle::Other("no run gets there with the lengths of list that were tried".into())
                }
                _ if sway.clock => {
                    Obstacle::Other("no run gets there with the clock at its default; a case can set `clock`".into())
                }
                _ => return Err(Unmet::Infeasible(nearest.map(|(_, clash)| clash).unwrap_or_default())),
            };
            obstacle = obstacle.filter(|_| why == Obstacle::Budget).or(Some(why));
            last = Some((visits, breadth, cut, summary));
        }
        Err(Unmet::Unknown(obstacle.unwrap_or(Obstacle::Budget)))
    }

    /// Shows that the goal cannot be met, whatever has happened before the last few `nodes` that lead to it.
    fn prove(&mut self, goal: Goal, nodes: usize) -> Option<Clash> {
        let terrain = self.field.terrain;
        let prover = self.prover.get_or_insert_with(|| Prover::new(terrain));
        let mut clash = None;
        for &step in self.field.steps_of(goal) {
            let before = std::iter::successors(Some(step), |step| prover.dominators[step.0]);
            let start =
                before.filter(|step| matches!(terrain.workflow[*step].action, Action::Enter { .. })).nth(nodes - 1)?;
            prover.explorer.start_at(start, prover.slots.clone());
            let mut seeker = Seeker::new(&self.field, goal, 2);
            seeker.prove_from(start);
            let summary = prover.explorer.search(
                &mut self.solver,
                &mut seeker,
                Breadth::Wide,
                STEPS_PER_PROOF + self.field.rules_cost,
            );
            self.spent_on_proofs += summary.steps;
            if !summary.exhausted || summary.bounded || seeker.sought.cut || seeker.sought.obstacle.is_some() {
                return None;
            }
            clash = Some(seeker.sought.nearest.map(|(_, clash)| clash).unwrap_or_default());
        }
        clash
    }
}

impl<'a> Prover<'a> {
    fn new(terrain: &'a Terrain<'a>) -> Self {
        let workflow = terrain.workflow;
        let mut slots = vec![terrain.input.clone(), terrain.setup.clone()];
        slots.resize(workflow.slots.len(), Value::Missing);
        let anything = std::sync::Arc::new(Schema::of(Kinds::ANY));
        for slot in workflow.steps.iter().flat_map(|step| step.action.writes()).chain([Workflow::NOW, Workflow::ERROR])
        {
            slots[slot.0 as usize] = Term::root(Origin { group: u32::MAX, index: slot.0 }, anything.clone());
        }
        Self { explorer: Explorer::new(terrain), slots, dominators: terrain.graph.dominators(workflow.start) }
    }
}

/// Drops each witness whose goals the others meet, and credits each goal to the first that meets it.
fn without_spares(witnesses: Vec<(Witness, Vec<Goal>)>, goals: &[Goal]) -> Vec<(Witness, Vec<Goal>)> {
    let mut counts: FxHashMap<Goal, usize> = goals.iter().map(|goal| (*goal, 0)).collect();
    let own_goals =
        |met: Vec<Goal>| met.into_iter().filter(|goal| counts.contains_key(goal)).collect::<indexmap::IndexSet<_>>();
    let mut kept: Vec<_> = witnesses.into_iter().map(|(witness, met)| (own_goals(met), witness)).collect();
    kept.iter().flat_map(|(goals, _)| goals).for_each(|goal| *counts.entry(*goal).or_default() += 1);
    kept.retain(|(goals, _)| {
        let spare = goals.iter().all(|goal| counts[goal] > 1);
        goals.iter().filter(|_| spare).for_each(|goal| *counts.entry(*goal).or_default() -= 1);
        !spare
    });
    kept.into_iter()
        .map(|(goals, witness)| (witness, goals.into_iter().filter(|goal| counts.remove(goal).is_some()).collect()))
        .collect()
}
