//! Listing every path, as a tree of the outcomes that runs have in common.

use super::clash::blocking;
use super::sway::Sway;
use super::{Breadth, Clash, Explorer, Flow, Guide, PathId, Route, Scene, Solver, Terrain, Witness, most_paths};
use crate::case::Setting;
use crate::engine::{Ending, Event, Probes};
use crate::expr::Value;
use crate::solve::Obstacle;
use crate::workflow::{Action, NodeId, OutcomeId, Role, StepId};

/// The search may take this many steps, and as many again for each path that it has found.
const BASE_STEPS: usize = 500_000;
const STEPS_PER_PATH: usize = 200;

/// Whether any run takes a path.
#[derive(Clone, Debug)]
pub enum Reach {
    /// The run of this setting does. It has been replayed.
    Witness(Setting),
    /// No run gets past its last outcome, because these conditions cannot all hold.
    Infeasible(Clash),
    Unknown(Obstacle),
}

#[derive(Clone, Debug)]
pub struct Path {
    pub id: PathId,
    /// Of an infeasible path, only as far as the clash.
    pub route: Route,
    pub nodes: Vec<NodeId>,
    pub reach: Reach,
}

#[derive(Clone, Copy, Debug)]
pub struct PathLimits {
    /// How often a path may visit one node.
    pub visits: u32,
    /// The search stops once it has found more paths than this, not counting infeasible ones.
    pub count: usize,
    /// How many of them are listed; the rest are only counted.
    pub listed: usize,
    /// List this path alone, and stop there.
    pub only: Option<PathId>,
}

impl Default for PathLimits {
    fn default() -> Self {
        Self { visits: 2, count: 100_000, listed: 100_000, only: None }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Listing {
    pub paths: Vec<Path>,
    /// How many paths were found, listed or not, other than infeasible ones.
    pub found: usize,
    /// Whether that is all of them.
    pub exhausted: bool,
    listed: usize,
}

impl Listing {
    /// Whether every path is listed.
    pub fn is_complete(&self) -> bool {
        self.exhausted && self.found <= self.listed
    }
}

/// All the paths if there are at most `limits.count`, and else only the first `limits.listed`.
pub fn all_paths_or_a_page(terrain: &Terrain, limits: PathLimits) -> Listing {
    let surely_few = most_paths(terrain).is_some_and(|most| most <= limits.count as f64);
    let page = (!surely_few).then(|| paths(terrain, limits)).filter(|page| !page.exhausted || page.is_complete());
    page.unwrap_or_else(|| paths(terrain, PathLimits { listed: usize::MAX, ..limits }))
}

/// Usual data gives the plainest witnesses. Where it leaves any way shut, odd data may open that, so all data is searched.
pub fn paths(terrain: &Terrain, limits: PathLimits) -> Listing {
    match list(terrain, limits, true) {
        (_, true) => list(terrain, limits, false).0,
        (listing, false) => listing,
    }
}

/// Also says whether leaning on usual data may have hidden a path.
fn list(terrain: &Terrain, limits: PathLimits, leans: bool) -> (Listing, bool) {
    let mut solver = match terrain.solver() {
        Ok(solver) => solver,
        Err(clash) => {
            let path = Path {
                id: Route::default().id(terrain.workflow),
                route: Route::default(),
                nodes: Vec::new(),
                reach: Reach::Infeasible(clash),
            };
            return (Listing { paths: vec![path], found: 0, exhausted: true, listed: 0 }, false);
        }
    };
    let mut lister = Lister {
        terrain,
        limits,
        tree: vec![Twig::default()],
        entered: Vec::new(),
        simplified: Default::default(),
        steps: 0,
        found: 0,
        at: Place::default(),
    };
    let mut explorer = Explorer::new(terrain);
    explorer.leans = leans;
    let summary = explorer.search(&mut solver, &mut lister, Breadth::Narrow, usize::MAX);
    let has_proofs =
        lister.tree.iter().any(|twig| !twig.reached && matches!(twig.barrier, Some((_, Reach::Infeasible(_)))));
    if let Some(opened) = (has_proofs && limits.listed > 0).then(|| terrain.opened()).flatten() {
        doubt_barriers(&opened, &mut lister.tree);
    }
    let mut listing =
        Listing { paths: Vec::new(), found: lister.found, exhausted: summary.exhausted, listed: limits.listed };
    let is_shut = |twig: &Twig| {
        !twig.reached && twig.barrier.is_some() || twig.ends.iter().any(|(broken_at, _)| broken_at.is_some())
    };
    let doubtful = summary.leaned && (summary.exhausted || limits.listed > 0) && lister.tree.iter().any(is_shut);
    lister.collect(summary.exhausted, &mut listing.paths);
    (listing, doubtful)
}

/// Withdraws each proof that holds only for data that keeps to the workflow's guesses.
fn doubt_barriers(opened: &Terrain, tree: &mut [Twig]) {
    let mut leads_to_one = vec![false; tree.len()];
    for (at, twig) in tree.iter().enumerate().rev() {
        leads_to_one[at] |= !twig.reached && twig.barrier.is_some();
        twig.parent.into_iter().for_each(|(parent, _)| leads_to_one[parent] |= leads_to_one[at]);
    }
    let Ok(mut solver) = opened.solver() else { return };
    let mut doubter = Doubter { terrain: opened, tree, leads_to_one, at: (0, 0) };
    if !Explorer::new(opened).search(&mut solver, &mut doubter, Breadth::Narrow, BASE_STEPS).exhausted {
        tree.iter_mut().for_each(Twig::doubt);
    }
}

/// Follows the tree to each of its barriers, and sees whether a run gets past.
struct Doubter<'t, 'w> {
    terrain: &'t Terrain<'w>,
    tree: &'t mut [Twig],
    leads_to_one: Vec<bool>,
    /// The twig, and how many events have led there.
    at: (usize, usize),
}

impl Guide for Doubter<'_, '_> {
    type Mark = (usize, usize);

    fn mark(&self) -> Self::Mark {
        self.at
    }

    fn rewind(&mut self, mark: &Self::Mark) {
        self.at = *mark;
    }

    fn arrive(&mut self, scene: &mut Scene) -> Flow {
        let events = scene.machine.events();
        let new = &events[std::mem::replace(&mut self.at.1, events.len())..];
        for outcome in new.iter().filter_map(|event| event.path_outcome(self.terrain.workflow)) {
            match self.tree[self.at.0].children.iter().find(|(own, _)| *own == outcome) {
                Some(&(_, child)) if self.leads_to_one[child] => self.at.0 = child,
                _ => return Flow::Back,
            }
            if !self.tree[self.at.0].reached {
                self.tree[self.at.0].doubt();
                self.leads_to_one[self.at.0] = false;
                return Flow::Back;
            }
        }
        Flow::On
    }

    fn finish(&mut self, scene: &mut Scene, _: Ending) -> Flow {
        self.arrive(scene);
        Flow::Back
    }
}

impl Twig {
    fn doubt(&mut self) {
        if let Some((_, reach)) = &mut self.barrier
            && let Reach::Infeasible(clash) = reach
        {
            *reach = Reach::Unknown(Obstacle::Other(
                format!("{clash}, unless a step gives data that it is not known to").into(),
            ));
        }
    }
}

/// The runs whose paths start with the same outcomes.
#[derive(Default)]
struct Twig {
    parent: Option<(usize, OutcomeId)>,
    children: Vec<(OutcomeId, usize)>,
    reached: bool,
    /// The paths that end here; they differ in where they break. Only those to be listed have a body.
    ends: Vec<(Option<NodeId>, Option<Box<Path>>)>,
    /// Why runs did not get here, for as long as none has.
    barrier: Option<(Vec<NodeId>, Reach)>,
}

#[derive(Clone, Copy, Default)]
struct Place {
    twig: usize,
    events: usize,
    entered: usize,
    /// The latest error was raised as an accident, so a run that it ends is no path.
    accident: bool,
    shortened: bool,
    later_item: bool,
}

struct Lister<'t, 'w> {
    terrain: &'t Terrain<'w>,
    limits: PathLimits,
    tree: Vec<Twig>,
    entered: Vec<NodeId>,
    simplified: rustc_hash::FxHashSet<StepId>,
    steps: usize,
    found: usize,
    at: Place,
}

impl Lister<'_, '_> {
    fn child(&mut self, outcome: OutcomeId) -> usize {
        let (parent, fresh) = (self.at.twig, self.tree.len());
        if let Some((_, child)) = self.tree[parent].children.iter().find(|(own, _)| *own == outcome) {
            return *child;
        }
        self.tree[parent].children.push((outcome, fresh));
        self.tree.push(Twig { parent: Some((parent, outcome)), ..Twig::default() });
        fresh
    }

    /// Moves down the tree by the new events. `false` if the run is no longer on any path.
    fn follow(&mut self, events: &[Event]) -> bool {
        let workflow = self.terrain.workflow;
        for event in &events[std::mem::replace(&mut self.at.events, events.len())..] {
            if let Event::Entered { node, pass, .. } = event {
                if *pass > self.limits.visits {
                    return false;
                }
                self.entered.extend((!workflow[*node].borrowed).then_some(*node));
                (self.at.entered, self.at.accident) = (self.entered.len(), false);
            }
            if let Some(outcome) = event.path_outcome(workflow) {
                self.at.twig = self.child(outcome);
                self.tree[self.at.twig].reached = true;
                self.at.accident |= workflow[outcome].role == Role::Fault;
            }
        }
        true
    }

    fn route(&self, twig: usize, broken_at: Option<NodeId>) -> Route {
        let steps = std::iter::successors(self.tree[twig].parent, |(parent, _)| self.tree[*parent].parent);
        let mut outcomes: Vec<OutcomeId> = steps.map(|(_, outcome)| outcome).collect();
        outcomes.reverse();
        Route { outcomes, broken_at }
    }

    fn witnessed(&self, scene: &mut Scene, route: Route) -> Box<Path> {
        let witness = Witness::of(self.terrain, scene.solver, scene.machine.events(), &Probes::default());
        let reach = match witness {
            Ok(witness) if Route::of(&witness.run) == route => Reach::Witness(witness.setting),
            Ok(_) => Reach::Unknown(Witness::strayed()),
            Err(obstacle) => Reach::Unknown(obstacle),
        };
        Path { id: route.id(self.terrain.workflow), route, nodes: self.entered.clone(), reach }.into()
    }

    /// Empties the tree, in the order in which it was searched.
    fn collect(&mut self, exhausted: bool, paths: &mut Vec<Path>) {
        // Where the search stopped short, another run may yet get past a barrier.
        let spine = std::iter::successors(Some(self.at.twig), |twig| self.tree[*twig].parent.map(|(parent, _)| parent));
        let unfinished: rustc_hash::FxHashSet<usize> = spine.filter(|_| !exhausted).collect();
        let mut pending = vec![0];
        while let Some(at) = pending.pop() {
            let twig = &mut self.tree[at];
            paths.extend(twig.ends.drain(..).filter_map(|(_, path)| Some(*path?)));
            pending.extend(twig.children.iter().rev().map(|(_, child)| *child));
            let settled = !twig.reached && twig.parent.is_some_and(|(parent, _)| !unfinished.contains(&parent));
            if let Some((nodes, reach)) = twig.barrier.take().filter(|_| settled) {
                let route = self.route(at, None);
                paths.push(Path { id: route.id(self.terrain.workflow), route, nodes, reach });
            }
        }
        paths.retain(|path| self.limits.only.is_none_or(|id| id == path.id));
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

    fn arrive(&mut self, scene: &mut Scene) -> Flow {
        self.steps += 1;
        if self.steps + scene.solver.effort()
            > BASE_STEPS + self.terrain.workflow.steps.len() + STEPS_PER_PATH * self.found
        {
            return Flow::Stop;
        }
        if !self.follow(scene.machine.events()) {
            return Flow::Back;
        }
        let next = scene.machine.next_step().map(|step| &self.terrain.workflow[step].action);
        self.at.accident |= matches!(next, Some(Action::Raise { accident: true, .. }));
        (self.at.shortened, self.at.later_item) = (scene.shortened, scene.machine.in_later_item());
        Flow::On
    }

    fn finish(&mut self, scene: &mut Scene, ending: Ending) -> Flow {
        if !self.follow(scene.machine.events()) || self.at.accident && ending.failure().is_some() {
            return Flow::Back;
        }
        let broken_at = ending.failure().filter(|failure| failure.accident).and_then(|failure| failure.node);
        let known = self.tree[self.at.twig].ends.iter().position(|(own, _)| *own == broken_at);
        let wanted = match (known, self.limits.only) {
            (Some(at), _) => {
                self.tree[self.at.twig].ends[at].1.as_ref().is_some_and(|path| matches!(path.reach, Reach::Unknown(_)))
            }
            (None, Some(id)) => self.route(self.at.twig, broken_at).id(self.terrain.workflow) == id,
            (None, None) => self.found < self.limits.listed,
        };
        let path = wanted.then(|| self.witnessed(scene, self.route(self.at.twig, broken_at)));
        let done =
            self.limits.only.is_some() && path.as_ref().is_some_and(|path| matches!(path.reach, Reach::Witness(_)));
        let ends = &mut self.tree[self.at.twig].ends;
        match known {
            Some(at) if wanted => ends[at].1 = path,
            Some(_) => {}
            None => {
                ends.push((broken_at, path));
                self.found += 1;
            }
        }
        if done || self.found > self.limits.count { Flow::Stop } else { Flow::Back }
    }

    fn order(&mut self, step: StepId, options: &mut Vec<usize>) {
        let terrain = self.terrain;
        options.sort_by_key(|option| {
            !terrain.outcomes_ahead(step, *option).iter().any(|(_, outcome)| terrain.workflow[*outcome].usual)
        });
    }

    fn simplified(&mut self, step: StepId) {
        self.simplified.insert(step);
    }

    fn blocked(&mut self, solver: &mut Solver, step: StepId, conditions: &[Value], option: usize) {
        let (terrain, workflow) = (self.terrain, self.terrain.workflow);
        // A format's test of its own bookkeeping is no choice that a path could have made.
        let is_written =
            matches!(&workflow[step].action, Action::Branch(arms) if arms.iter().any(|arm| arm.when.text.is_some()));
        if self.found > self.limits.listed || !is_written && !conditions.iter().any(Value::is_term) {
            return;
        }
        for &(_, outcome) in terrain.outcomes_ahead(step, option) {
            let node = workflow[outcome].node;

            if workflow[outcome].role != Role::Branch
                || workflow[node].borrowed
                || Some(node) != workflow[step].node
                || self.at.later_item
            {
                continue;
            }
            let child = self.child(outcome);
            let may_be_unsure = self.at.shortened || terrain.reads_the_clock() || !self.simplified.is_empty();
            let twig = &mut self.tree[child];
            if !twig.reached
                && !matches!(twig.barrier, Some((_, Reach::Unknown(_))))
                && (twig.barrier.is_none() || may_be_unsure)
            {
                let labels = blocking(solver, step, conditions, option);
                let unknown = |why: &str| Reach::Unknown(Obstacle::Other(why.into()));
                let reach = match terrain.sway(&labels, &self.simplified) {
                    Sway { lists: true, .. } if self.at.shortened => unknown(
                        "no run takes it with one item in each list; `generate --cover branches` tries other lengths",
                    ),
                    Sway { types: true, .. } => unknown(
                        "no run takes it with data of the usual types; `generate --cover branches` tries others",
                    ),
                    Sway { clock: true, .. } => {
                        unknown("no run takes it with the clock at its default; a case can set `clock`")
                    }
                    _ => Reach::Infeasible(Clash::between(terrain, labels)),
                };
                twig.barrier = Some((self.entered.clone(), reach));
            }
        }
    }
}
