//! Makes a row into a whole case: the solver adds the mocks and any field that the row leaves open.

use indexmap::IndexSet;

use super::model::Model;
use super::place::has_value;
use super::rows::Cell;
use crate::engine::{Ending, Event, Probes};
use crate::explore::{Assumption, Breadth, Explorer, Flow, Guide, Scene, Solver, Terrain, Witness};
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
        let terrain = self.terrain;
        let mocked: IndexSet<NodeId> = self.parameters.iter().filter_map(|parameter| parameter.place.node).collect();
        let mocks: Vec<MockSite> = mocked.into_iter().map(|node| MockSite::of(terrain, node)).collect();
        let (mut explorer, mut solver) = (Explorer::new(terrain), terrain.solver().unwrap_or_default());
        let complete = |row: &Vec<Cell>| {
            let mark = solver.mark();
            let witness = self.assume(&mut solver, row).and_then(|()| {
                let outcome = Err(Obstacle::Other("no run with these values was found to come to an end".into()));
                let mut guide = Finisher {
                    terrain,
                    mocks: &mocks,
                    visits: 0,
                    strays: 0,
                    events: 0,
                    visited: IndexSet::new(),
                    outcome,
                };
                for visits in VISITS {
                    if !guide.is_done() {
                        guide.visits = visits;
                        guide.rewind(&(0, 0));
                        explorer.search(&mut solver, &mut guide, Breadth::Narrow, MAX_STEPS);
                    }
                }
                guide.outcome
            });
            solver.rewind(mark);
            witness
        };
        rows.iter().map(complete).collect()
    }

    fn assume(&self, solver: &mut Solver, row: &[Cell]) -> Result<(), Obstacle> {
        for (parameter, cell) in self.parameters.iter().zip(row) {
            match solver.assume(&has_value(&parameter.term, &cell.value), Assumption::Goal) {
                Verdict::Possible => {}
                Verdict::Impossible => {
                    return Err(Obstacle::Other("its values break a constraint of the workflow".into()));
                }
                Verdict::Unknown(obstacle) => return Err(obstacle),
            }
        }
        Ok(())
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
    mocks: &'a [MockSite],
    visits: u32,
    strays: usize,
    events: usize,
    visited: IndexSet<StepId>,
    outcome: Result<Witness, Obstacle>,
}

impl Finisher<'_> {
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
        if circles { Flow::Back } else { Flow::On }
    }

    fn finish(&mut self, scene: &mut Scene, _: Ending) -> Flow {
        self.outcome = Witness::of(self.terrain, scene.solver, scene.machine.events(), &Probes::default());
        self.strays += usize::from(self.outcome.is_err());
        if self.is_done() { Flow::Stop } else { Flow::Back }
    }

    fn order(&mut self, step: StepId, options: &mut Vec<usize>) {
        let uncalled = || self.mocks.iter().filter(|mock| !mock.calls.iter().any(|call| self.visited.contains(call)));
        options.sort_by_cached_key(|&option| {
            let target = self.terrain.target(step, option);
            let ahead = self.terrain.outcomes_ahead(step, option);
            let outcomes = || ahead.iter().map(|(_, outcome)| &self.terrain.workflow[*outcome]);
            let mishap = !ahead.is_empty() && outcomes().all(|outcome| outcome.role != Role::Branch);
            let missed =
                uncalled().filter(|mock| target.is_none_or(|target| mock.distances[target.0] == Graph::UNREACHABLE));
            let unusual = !ahead.is_empty() && !outcomes().any(|outcome| outcome.usual);
            (mishap, missed.count(), unusual)
        });
    }
}
