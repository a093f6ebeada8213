//! The goals that are still open, and where in the workflow each can be met.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Goal, Terrain};
use crate::engine::Probes;
use crate::workflow::{Action, RunStatus, StepId, TableId};

/// What the searches for all the goals share.
pub(super) struct Field<'a> {
    pub terrain: &'a Terrain<'a>,
    pub probes: &'a Probes,
    /// The goals that are neither met nor settled.
    pub open: FxHashSet<Goal>,
    /// How many of them each step can meet.
    open_at: Vec<usize>,
    /// Whether a search goes out of its way for other goals than its own.
    pub packing: bool,
    pub parallel: bool,
    pub component: Vec<usize>,
    pub to_end: Vec<u32>,
    pub to_success: Vec<u32>,
    /// Generous budgets for going through the tables once, and through the whole workflow.
    pub rules_cost: usize,
    pub pass_cost: usize,
    takes: Vec<Vec<StepId>>,
    tables: FxHashMap<TableId, Vec<StepId>>,
}

impl<'a> Field<'a> {
    pub fn new(terrain: &'a Terrain<'a>, probes: &'a Probes, goals: &[Goal]) -> Self {
        let workflow = terrain.workflow;
        let (mut takes, mut tables) = (vec![Vec::new(); workflow.outcomes.len()], FxHashMap::<_, Vec<_>>::default());
        let mut component = vec![0; workflow.steps.len()];
        for (group, step) in terrain
            .graph
            .components()
            .into_iter()
            .enumerate()
            .flat_map(|(at, steps)| steps.into_iter().map(move |step| (at, step)))
        {
            component[step.0] = group;
            match workflow[step].action {
                Action::Take(outcome) => takes[outcome.0].push(step),
                Action::Table { table, .. } => tables.entry(table).or_default().push(step),
                _ => {}
            }
        }
        let is_end = |step: &StepId| {
            terrain.graph.successors(*step).next().is_none()
                && !matches!(workflow[*step].action, Action::Raise { accident: true, .. } | Action::Reraise)
        };
        let to_end = terrain.graph.distances_to((0..workflow.steps.len()).map(StepId).filter(is_end));
        let rules_cost = 30 * workflow.tables.iter().map(|table| table.rules.len()).sum::<usize>();
        let pass_cost = 2_000 + 12 * workflow.steps.len() + rules_cost;
        let succeeds = |step: &StepId| {
            is_end(step)
                && !matches!(
                    workflow[*step].action,
                    Action::Raise { .. }
                        | Action::End { status: RunStatus::Failed | RunStatus::Rejected | RunStatus::Withdrawn, .. }
                )
        };
        let to_success = terrain.graph.distances_to((0..workflow.steps.len()).map(StepId).filter(succeeds));
        let parallel = workflow.steps.iter().any(|step| matches!(step.action, Action::Fork(_)));
        let (open, open_at) = (goals.iter().copied().collect(), Vec::new());
        let mut field = Self {
            terrain,
            probes,
            open,
            open_at,
            packing: true,
            parallel,
            component,
            to_end,
            to_success,
            rules_cost,
            pass_cost,
            takes,
            tables,
        };
        let mut open_at = vec![0; workflow.steps.len()];
        field.open.iter().flat_map(|goal| field.steps_of(*goal)).for_each(|step| open_at[step.0] += 1);
        field.open_at = open_at;
        field
    }

    pub fn close(&mut self, goal: Goal) {
        if self.open.remove(&goal) {
            self.steps_of(goal).to_vec().into_iter().for_each(|step| self.open_at[step.0] -= 1);
        }
    }

    /// Where a goal can be met.
    pub fn steps_of(&self, goal: Goal) -> &[StepId] {
        match goal {
            Goal::Outcome(outcome) => &self.takes[outcome.0],
            Goal::Rule(table, _) => self.tables.get(&table).map_or(&[], Vec::as_slice),
            Goal::Probe(probe) => std::slice::from_ref(&self.probes.list[probe].step),
        }
    }

    /// Whether a goal gives a value and not a way to go. A run that stops early may never use the value, so such
    /// a goal gets a run that succeeds, if there is one.
    pub fn shows_late(&self, goal: Goal) -> bool {
        let computes =
            |step: &StepId| matches!(self.terrain.workflow[*step].action, Action::Table { .. } | Action::Assign(_));
        self.steps_of(goal).iter().any(computes)
    }

    pub fn distances_to_open(&self, but: Goal) -> Vec<u32> {
        let others = |step: &StepId| self.open_at[step.0] > usize::from(self.steps_of(but).contains(step));
        self.terrain.graph.distances_to((0..self.open_at.len()).map(StepId).filter(others))
    }
}
