//! Makes a row into a whole case: the solver adds the mocks and any field that the row leaves open.

use indexmap::{IndexMap, IndexSet};

use super::model::Model;
use super::parameter::Parameter;
use super::place::has_value;
use super::rows::Cell;
use crate::engine::{Ending, Event, Probes};
use crate::explore::{Assumption, Breadth, Explorer, Flow, Guide, Scene, Solver, Terrain, Witness};
use crate::expr::Value;
use crate::solve::{Obstacle, Verdict};
use crate::workflow::{Action, Graph, NodeId, Role, StepId};

/// How often a run may pass one node: first sparingly, then as a counted loop may need.
const VISITS: [u32; 2] = [2, 500];
const MAX_STEPS: usize = 50_000;
/// How many runs may come to an end and yet give no witness.
const MAX_STRAYS: usize = 8;

impl Model<'_> {
    /// For each row, a run in which all that the row leaves open goes as usual.
    pub fn complete(&self, rows: &[Vec<Cell>]) -> Vec<Result<Witness, Obstacle>> {
        let mut completer = Completer::new(self);
        let complete = |row: &Vec<Cell>| {
            let cells = self.parameters.iter().zip(row);
            completer.run(
                cells.map(|(parameter, cell)| (parameter, has_value(&parameter.term, &cell.value))),
                Mocks::IfPossible,
            )
        };
        rows.iter().map(complete).collect()
    }
}

/// Whether a run has to call the mocks that the parameters speak of.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mocks {
    IfPossible,
    Required,
}

pub(super) struct Completer<'w> {
    explorer: Explorer<'w, 'w>,
    solver: Solver,
    sites: IndexMap<NodeId, MockSite>,
    /// The steps of all its searches.
    pub steps: usize,
}

impl<'w> Completer<'w> {
    pub fn new(model: &Model<'w>) -> Self {
        let terrain = model.terrain;
        let mocked = model.parameters.iter().filter_map(|parameter| parameter.place.node);
        let sites = mocked.map(|node| (node, MockSite::of(terrain, node))).collect();
        Self { explorer: Explorer::new(terrain), solver: terrain.solver().unwrap_or_default(), sites, steps: 0 }
    }

    /// A run in which each of these parameters meets its condition.
    pub fn run<'p>(
        &mut self,
        wanted: impl Iterator<Item = (&'p Parameter, Value)>,
        mocks: Mocks,
    ) -> Result<Witness, Obstacle> {
        let (parameters, conditions): (Vec<_>, Vec<_>) = wanted.unzip();
        let mark = self.solver.mark();
        let witness = match self.solver.assume(&Value::all(conditions), Assumption::Goal) {
            Verdict::Possible => {
                self.search(&parameters.iter().filter_map(|parameter| parameter.place.node).collect(), mocks)
            }
            Verdict::Impossible => Err(Obstacle::Other("its values break a constraint of the workflow".into())),
            Verdict::Unknown(obstacle) => Err(obstacle),
        };
        self.solver.rewind(mark);
        witness
    }

    fn search(&mut self, nodes: &IndexSet<NodeId>, mocks: Mocks) -> Result<Witness, Obstacle> {
        let (cause, budget) = match mocks {
            Mocks::Required if !nodes.is_empty() => {
                ("no run with these values was found to call the mock", MAX_STEPS / 10)
            }
            _ => ("no run with these values was found to come to an end", MAX_STEPS),
        };
        let mut guide = Finisher {
            terrain: self.explorer.terrain,
            sites: nodes.iter().map(|node| &self.sites[node]).collect(),
            mocks,
            visits: 0,
            strays: 0,
            events: 0,
            visited: IndexSet::new(),
            outcome: Err(Obstacle::Other(cause.into())),
        };
        for visits in VISITS {
            if !guide.is_done() {
                guide.visits = visits;
                guide.rewind(&(0, 0));
                self.steps += self.explorer.search(&mut self.solver, &mut guide, Breadth::Narrow, budget).steps;
            }
        }
        guide.outcome
    }
}

/// Where a node's mock is called, and how far each step is from there.
struct MockSite {
    calls: Vec<StepId>,
    distances: Vec<u32>,
}

impl MockSite {
    fn of(terrain: &Terrain, node: NodeId) -> Self {
        let is_call = |step: &StepId| matches!(terrain.workflow[*step].action, Action::Call { node: called, .. } if called == node);
        let calls: Vec<StepId> = (0..terrain.workflow.steps.len()).map(StepId).filter(is_call).collect();
        Self { distances: terrain.graph.distances_to(calls.iter().copied()), calls }
    }
}

/// Steers to an end, by way of as many as it can of the mocks that the row speaks of.
struct Finisher<'a> {
    terrain: &'a Terrain<'a>,
    sites: Vec<&'a MockSite>,
    mocks: Mocks,
    visits: u32,
    strays: usize,
    events: usize,
    visited: IndexSet<StepId>,
    outcome: Result<Witness, Obstacle>,
}

impl Finisher<'_> {
    fn uncalled(&self) -> impl Iterator<Item = &MockSite> {
        self.sites.iter().copied().filter(|site| !site.calls.iter().any(|call| self.visited.contains(call)))
    }

    fn is_done(&self) -> bool {
        self.outcome.is_ok() || self.strays == MAX_STRAYS
    }
}

impl Guide for Finisher<'_> {
    type Mark = (usize, usize);

    fn mark(&self) -> Self::Mark {
        (self.events, self.visited.len())
    }

    fn rewind(&mut self, &(events, visited): &Self::Mark) {
        self.events = events;
        self.visited.truncate(visited);
    }

    fn arrive(&mut self, scene: &mut Scene) -> Flow {
        let events = scene.machine.events();
        let new = &events[std::mem::replace(&mut self.events, events.len())..];
        self.visited.extend(scene.machine.next_step());
        let circles = new.iter().any(|event| matches!(event, Event::Entered { pass, .. } if *pass > self.visits));
        let is_past =
            |site: &MockSite| scene.machine.positions().all(|step| site.distances[step.0] == Graph::UNREACHABLE);
        if circles || self.mocks == Mocks::Required && self.uncalled().any(is_past) { Flow::Back } else { Flow::On }
    }

    fn finish(&mut self, scene: &mut Scene, _: Ending) -> Flow {
        if self.mocks == Mocks::Required && self.uncalled().next().is_some() {
            return Flow::Back;
        }
        self.outcome = Witness::of(self.terrain, scene.solver, scene.machine.events(), &Probes::default());
        self.strays += usize::from(self.outcome.is_err());
        if self.is_done() { Flow::Stop } else { Flow::Back }
    }

    fn order(&mut self, step: StepId, options: &mut Vec<usize>) {
        options.sort_by_cached_key(|&option| {
            let target = self.terrain.target(step, option);
            let ahead = self.terrain.outcomes_ahead(step, option);
            let outcomes = || ahead.iter().map(|(_, outcome)| &self.terrain.workflow[*outcome]);
            let mishap = !ahead.is_empty() && outcomes().all(|outcome| outcome.role != Role::Branch);
            let missed = self
                .uncalled()
                .filter(|mock| target.is_none_or(|target| mock.distances[target.0] == Graph::UNREACHABLE));
            let unusual = !ahead.is_empty() && !outcomes().any(|outcome| outcome.usual);
            (mishap, missed.count(), unusual)
        });
    }
}
