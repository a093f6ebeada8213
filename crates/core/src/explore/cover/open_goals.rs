//! Tracks the goals that still need a witness or a proof of infeasibility, and the steps at which each can be met.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::engine::Probes;
use crate::explore::{Goal, SearchSpace};
use crate::workflow::{Action, RunStatus, StepId, TableId};

/// What the searches for all the goals share.
pub(super) struct OpenGoals<'a> {
    pub space: &'a SearchSpace<'a>,
    pub probes: &'a Probes,
    /// The goals that have no witness yet and have not been proved infeasible or given up on.
    pub open: FxHashSet<Goal>,
    /// For each step, how many of the goals that still need a witness can be met there.
    open_at: Vec<usize>,
    /// The distance from each step to a successful end.
    pub to_success: Vec<u32>,
    /// For each outcome, the steps which record that a run has had that outcome.
    takes: Vec<Vec<StepId>>,
    /// For each table, the steps that evaluate it.
    tables: FxHashMap<TableId, Vec<StepId>>,
}

impl<'a> OpenGoals<'a> {
    pub fn new(space: &'a SearchSpace<'a>, probes: &'a Probes, goals: &[Goal]) -> Self {
        let workflow = space.workflow;
        let (mut takes, mut tables) = (vec![Vec::new(); workflow.outcomes.len()], FxHashMap::<_, Vec<_>>::default());
        for step in space.components.iter().flatten().copied() {
            match workflow[step].action {
                Action::Take(outcome) => takes[outcome.0].push(step),
                Action::Table { table, .. } => tables.entry(table).or_default().push(step),
                _ => {}
            }
        }
        let succeeds = |step: &StepId| match workflow[*step].action {
            Action::End { status, .. } => status == RunStatus::Success,
            Action::Raise { .. } => false,
            _ => true,
        };
        let to_success = space.graph.distances_to(space.ends().filter(succeeds));
        let all = Self {
            space,
            probes,
            open: goals.iter().copied().collect(),
            open_at: Vec::new(),
            to_success,
            takes,
            tables,
        };
        let mut open_at = vec![0; workflow.steps.len()];
        all.open.iter().flat_map(|goal| all.steps_of(*goal)).for_each(|step| open_at[step.0] += 1);
        Self { open_at, ..all }
    }

    pub fn close(&mut self, goal: Goal) {
        if self.open.remove(&goal) {
            self.steps_of(goal).to_vec().into_iter().for_each(|step| self.open_at[step.0] -= 1);
        }
    }

    /// The steps at which a goal can be met.
    pub fn steps_of(&self, goal: Goal) -> &[StepId] {
        match goal {
            Goal::Outcome(outcome) => &self.takes[outcome.0],
            Goal::Rule(table, _) => self.tables.get(&table).map_or(&[], Vec::as_slice),
            Goal::Probe(probe) => std::slice::from_ref(&self.probes.list[probe].step),
        }
    }

    /// Whether a goal is met at a table or an assignment, which computes a value, rather than at a branch. A run that
    /// fails may never use that value, so for such a goal the search prefers a run that succeeds.
    pub fn is_about_a_value(&self, goal: Goal) -> bool {
        let computes =
            |step: &StepId| matches!(self.space.workflow[*step].action, Action::Table { .. } | Action::Assign(_));
        self.steps_of(goal).iter().any(computes)
    }

    /// The number of steps from each step to the nearest goal that still needs a witness, ignoring the goal `but`.
    pub fn distances_to_open(&self, but: Goal) -> Vec<u32> {
        let others = |step: &StepId| self.open_at[step.0] > usize::from(self.steps_of(but).contains(step));
        self.space.graph.distances_to((0..self.open_at.len()).map(StepId).filter(others))
    }
}
