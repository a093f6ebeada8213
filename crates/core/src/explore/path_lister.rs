//! The guide that grows the tree of paths, and that goes back to the ways which it has found shut.

use std::hash::{DefaultHasher, Hash};

use super::clash::blocking;
use super::path_tree::{PathTree, Shut, Standing};
use super::{
    Clash, Freedoms, Guide, NextMove, Path, PathLimits, Question, Reach, Route, SearchSpace, SearchState, Solver,
    Watched, Witness,
};
use crate::engine::{Ending, Event, Probes};
use crate::expr::Value;
use crate::workflow::{Action, Cause, NodeId, Outcome, OutcomeId, Role, RunStatus, StepId};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Task {
    /// Lists every path of the usual runs.
    List,
    /// Marks each unsettled way that a run of an approximate search gets through. The others are then proved shut.
    Sift,
    /// Seeks a run through each doubted way, and lists the paths beyond it.
    Reopen,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    node: usize,
    /// The node of the latest outcome that was a branch, and no mishap.
    latest_branch: usize,
    entered: usize,
    /// The latest error has been raised as an accident, so a run that it ends is no path.
    is_an_accident: bool,
    is_later_item: bool,
    /// The run has got through a way that was shut.
    is_beyond: bool,
}

pub(super) struct Lister<'s, 'w> {
    space: &'s SearchSpace<'w>,
    limits: PathLimits,
    pub tree: PathTree,
    /// How many paths there are in the tree, other than shut ones.
    pub found: usize,
    task: Task,
    /// For each node that the tree had when the task began, whether the task has to go there.
    is_on_the_way: Vec<bool>,
    entered: Vec<NodeId>,
    at: Place,
}

impl<'s, 'w> Lister<'s, 'w> {
    pub fn new(space: &'s SearchSpace<'w>, limits: PathLimits) -> Self {
        Self {
            space,
            limits,
            tree: PathTree::new(),
            found: 0,
            task: Task::List,
            is_on_the_way: Vec::new(),
            entered: Vec::new(),
            at: Place::default(),
        }
    }

    /// `false` if the task has nothing to do.
    pub fn begin(&mut self, task: Task) -> bool {
        self.task = task;
        self.is_on_the_way = self.tree.leading_to(|standing| self.is_sought(standing));
        self.is_on_the_way[0]
    }

    fn is_sought(&self, standing: &Standing) -> bool {
        matches!((self.task, standing), (Task::Sift, Standing::Unsettled) | (Task::Reopen, Standing::Doubted))
    }

    fn is_listing(&self) -> bool {
        self.task == Task::List || self.at.is_beyond
    }

    /// Takes the run through the way that is shut at a node, if the task is after that one. `false` if it is not to go on.
    fn get_through(&mut self, node: usize) -> bool {
        if !self.tree.0[node].shut.as_ref().is_some_and(|shut| self.is_sought(&shut.standing)) {
            return false;
        }
        if self.task == Task::Sift {
            self.tree.0[node].shut.iter_mut().for_each(|shut| shut.standing = Standing::Doubted);
            return false;
        }
        self.tree.0[node].shut = None;
        self.at.is_beyond = true;
        true
    }

    /// Moves down the tree. `false` if the run is of no more interest.
    fn take(&mut self, outcome: OutcomeId, events: &[Event]) -> bool {
        let Outcome { role, node, .. } = self.space.workflow[outcome];
        if !self.is_listing() {
            let child = self.tree.find(self.at.node, outcome);
            let goes_on = match child {
                Some(child) if self.tree.0[child].is_reached => self.is_on_the_way.get(child) == Some(&true),
                Some(child) => self.get_through(child),
                None => role == Role::Branch && self.is_past_the_crash(node, events) && self.get_through(self.at.node),
            };
            if !goes_on {
                return false;
            }
        }
        self.at.node = self.tree.reach(self.at.node, outcome);
        self.at.latest_branch = if role == Role::Branch { self.at.node } else { self.at.latest_branch };
        self.at.is_an_accident |= role == Role::Fault;
        true
    }

    /// Whether a run that takes a branch of `node` has got past the crash that shuts its way, and has not only put it off.
    fn is_past_the_crash(&self, node: NodeId, events: &[Event]) -> bool {
        let Some(site) = self.tree.0[self.at.node].shut.as_ref().and_then(|shut| shut.crash_site) else { return false };
        let enters_it = |visit: usize| matches!(events[visit], Event::Entered { node, .. } if node == site);
        node == site
            || events.iter().any(
                |event| matches!(event, Event::Left { visit, status, .. } if !status.is_bad() && enters_it(*visit)),
            )
    }

    fn follow(&mut self, state: &SearchState) -> bool {
        let workflow = self.space.workflow;
        for event in state.new_events() {
            if let Event::Entered { node, .. } = event {
                self.entered.extend((!workflow[*node].borrowed).then_some(*node));
                (self.at.entered, self.at.is_an_accident) = (self.entered.len(), false);
            }
            let Some(outcome) = event.path_outcome(workflow) else { continue };
            let node = workflow[outcome].node;
            let has_crashed =
                state.machine.latest_failure().is_some_and(|it| it.cause == Cause::Crash && it.node == Some(node));
            if has_crashed && !self.note_crash(node, state) || !self.take(outcome, state.machine.events()) {
                return false;
            }
        }
        true
    }

    /// Other data may get past a step that the usual data cannot. `false` if the run has had other data, since a crash on that makes no path.
    fn note_crash(&mut self, site: NodeId, state: &SearchState) -> bool {
        if !self.is_listing() {
            return true;
        }
        if state.bounds.freedoms.has(Freedoms::ODD_DATA) {
            return false;
        }
        let (nodes, clash) = (self.entered.clone(), Clash::default());
        let shut = Shut { nodes, clash, crash_site: Some(site), standing: Standing::Unsettled };
        self.tree.0[self.at.latest_branch].shut.get_or_insert(shut);
        true
    }

    fn witnessed(&self, state: &mut SearchState, route: Route) -> Box<Path> {
        let (workflow, probes) = (self.space.workflow, &Probes::default());
        let shows = |witness: &Witness| Route::of(&witness.run) == route;
        let reach = match state.witness(probes) {
            Ok(witness) if shows(&witness) => {
                Reach::Witness(witness.without_idle_durations(workflow, probes, shows).setting)
            }
            Ok(_) => Reach::Unknown(Witness::strayed()),
            Err(obstacle) => Reach::Unknown(obstacle),
        };
        Path { id: route.id(workflow), route, nodes: self.entered.clone(), reach }.into()
    }

    /// Adds the path of a run that was found by other means, unless it is there.
    pub fn add(&mut self, Witness { setting, run }: Witness) {
        let route = Route::of(&run);
        let node = route.outcomes.iter().fold(0, |node, outcome| self.tree.reach(node, *outcome));
        if self.tree.0[node].ends.iter().all(|(broken_at, _)| *broken_at != route.broken_at) {
            let (id, nodes) = (route.id(self.space.workflow), run.visits.iter().map(|visit| visit.node).collect());
            self.tree.0[node]
                .ends
                .push((route.broken_at, Some(Path { id, route, nodes, reach: Reach::Witness(setting) }.into())));
            self.found += 1;
        }
    }

    fn end_path(&mut self, state: &mut SearchState, broken_at: Option<NodeId>) -> NextMove {
        let (workflow, node) = (self.space.workflow, self.at.node);
        let known = self.tree.0[node].ends.iter().position(|(own, _)| *own == broken_at);
        let is_wanted = match (known, self.limits.only) {
            (Some(at), _) => {
                self.tree.0[node].ends[at].1.as_ref().is_some_and(|path| matches!(path.reach, Reach::Unknown(_)))
            }
            (None, Some(id)) => self.tree.route(node, broken_at).id(workflow) == id,
            (None, None) => self.found < self.limits.listed,
        };
        let path = is_wanted.then(|| self.witnessed(state, self.tree.route(node, broken_at)));
        let is_done =
            self.limits.only.is_some() && path.as_ref().is_some_and(|path| matches!(path.reach, Reach::Witness(_)));
        let ends = &mut self.tree.0[node].ends;
        match known {
            Some(at) if is_wanted => ends[at].1 = path,
            Some(_) => {}
            None => {
                ends.push((broken_at, path));
                self.found += 1;
            }
        }
        if is_done || self.found > self.limits.count { NextMove::Stop } else { NextMove::Back }
    }
}

impl Guide for Lister<'_, '_> {
    type Mark = Place;

    fn mark(&self) -> Place {
        self.at
    }

    fn rewind(&mut self, mark: &Place) {
        self.at = *mark;
        self.entered.truncate(mark.entered);
    }

    fn question(&self) -> Question {
        let branches = self.space.workflow.outcomes.iter().filter(|outcome| outcome.role == Role::Branch);
        Question {
            // A path that takes a task setting a variable which it is not known to stays unknown.
            tries: Freedoms::ALL - Freedoms::UNGUESSED,
            merges: self.task != Task::List,
            watched: Watched::Nodes(branches.map(|outcome| outcome.node).collect()),
            visits: Some(self.limits.visits),
            ..Question::default()
        }
    }

    /// Whether it has got through every way that it was after.
    fn has_found(&self) -> bool {
        self.task == Task::Reopen
            && !self.tree.0.iter().flat_map(|node| &node.shut).any(|shut| self.is_sought(&shut.standing))
    }

    fn arrive(&mut self, state: &mut SearchState) -> NextMove {
        if !self.follow(state) {
            return NextMove::Back;
        }
        let next = state.machine.next_step().map(|step| &self.space.workflow[step].action);
        self.at.is_an_accident |= matches!(next, Some(Action::Raise { cause, .. }) if *cause != Cause::Intended);
        self.at.is_later_item = state.machine.in_later_item();
        NextMove::On
    }

    fn finish(&mut self, state: &mut SearchState, ending: Ending) -> NextMove {
        let is_no_path =
            |at: Place| at.is_an_accident && ending.failure().is_some() || ending.status() == Some(RunStatus::Waiting);
        if !self.follow(state) || is_no_path(self.at) {
            return NextMove::Back;
        }
        let broken_at = ending.failure().filter(|failure| failure.is_accident()).and_then(|failure| failure.node);
        if !self.is_listing() {
            let is_new = broken_at.is_none() && self.tree.0[self.at.node].ends.iter().all(|(own, _)| own.is_some());
            if !is_new || !self.get_through(self.at.node) {
                return NextMove::Back;
            }
        }
        if let Some(site) = broken_at
            && ending.is_crash()
            && !(self.note_crash(site, state) && state.assume_a_plausible_crash())
        {
            return NextMove::Back;
        }
        self.end_path(state, broken_at)
    }

    fn memory(&self, hasher: &mut DefaultHasher) -> Vec<Value> {
        (self.at.node, self.at.is_an_accident, self.at.is_beyond).hash(hasher);
        Vec::new()
    }

    fn keeps_the_usual_order(&self) -> bool {
        self.at.is_beyond
    }

    fn extra_steps(&self) -> usize {
        self.space.budgets.steps_per_path * self.found
    }

    fn blocked(&mut self, solver: &mut Solver, step: StepId, conditions: &[Value], option: usize) {
        let (space, workflow) = (self.space, self.space.workflow);
        // A format's test of its own bookkeeping is no choice that a path could have made.
        let is_a_choice = space.is_written(step) || conditions.iter().any(Value::is_term);
        if !self.is_listing() || self.found > self.limits.listed || !is_a_choice || self.at.is_later_item {
            return;
        }
        // A retry is no part of a path, and neither is what may come of it.
        let ahead = space.outcomes_ahead(step, option).iter().take_while(|(_, it)| workflow[*it].role != Role::Retry);
        for &(_, outcome) in ahead {
            let node = workflow[outcome].node;
            if workflow[outcome].role == Role::Branch && !workflow[node].borrowed && Some(node) == workflow[step].node {
                let child = self.tree.child(self.at.node, outcome);
                let child = &mut self.tree.0[child];
                if !child.is_reached && child.shut.is_none() {
                    let clash = Clash::between(space, blocking(solver, step, conditions, option));
                    child.shut = Some(Shut {
                        nodes: self.entered.clone(),
                        clash,
                        crash_site: None,
                        standing: Standing::Unsettled,
                    });
                }
            }
        }
    }
}
