//! The guide that steers a run to one goal, and meets as many others as it can on the way.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::clash::blocking;
use super::field::Field;
use super::memo::Memo;
use super::sway::Sway;
use super::{Assumption, Clash, Flow, Goal, Guide, Scene, Solver, Witness};
use crate::engine::{Ending, Event, Fired, RunFailure};
use crate::expr::{Concrete, Value, evaluate};
use crate::solve::{Obstacle, Verdict};
use crate::workflow::{Action, Graph, Policy, Role, StepId};

/// Once the goal is met, the run may go round a loop this often to reach an end.
const VISITS_TO_FINISH: u32 = 2_000;
/// Past this many passes, a loop is followed only while its conditions stay smaller than this.
const MANY_PASSES: u32 = 16;
const LARGE_TERM: u32 = 120;
/// How many other goals are tried at one table, and at one step with probes.
const RULE_TRIES: usize = 4;
const PROBE_TRIES: usize = 32;
/// How many runs may meet the goal and yet give no witness.
const MAX_STRAYS: usize = 12;

/// What a search for one goal came to.
#[derive(Default)]
pub(super) struct Sought {
    pub witness: Option<Witness>,
    /// Some run may meet the goal, though none gave a witness.
    pub obstacle: Option<Obstacle>,
    /// A run that could still have met it was stopped at the bound on visits.
    pub cut: bool,
    /// What stopped the run that got nearest, with its distance.
    pub nearest: Option<(u32, Clash)>,
    /// What might have let a run past something that stopped it.
    pub sway: Sway,
}

pub(super) struct Seeker<'a> {
    pub field: &'a Field<'a>,
    pub target: Goal,
    pub visits: u32,
    pub memo: Option<Memo<'a>>,
    /// The run starts here, in the middle, and the search is only to show that it cannot meet the goal.
    proof_from: Option<StepId>,
    pub sought: Sought,
    to_target: Vec<u32>,
    to_open: Vec<u32>,
    strays: usize,
    simplified: FxHashSet<StepId>,
    /// The rest belongs to the run in progress.
    events: usize,
    met: IndexSet<Goal, FxBuildHasher>,
    visited: IndexSet<StepId, FxBuildHasher>,
    /// Goals that were passed before the target was met, to be added at the end if they still can.
    passed: Vec<Offer>,
    latest: Option<StepId>,
    /// The latest step of any run from which the goal could be reached.
    hopeful: Option<StepId>,
}

#[derive(Clone)]
enum Offer {
    Probe(usize, Value),
    Table(Fired),
}

impl<'a> Seeker<'a> {
    pub fn new(field: &'a Field<'a>, target: Goal, visits: u32) -> Self {
        Self {
            field,
            target,
            visits,
            memo: None,
            proof_from: None,
            sought: Sought::default(),
            to_target: field.terrain.graph.distances_to(field.steps_of(target).iter().copied()),
            to_open: Vec::new(),
            strays: 0,
            simplified: FxHashSet::default(),
            events: 0,
            met: IndexSet::default(),
            visited: IndexSet::default(),
            passed: Vec::new(),
            latest: None,
            hopeful: None,
        }
    }

    /// Every run that meets the goal does so after some last pass through `start`, so ways back to it are of no interest.
    pub fn prove_from(&mut self, start: StepId) {
        let targets = self.field.steps_of(self.target).iter().copied();
        self.to_target = self.field.terrain.graph.distances_to_through(targets, |step| step != start);
        self.to_target[start.0] = Graph::UNREACHABLE - 1;
        self.proof_from = Some(start);
    }

    fn has_met(&self) -> bool {
        self.met.contains(&self.target)
    }

    fn wants(&self, goal: Goal) -> bool {
        self.field.open.contains(&goal) && !self.met.contains(&goal)
    }

    fn note_clash(&mut self, distance: u32, clash: impl FnOnce() -> Clash) {
        if self.sought.nearest.as_ref().is_none_or(|(nearest, _)| distance < *nearest) {
            self.sought.nearest = Some((distance, clash()));
        }
    }

    fn try_target(&mut self, solver: &mut Solver, condition: &Value, table: Option<(&Fired, usize)>) {
        let mark = solver.mark();
        match solver.assume(condition, Assumption::Goal) {
            Verdict::Possible => _ = self.met.insert(self.target),
            Verdict::Impossible => {
                let terrain = self.field.terrain;
                self.sought.sway = terrain.most_sway(&self.simplified);
                self.note_clash(0, || match table {
                    Some((fired, rule)) => Clash::at_rule(terrain, solver, fired, rule),
                    None => Clash::of(terrain, solver, condition, Assumption::Goal),
                });
            }
            Verdict::Unknown(obstacle) => {
                self.sought.obstacle = Some(obstacle);
                solver.rewind(mark);
            }
        }
    }

    fn offer(&mut self, solver: &mut Solver, offer: Offer) {
        // A probe at a branch would choose the way, which may be away from success.
        let steers = matches!(offer, Offer::Probe(probe, _) if !self.field.shows_late(Goal::Probe(probe)));
        if !self.has_met() || steers && self.field.shows_late(self.target) {
            return self.passed.push(offer);
        }
        self.take_up(solver, offer);
    }

    fn take_up(&mut self, solver: &mut Solver, offer: Offer) {
        match offer {
            Offer::Probe(probe, condition) => {
                if self.wants(Goal::Probe(probe)) && solver.assume_if_possible(&condition, Assumption::Goal) {
                    self.met.insert(Goal::Probe(probe));
                }
            }
            Offer::Table(fired) => {
                let workflow = self.field.terrain.workflow;
                let mut misses = 0;
                let (probes, anything) = (&self.field.probes.list, true.into());
                let given = match self.target {
                    Goal::Probe(probe)
                        if self.field.steps_of(Goal::Rule(fired.table, 0)).contains(&probes[probe].step) =>
                    {
                        &probes[probe].when
                    }
                    _ => &anything,
                };
                for goal in workflow[fired.table]
                    .sieve()
                    .compatible_with(given)
                    .map(|rule| (rule, Goal::Rule(fired.table, rule)))
                {
                    if !self.wants(goal.1) {
                        continue;
                    }
                    let fires = solver.assume_if_possible(&fired.fires(workflow, goal.0), Assumption::Goal);
                    self.met.extend(fires.then_some(goal.1));
                    misses += usize::from(!fires);
                    if misses == RULE_TRIES || fires && workflow[fired.table].policy != Policy::All {
                        break;
                    }
                }
            }
        }
    }

    fn is_too_often(&self, pass: u32, solver: &Solver) -> bool {
        let is_large = |condition: &Value| matches!(condition, Value::Term(term) if term.size > LARGE_TERM);
        pass > if self.has_met() { VISITS_TO_FINISH } else { self.visits }
            || pass > MANY_PASSES && solver.conditions().rev().take(8).any(is_large)
    }

    /// Takes in the new events. `false` if the run has gone round a loop too often.
    fn follow(&mut self, scene: &mut Scene) -> bool {
        let (events, workflow) = (scene.machine.events(), self.field.terrain.workflow);
        for event in &events[std::mem::replace(&mut self.events, events.len())..] {
            match (event, self.target) {
                (Event::Entered { pass, .. }, _) if self.is_too_often(*pass, scene.solver) => return false,
                (Event::Took { outcome, .. }, _) => _ = self.met.insert(Goal::Outcome(*outcome)),
                (Event::Fired(fired), Goal::Rule(table, rule)) if table == fired.table && !self.has_met() => {
                    self.try_target(scene.solver, &fired.fires(workflow, rule), Some((fired, rule)));
                    if workflow[table].policy == Policy::All {
                        self.offer(scene.solver, Offer::Table(fired.clone()));
                    }
                }
                (Event::Fired(fired), _) => self.offer(scene.solver, Offer::Table(fired.clone())),
                _ => {}
            }
        }
        true
    }

    fn watch(&mut self, scene: &mut Scene, step: StepId) {
        let (probes, slots) = (self.field.probes, scene.machine.slots());
        let value = |probe: usize| evaluate(&probes.list[probe].when, slots, &mut Concrete).map(|value| value.holds());
        if let Goal::Probe(target) = self.target
            && probes.list[target].step == step
            && !self.has_met()
        {
            match value(target) {
                Ok(condition) => self.try_target(scene.solver, &condition, None),
                Err(crate::expr::Stop::Abandoned) => {
                    self.sought.obstacle =
                        Some(Obstacle::Other("its condition goes through a list of unknown length".into()))
                }
                Err(_) => {}
            }
        }
        let workflow = self.field.terrain.workflow;
        let anything = true.into();
        let given = match (self.target, &workflow[step].action) {
            (Goal::Probe(target), _) if probes.list[target].step == step => &probes.list[target].when,
            (Goal::Rule(table, rule), Action::Table { table: own, .. }) if table == *own => {
                &workflow[table].rules[rule].when.expr
            }
            _ => &anything,
        };
        let wanted: Vec<usize> = probes
            .compatible_with(step, given)
            .filter(|probe| self.wants(Goal::Probe(*probe)))
            .take(PROBE_TRIES)
            .collect();
        for probe in wanted.into_iter().filter(|_| self.field.packing) {
            if let Ok(condition) = value(probe) {
                self.offer(scene.solver, Offer::Probe(probe, condition));
            }
        }
    }

    fn reaches_target(&self, step: StepId) -> bool {
        self.to_target[step.0] != Graph::UNREACHABLE
    }

    /// An error in the data, in the last step from which the goal could be reached, is what stopped this run.
    fn note_broken(&mut self, failure: Option<&RunFailure>) {
        let workflow = self.field.terrain.workflow;
        if let Some((failure, step)) = failure.zip(self.hopeful).filter(|_| !self.field.packing)
            && failure.accident
            && failure.node == workflow[step].node
            && let Some(clash) = Clash::of_failure(workflow, failure)
        {
            self.note_clash(self.to_target[step.0], || clash);
        }
    }

    fn give_up(&mut self) -> Flow {
        self.sought.obstacle = Some(Obstacle::Budget);
        Flow::Stop
    }

    /// A run that meets the goal may be no real one, or may never end.
    fn note_met(&mut self, solver: &Solver) -> Flow {
        if self.proof_from.is_some() {
            return self.give_up();
        }
        match solver.doubt() {
            Some(obstacle) => {
                self.sought.obstacle = Some(obstacle.clone());
                Flow::Back
            }
            None => {
                self.sought.obstacle.get_or_insert_with(|| {
                    Obstacle::Other("no run that gets there was found to come to an end".into())
                });
                Flow::On
            }
        }
    }

    fn witness(&self, scene: &mut Scene) -> Result<Witness, Obstacle> {
        let witness = Witness::of(self.field.terrain, scene.solver, scene.machine.events(), self.field.probes)?;
        if Goal::met_by(&witness.run).any(|goal| goal == self.target) { Ok(witness) } else { Err(Witness::strayed()) }
    }

    /// Lower is better.
    fn rank(&self, step: StepId, option: usize) -> impl Ord + use<> {
        let (terrain, workflow) = (self.field.terrain, self.field.terrain.workflow);
        let ahead = terrain.outcomes_ahead(step, option);
        let target = terrain.target(step, option);
        let distance = |distances: &[u32], at: Option<StepId>| {
            at.and_then(|at| distances.get(at.0).copied()).unwrap_or(Graph::UNREACHABLE)
        };
        let to_target = if self.has_met() { 0 } else { distance(&self.to_target, target) };
        let new = || ahead.iter().filter(|(_, outcome)| self.field.packing && self.wants(Goal::Outcome(*outcome)));
        let adds_nothing = new().next().is_none();
        let adds_no_more = new().all(|(take, _)| distance(&self.to_open, workflow[*take].next) == Graph::UNREACHABLE);
        let roles = || ahead.iter().map(|(_, outcome)| workflow[*outcome].role).filter(|role| *role != Role::Retry);
        let raises =
            target.is_some_and(|target| matches!(workflow[target].action, Action::Raise { accident: true, .. }));
        let mishap = (raises || roles().next().is_some()) && roles().all(|role| role != Role::Branch);
        let circles = target.is_some_and(|target| {
            self.visited.contains(&target) && self.field.component[target.0] == self.field.component[step.0]
        });
        let unusual = raises || roles().next().is_some() && !ahead.iter().any(|(_, outcome)| workflow[*outcome].usual);
        let to_open = if self.has_met() && adds_nothing { distance(&self.to_open, target) } else { 0 };
        let first = (
            to_target == Graph::UNREACHABLE,
            to_target != 0,
            self.field.shows_late(self.target)
                && (mishap || target.is_some() && distance(&self.field.to_success, target) == Graph::UNREACHABLE),
            adds_nothing,
            adds_no_more,
            mishap,
            circles,
            to_open == Graph::UNREACHABLE,
        );
        (
            first,
            self.memo.as_ref().map(|_| to_target),
            unusual,
            to_target,
            to_open,
            target.map_or(0, |target| self.field.to_end[target.0]),
        )
    }
}

impl Guide for Seeker<'_> {
    type Mark = ([usize; 4], Option<StepId>);

    fn mark(&self) -> Self::Mark {
        ([self.events, self.met.len(), self.visited.len(), self.passed.len()], self.latest)
    }

    fn rewind(&mut self, &([events, met, visited, passed], latest): &Self::Mark) {
        (self.events, self.latest) = (events, latest);
        self.met.truncate(met);
        self.visited.truncate(visited);
        self.passed.truncate(passed);
    }

    fn arrive(&mut self, scene: &mut Scene) -> Flow {
        let within_bound = self.follow(scene);
        let step = scene.machine.next_step();
        if step.is_some() && step == self.proof_from && self.latest.is_some() && !self.has_met() {
            return Flow::Back;
        }
        if let Some(step) = step {
            self.watch(scene, step);
            self.visited.insert(step);
            self.latest = Some(step);
            self.hopeful = Some(step).filter(|step| self.reaches_target(*step)).or(self.hopeful);
        }
        if self.has_met() {
            let flow = self.note_met(scene.solver);
            if flow != Flow::On {
                return flow;
            }
        } else if !scene.machine.positions().any(|step| self.reaches_target(step)) {
            self.note_broken(scene.machine.latest_failure());
            return Flow::Back;
        }
        if !within_bound {
            self.sought.cut = true;
            return Flow::Back;
        }
        let met = self.has_met();
        match step.map(|step| &self.field.terrain.workflow[step].action) {
            // From the middle of a run, nothing is known of its other tokens or of an error on its way.
            Some(Action::Reraise) if self.proof_from.is_some() => self.give_up(),
            Some(Action::Wait(_) | Action::Await(_) | Action::Join { .. } | Action::Fork(_))
                if self.proof_from.is_some() && self.field.parallel =>
            {
                self.give_up()
            }
            Some(Action::Branch(_)) if self.memo.as_mut().is_some_and(|memo| !memo.is_new(scene, met)) => Flow::Back,
            _ => Flow::On,
        }
    }

    fn finish(&mut self, scene: &mut Scene, ending: Ending) -> Flow {
        self.follow(scene);
        if !self.has_met() {
            self.note_broken(ending.failure());
            let terrain = self.field.terrain;
            let is_raised =
                |step: &StepId| matches!(terrain.workflow[*step].action, Action::Raise { .. } | Action::Reraise);
            if ending.failure().is_none() || !self.latest.as_ref().is_some_and(is_raised) {
                self.sought.sway = terrain.most_sway(&self.simplified);
            }
            // What ends here may be only a scope, of a run that goes on outside it.
            let latest = self.latest.filter(|_| self.proof_from.is_some());
            let leaves = |step: StepId| {
                let own = &terrain.workflow[step];
                let stays = |next: StepId| {
                    own.next == Some(next)
                        || own.on_error == Some(next)
                        || matches!(&own.action, Action::Branch(arms) if arms.iter().any(|arm| arm.next == next))
                };
                terrain.graph.successors(step).any(|next| !stays(next) && self.reaches_target(next))
            };
            return if latest.is_some_and(leaves) { self.give_up() } else { Flow::Back };
        }
        let flow = self.note_met(scene.solver);
        if flow != Flow::On {
            return flow;
        }
        let (plain, packed) = (scene.solver.mark(), !self.passed.is_empty());
        for offer in self.passed.clone() {
            self.take_up(scene.solver, offer);
        }
        let mut witness = self.witness(scene);
        if witness.is_err() && packed {
            scene.solver.rewind(plain);
            witness = self.witness(scene);
        }
        match witness {
            Ok(witness) => self.sought.witness = Some(witness),
            Err(obstacle) => (self.sought.obstacle, self.strays) = (Some(obstacle), self.strays + 1),
        }
        if self.sought.witness.is_some() || self.strays == MAX_STRAYS { Flow::Stop } else { Flow::Back }
    }

    fn effort(&self) -> usize {
        self.memo.as_ref().map_or(0, |memo| memo.looked_at / 16)
    }

    fn varies(&self, node: crate::workflow::NodeId) -> bool {
        let workflow = self.field.terrain.workflow;
        matches!(self.target, Goal::Outcome(goal) if workflow[goal].role == Role::Retry && workflow[goal].node == node)
    }

    fn order(&mut self, step: StepId, options: &mut Vec<usize>) {
        if self.to_open.is_empty() && self.field.packing {
            self.to_open = self.field.distances_to_open(self.target);
        }
        options.sort_by_cached_key(|option| self.rank(step, *option));
    }

    fn simplified(&mut self, step: StepId) {
        self.simplified.insert(step);
    }

    fn blocked(&mut self, solver: &mut Solver, step: StepId, conditions: &[Value], option: usize) {
        let terrain = self.field.terrain;
        // The first, quick search for a goal explains nothing.
        if let Some(next) = terrain
            .target(step, option)
            .filter(|next| self.reaches_target(*next) && !self.has_met() && !self.field.packing)
        {
            if self.sought.sway != terrain.most_sway(&self.simplified) {
                self.sought.sway =
                    self.sought.sway.or(terrain.sway(&blocking(solver, step, conditions, option), &self.simplified));
            }
            self.note_clash(self.to_target[next.0], || {
                Clash::between(terrain, blocking(solver, step, conditions, option))
            });
        }
    }
}
