//! The guide that lists paths. It records each run in a tree of outcomes, and later returns to the branches that no run
//! could take, to find a run or a proof for each.

use std::hash::{DefaultHasher, Hash};

use super::tree::{Blockage, BlockageStatus, PathTree};
use crate::engine::{Ending, Event, Probes};
use crate::explore::clash::blocking;
use crate::explore::{
    Clash, Freedoms, Guide, NextMove, Path, PathLimits, Question, Reach, Route, SearchSpace, SearchState, Solver,
    Watched, Witness,
};
use crate::expr::Value;
use crate::workflow::{Action, Cause, NodeId, Outcome, OutcomeId, Role, RunStatus, StepId};

/// What the guide does in its next search.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Task {
    /// List every path that an ordinary run takes, without trying other list lengths, orders of parallel work or rare
    /// mocks.
    List,
    /// Try to prove that no run can take the branches, or avoid the crashes, that have stopped every run so far. Each
    /// one for which the proof fails is marked `Doubted`, so that `Reopen` looks for a real run past it.
    Prove,
    /// Look for a real run past each branch or crash that could not be proved impassable, and list the paths beyond it.
    Reopen,
}

/// Where the run in progress is in the tree of paths.
#[derive(Clone, Copy, Default)]
pub(super) struct TreePosition {
    node: usize,
    /// The index, in the tree of paths, of the last branch that this run took. Failures and retries do not count as
    /// branches here.
    latest_branch: usize,
    /// How many workflow nodes the run has entered.
    entered: usize,
    /// Whether the latest error is one that the workflow did not raise on purpose, such as reading a missing field. A
    /// run that ends with such an error is not listed as a path.
    is_an_accident: bool,
    is_later_item: bool,
    /// Whether this run has got past a branch or a crash that had stopped all earlier runs, so that the paths from here
    /// on are new.
    is_beyond: bool,
}

pub(super) struct PathGuide<'s, 'w> {
    space: &'s SearchSpace<'w>,
    limits: PathLimits,
    pub tree: PathTree,
    /// How many paths there are in the tree, not counting blocked ones.
    pub found: usize,
    task: Task,
    /// For each node of the tree of paths, whether it leads to a blocked branch or a crash that the current search is
    /// trying to get past. Tree nodes added during this search have no entry.
    is_on_the_way: Vec<bool>,
    entered: Vec<NodeId>,
    at: TreePosition,
}

impl<'s, 'w> PathGuide<'s, 'w> {
    pub fn new(space: &'s SearchSpace<'w>, limits: PathLimits) -> Self {
        Self {
            space,
            limits,
            tree: PathTree::new(),
            found: 0,
            task: Task::List,
            is_on_the_way: Vec::new(),
            entered: Vec::new(),
            at: TreePosition::default(),
        }
    }

    /// Prepares the guide for its next search. Returns `false` if the tree has no blocked branch or crash for that
    /// search to work on.
    pub fn begin(&mut self, task: Task) -> bool {
        self.task = task;
        self.is_on_the_way = self.tree.leading_to(|status| self.is_sought(status));
        self.is_on_the_way[0]
    }

    fn is_sought(&self, status: &BlockageStatus) -> bool {
        matches!(
            (self.task, status),
            (Task::Prove, BlockageStatus::Unsettled) | (Task::Reopen, BlockageStatus::Doubted)
        )
    }

    fn is_listing(&self) -> bool {
        self.task == Task::List || self.at.is_beyond
    }

    /// Called when a run gets past the branch or crash that had stopped all earlier runs at this tree node. A search
    /// for a proof uses runs that may not be real, so it only marks that obstacle `Doubted`. A search for real runs
    /// removes the obstacle. Returns whether the run should continue.
    fn get_through(&mut self, node: usize) -> bool {
        if !self.tree.0[node].blockage.as_ref().is_some_and(|blockage| self.is_sought(&blockage.status)) {
            return false;
        }
        if self.task == Task::Prove {
            if let Some(blockage) = &mut self.tree.0[node].blockage {
                blockage.status = BlockageStatus::Doubted;
            }
            return false;
        }
        self.tree.0[node].blockage = None;
        self.at.is_beyond = true;
        true
    }

    /// Records that the run has had `outcome`, by moving to the matching child in the tree of paths. Returns `false` if
    /// the run should be dropped, because this search is trying to get past certain blocked branches or crashes and the
    /// run has turned away from them.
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

    /// Earlier runs on this path crashed at some node, and the current run is now taking a branch of `node`. Returns
    /// whether the current run has avoided that crash, which is so if `node` is the node that crashed, or if the node
    /// that crashed has now finished without an error.
    fn is_past_the_crash(&self, node: NodeId, events: &[Event]) -> bool {
        let Some(site) = self.tree.0[self.at.node].blockage.as_ref().and_then(|blockage| blockage.crash_site) else {
            return false;
        };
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
                self.entered.extend((!workflow[*node].in_called_workflow).then_some(*node));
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

    /// Records in the tree that runs on this path crash at `site`, so that a later search can look for data that avoids
    /// the crash. Returns `false`, to drop the run, if the search is trying unusual data, since a crash on such data is
    /// not listed as a path.
    fn note_crash(&mut self, site: NodeId, state: &SearchState) -> bool {
        if !self.is_listing() {
            return true;
        }
        if state.bounds.freedoms.has(Freedoms::ODD_DATA) {
            return false;
        }
        let (nodes, clash) = (self.entered.clone(), Clash::default());
        let blockage = Blockage { nodes, clash, crash_site: Some(site), status: BlockageStatus::Unsettled };
        self.tree.0[self.at.latest_branch].blockage.get_or_insert(blockage);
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

    /// Adds the path of a run that was found by another search, unless the tree has it already.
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

impl Guide for PathGuide<'_, '_> {
    type Mark = TreePosition;

    fn mark(&self) -> TreePosition {
        self.at
    }

    fn rewind(&mut self, mark: &TreePosition) {
        self.at = *mark;
        self.entered.truncate(mark.entered);
    }

    fn question(&self) -> Question {
        let branches = self.space.workflow.outcomes.iter().filter(|outcome| outcome.role == Role::Branch);
        Question {
            // Witnesses use only data that fits the schemas inferred from the workflow. So a path that needs other
            // data, such as a variable that no task is known to set, is reported as unknown.
            tries: Freedoms::ALL - Freedoms::UNGUESSED,
            merges: self.task != Task::List,
            watched: Watched::Nodes(branches.map(|outcome| outcome.node).collect()),
            visits: Some(self.limits.visits),
            ..Question::default()
        }
    }

    /// Whether the search has found a run past every blocked branch or crash that it was trying to get past.
    fn has_found(&self) -> bool {
        self.task == Task::Reopen
            && !self.tree.0.iter().flat_map(|node| &node.blockage).any(|blockage| self.is_sought(&blockage.status))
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
        let is_no_path = |at: TreePosition| {
            at.is_an_accident && ending.failure().is_some() || ending.status() == Some(RunStatus::Waiting)
        };
        if !self.follow(state) || is_no_path(self.at) {
            return NextMove::Back;
        }
        let broken_at = ending.failure().filter(|failure| failure.is_unintended()).and_then(|failure| failure.node);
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
        // A branch that was generated during lowering, and that does not depend on the input or on a reply, is not the
        // user's decision. Its untaken arms are not listed as infeasible paths.
        let is_a_choice = space.is_written(step) || conditions.iter().any(Value::is_term);
        if !self.is_listing() || self.found > self.limits.listed || !is_a_choice || self.at.is_later_item {
            return;
        }
        // A retry is not part of a path, and neither are the outcomes that follow from it.
        let ahead = space.outcomes_ahead(step, option).iter().take_while(|(_, it)| workflow[*it].role != Role::Retry);
        for &(_, outcome) in ahead {
            let node = workflow[outcome].node;
            if workflow[outcome].role == Role::Branch
                && !workflow[node].in_called_workflow
                && Some(node) == workflow[step].node
            {
                let child = self.tree.child(self.at.node, outcome);
                let child = &mut self.tree.0[child];
                if !child.is_reached && child.blockage.is_none() {
                    let clash = Clash::between(space.workflow, blocking(solver, step, conditions, option));
                    child.blockage = Some(Blockage {
                        nodes: self.entered.clone(),
                        clash,
                        crash_site: None,
                        status: BlockageStatus::Unsettled,
                    });
                }
            }
        }
    }
}
