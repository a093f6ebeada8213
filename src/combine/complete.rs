//! Makes a row into a whole case: the solver adds the mocks and any field that the row leaves open.

use indexmap::IndexSet;

use super::model::Model;
use super::parameter::schema_of;
use super::rows::Cell;
use crate::engine::{Ending, Event, Probes};
use crate::explore::{Assumption, Breadth, Explorer, Flow, Guide, Scene, Solver, Terrain, Witness};
use crate::expr::{Kinds, Op, Value, apply};
use crate::solve::{Obstacle, Verdict};
use crate::workflow::{Action, Graph, NodeId, Role, StepId};

/// How often a run may pass one node: first sparingly, then as a counted loop may need.
const VISITS: [u32; 2] = [2, 500];
const MAX_STEPS: usize = 50_000;

impl Model<'_> {
    /// For each row, a run in which all that the row leaves open goes as usual.
    pub fn complete(&self, rows: &[Vec<Cell>]) -> Vec<Result<Witness, Obstacle>> {
        let terrain = self.terrain;
        let mocked: IndexSet<NodeId> = self.parameters.iter().filter_map(|parameter| parameter.place.node).collect();
        let to_mocks: Vec<Vec<u32>> = mocked.into_iter().map(|node| distances_to_call(terrain, node)).collect();
        let (mut explorer, mut solver) = (Explorer::new(terrain), terrain.solver().unwrap_or_default());
        let complete = |row: &Vec<Cell>| {
            let mark = solver.mark();
            let witness = self.assume(&mut solver, row).and_then(|()| {
                let mut outcome = Err(Obstacle::Budget);
                for visits in VISITS {
                    let no_end = Err(Obstacle::Other("no run with these values was found to come to an end".into()));
                    let mut guide = Finisher {
                        terrain,
                        to_mocks: &to_mocks,
                        visits,
                        events: 0,
                        visited: IndexSet::new(),
                        outcome: no_end,
                    };
                    explorer.search(&mut solver, &mut guide, Breadth::Narrow, MAX_STEPS);
                    outcome = guide.outcome;
                    if outcome.is_ok() {
                        break;
                    }
                }
                outcome
            });
            solver.rewind(mark);
            witness
        };
        rows.iter().map(complete).collect()
    }

    fn assume(&self, solver: &mut Solver, row: &[Cell]) -> Result<(), Obstacle> {
        for (parameter, cell) in self.parameters.iter().zip(row) {
            match solver.assume(&spelled_out(&parameter.term, &cell.value), Assumption::Goal) {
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

/// That a place has a value, said part by part, which the solver follows exactly.
fn spelled_out(place: &Value, value: &Value) -> Value {
    match value {
        Value::Object(fields) => {
            let declared = schema_of(place);
            let keys: IndexSet<_> =
                fields.keys().chain(declared.iter().flat_map(|schema| schema.fields.keys())).collect();
            let parts = keys.into_iter().map(|key| spelled_out(&place.field(key), &value.field(key)));
            Value::all([place.is(Kinds::OBJECT)].into_iter().chain(parts))
        }
        Value::List(items) => {
            let length = apply(&Op::Length, std::slice::from_ref(place)).same(&items.len().into());
            let parts = items
                .iter()
                .enumerate()
                .map(|(at, item)| spelled_out(&apply(&Op::Index, &[place.clone(), at.into()]), item));
            Value::all([place.is(Kinds::LIST), length].into_iter().chain(parts))
        }
        _ => place.same(value),
    }
}

fn distances_to_call(terrain: &Terrain, node: NodeId) -> Vec<u32> {
    let steps = (0..terrain.workflow.steps.len()).map(StepId);
    let is_call =
        |step: &StepId| matches!(terrain.workflow[*step].action, Action::Call { node: called, .. } if called == node);
    terrain.graph.distances_to(steps.filter(is_call))
}

/// Steers to an end, by way of as many as it can of the mocks that the row speaks of.
struct Finisher<'a> {
    terrain: &'a Terrain<'a>,
    to_mocks: &'a [Vec<u32>],
    visits: u32,
    events: usize,
    visited: IndexSet<StepId>,
    outcome: Result<Witness, Obstacle>,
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
        if self.outcome.is_ok() { Flow::Stop } else { Flow::Back }
    }

    fn order(&mut self, step: StepId, options: &mut Vec<usize>) {
        options.sort_by_cached_key(|&option| {
            let target = self.terrain.target(step, option);
            let ahead = self.terrain.outcomes_ahead(step, option);
            let outcomes = || ahead.iter().map(|(_, outcome)| &self.terrain.workflow[*outcome]);
            let circles = target.is_some_and(|target| self.visited.contains(&target));
            let mishap = !ahead.is_empty() && outcomes().all(|outcome| outcome.role != Role::Branch);
            let missed = self
                .to_mocks
                .iter()
                .filter(|distances| target.is_none_or(|target| distances[target.0] == Graph::UNREACHABLE));
            let unusual = !ahead.is_empty() && !outcomes().any(|outcome| outcome.usual);
            (circles, mishap, missed.count(), unusual)
        });
    }
}
