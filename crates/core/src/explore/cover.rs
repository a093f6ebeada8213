//! Meeting many goals with few runs, and settling the goals that no run meets.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::explorer::DeadSteps;
use super::goal_guide::Seeker;
use super::open_goals::OpenGoals;
use super::{Answer, Budgets, Explorer, Freedoms, Goal, Impossible, SearchSpace, Witness};
use crate::engine::Probes;
use crate::solve::Obstacle;
use crate::workflow::{Action, Graph, OutcomeId, Role, RunStatus, StepId};

/// How many nodes before a goal the proofs start that are tried when a search has failed.
const PROOF_DEPTHS: [usize; 5] = [2, 3, 5, 8, 16];

#[derive(Clone, Debug)]
pub enum Unmet {
    Infeasible(Impossible),
    Unknown(Obstacle),
}

#[derive(Debug, Default)]
pub struct Cover {
    /// Each with the goals that no witness before it meets.
    pub witnesses: Vec<(Witness, Vec<Goal>)>,
    pub unmet: Vec<(Goal, Unmet)>,
}

/// Finds runs that between them meet `goals`, and says of each other goal why none does.
pub fn cover(space: &SearchSpace, probes: &Probes, goals: &[Goal]) -> Cover {
    cover_among(space, probes, goals, Freedoms::ALL)
}

/// The same, but only with data that keeps to the workflow's guessed schemas, and with no code mocked.
pub fn cover_within(space: &SearchSpace, probes: &Probes, goals: &[Goal]) -> Cover {
    cover_among(space, probes, goals, Freedoms::ALL - Freedoms::UNGUESSED - Freedoms::MOCKED_CODE)
}

fn cover_among(space: &SearchSpace, probes: &Probes, goals: &[Goal], runs: Freedoms) -> Cover {
    if goals.is_empty() {
        return Cover::default();
    }
    let explorer = match Explorer::new(space) {
        Ok(explorer) => explorer,
        Err(proof) => {
            let unmet = goals.iter().map(|goal| (*goal, Unmet::Infeasible(proof.clone()))).collect();
            return Cover { witnesses: Vec::new(), unmet };
        }
    };
    let open = OpenGoals::new(space, probes, goals);
    let depths = space.graph.distances_from([space.workflow.start], |_| true);
    let depth = |goal: &Goal| open.steps_of(*goal).iter().map(|step| i64::from(depths[step.0])).min().unwrap_or(0);
    // A deep branch picks up others on its way there; a rule or a probe picks up those after it.
    let mut order = goals.to_vec();
    order.sort_by_cached_key(|goal| {
        (!open.shows_late(*goal), if matches!(goal, Goal::Outcome(_)) { -depth(goal) } else { depth(goal) })
    });
    let mut coverer = Coverer {
        explorer,
        goals: open,
        runs,
        budgets: space.budgets,
        witnesses: Vec::new(),
        unmet: FxHashMap::default(),
        has_tried_every_outcome: false,
        dead_steps: OnceCell::new(),
    };
    for goal in order {
        if coverer.goals.open.contains(&goal) {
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
    goals: OpenGoals<'a>,
    /// The runs in which goals are sought.
    runs: Freedoms,
    budgets: Budgets,
    witnesses: Vec<(Witness, Vec<Goal>)>,
    unmet: FxHashMap<Goal, Unmet>,
    /// Every outcome has been tried for a proof that starts at its own node.
    has_tried_every_outcome: bool,
    dead_steps: OnceCell<DeadSteps>,
}

impl Coverer<'_> {
    fn settle(&mut self, goal: Goal) {
        let found = match self.behind_a_dead_branch(goal) {
            Some(proof) => Err(Unmet::Infeasible(proof)),
            None => self.seek(goal),
        };
        self.goals.close(goal);
        match found {
            Ok(witness) => {
                let shown = |met: &Goal| {
                    *met == goal || !self.goals.shows_late(*met) || witness.run.status() == Some(RunStatus::Success)
                };
                let met: Vec<Goal> = Goal::met_by(&witness.run).filter(shown).collect();
                // A run that crashes is no case that a person would accept, so the other goals on its way get their own.
                let met = if witness.run.ending.is_crash() { vec![goal] } else { met };
                met.iter().for_each(|goal| self.goals.close(*goal));
                self.witnesses.push((witness, met));
            }
            Err(unmet) => self.record(goal, unmet),
        }
    }

    fn record(&mut self, goal: Goal, unmet: Unmet) {
        if matches!((goal, &unmet), (Goal::Outcome(_), Unmet::Infeasible(_))) {
            self.dead_steps.take();
        }
        self.goals.close(goal);
        self.unmet.insert(goal, unmet);
    }

    fn seek(&mut self, goal: Goal) -> Result<Witness, Unmet> {
        let mut first = Seeker::new(&self.goals, goal, self.runs, true);
        let looked = self.explorer.look(&mut first, &mut self.budgets.first_try);
        if looked.is_err_and(|left_out| left_out.is_unfinished) {
            first.merges = true;
            self.explorer.look_within_a_slice(&mut first, &mut self.budgets.second_try);
        }
        match first.into_witnesses() {
            (Some(witness), _) => Ok(witness),
            (None, Some(last_resort)) => Ok(self.seek_a_better_ending(goal).unwrap_or(last_resort)),
            (None, None) => self.seek_thoroughly(goal),
        }
    }

    fn seek_a_better_ending(&mut self, goal: Goal) -> Option<Witness> {
        if self.is_a_dead_end(goal) {
            return None;
        }
        let mut seeker = Seeker::new(&self.goals, goal, self.runs, false);
        self.explorer.climb(&mut seeker, &mut self.budgets.better_ending);
        seeker.into_witnesses().0
    }

    /// Whether the goal is that of having no branch to take.
    fn is_a_dead_end(&self, goal: Goal) -> bool {
        matches!(goal, Goal::Outcome(outcome) if self.goals.space.workflow[outcome].role == Role::Fault)
    }

    fn seek_thoroughly(&mut self, goal: Goal) -> Result<Witness, Unmet> {
        let is_probe = matches!(goal, Goal::Probe(_));
        if !is_probe && !std::mem::replace(&mut self.has_tried_every_outcome, true) {
            self.prove_plainly_dead_branches();
        }
        if let Some(proof) = self.prove_nearby(goal, 1).or_else(|| self.behind_a_dead_branch(goal)) {
            return Err(Unmet::Infeasible(proof));
        }
        // Having no branch to take on data that nothing in the workflow expects is not worth a report.
        let is_a_dead_end = self.is_a_dead_end(goal);
        let runs = if is_a_dead_end { self.runs - Freedoms::UNGUESSED } else { self.runs };
        let mut seeker = Seeker::new(&self.goals, goal, runs, false);
        seeker.takes_any_ending = true;
        // Most goals that resist a search which goes out of its way for others yield to one that does not.
        let is_found = self.explorer.look_within_a_slice(&mut seeker, &mut self.budgets.second_try);
        let allowance = match (is_probe, is_a_dead_end) {
            (true, _) => &mut self.budgets.probe,
            (_, true) => &mut self.budgets.dead_end,
            _ => &mut self.budgets.goal,
        };
        let answer = if is_found { Answer::Found } else { self.explorer.settle(&mut seeker, allowance) };
        let obstacle = match (seeker.into_witnesses(), answer) {
            ((Some(witness), _), _) if !witness.run.ending.is_crash() => return Ok(witness),
            ((Some(poor), _) | (_, Some(poor)), _) => return Ok(self.seek_a_better_ending(goal).unwrap_or(poor)),
            (_, Answer::Impossible(proof)) => return Err(Unmet::Infeasible(proof)),
            (_, Answer::Incomplete(obstacle)) => obstacle,
            (_, Answer::Found) => Witness::strayed(),
        };
        let has_time = self.budgets.nearby_proof.left > 0 && (!is_probe || self.budgets.probe.left > 0);
        let proof = PROOF_DEPTHS.into_iter().take_while(|_| has_time).find_map(|nodes| self.prove_nearby(goal, nodes));
        Err(proof.map_or(Unmet::Unknown(obstacle), Unmet::Infeasible))
    }

    /// A goal has resisted, so some branch may be dead. Those that are plainly so spare the searches behind them.
    fn prove_plainly_dead_branches(&mut self) {
        let met: FxHashSet<Goal> = self.witnesses.iter().flat_map(|(_, met)| met).copied().collect();
        let outcomes = (0..self.goals.space.workflow.outcomes.len()).map(|at| Goal::Outcome(OutcomeId(at)));
        for outcome in outcomes.filter(|outcome| !met.contains(outcome)) {
            if let Some(proof) = self.prove_nearby(outcome, 1) {
                self.record(outcome, Unmet::Infeasible(proof));
            }
        }
    }

    fn prove_nearby(&mut self, goal: Goal, nodes: usize) -> Option<Impossible> {
        let mut seeker = Seeker::new(&self.goals, goal, Freedoms::ALL, false);
        // Such a proof may have to go through each table once.
        let rules: usize = self.goals.space.workflow.tables.iter().map(|table| table.rules.len()).sum();
        self.budgets.nearby_proof.steps = self.goals.space.budgets.nearby_proof.steps + 30 * rules;
        self.explorer.prove_nearby(&mut seeker, self.goals.steps_of(goal), nodes, &mut self.budgets.nearby_proof)
    }

    /// The proof for an infeasible outcome that every way to the goal goes through.
    fn behind_a_dead_branch(&self, goal: Goal) -> Option<Impossible> {
        let space = self.goals.space;
        let proof_at = |step: StepId| match space.workflow[step].action {
            Action::Take(outcome) if let Some(Unmet::Infeasible(proof)) = self.unmet.get(&Goal::Outcome(outcome)) => {
                Some(proof)
            }
            _ => None,
        };
        let steps = self.goals.steps_of(goal);
        let proof = self.dead_steps.get_or_init(|| DeadSteps::behind(space, proof_at)).include_all(steps)?;
        let distances = space.graph.distances_to(steps.iter().copied());
        let on_the_way = (0..distances.len()).filter(|at| distances[*at] != Graph::UNREACHABLE);
        let nearest = on_the_way
            .filter_map(|at| Some((distances[at], proof_at(StepId(at))?)))
            .min_by_key(|(distance, _)| *distance);
        Some(nearest.map_or(proof, |(_, nearest)| nearest.clone()))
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
