//! Searching for a run that tells a mutant from the original.
//!
//! For each run of the original that passes the changed step, the mutant is searched under the same
//! conditions and with the same replies, and the solver is asked to make the two differ.

use crate::engine::{Ending, Event, Probes, Run};
use crate::explore::{Assumption, Breadth, Explorer, Flow, Guide, Scene, Summary, Terrain, Witness};
use crate::expr::{Failure, Value};
use crate::solve::{Obstacle, Verdict};
use crate::workflow::{Graph, StepId};

const VISITS: u32 = 3;
const STEPS: usize = 15_000;

pub(super) enum Apart {
    Told(Box<Witness>),
    Equivalent,
    Unknown(Obstacle),
}

/// `kills` says whether a case that pins a witness's run fails on the mutant.
pub(super) fn tell_apart<'a>(
    original: &'a Terrain<'a>,
    mutant: &'a Terrain<'a>,
    step: StepId,
    kills: &'a dyn Fn(&Witness) -> bool,
) -> Apart {
    let Ok(mut solver) = original.solver() else { return Apart::Equivalent };
    let mut guide = Original {
        terrain: original,
        mutant: Explorer::new(mutant),
        step,
        to_step: original.graph.distances_to([step]),
        kills,
        passed: false,
        outcome: Outcome::default(),
    };
    let summary = Explorer::new(original).search(
        &mut solver,
        &mut guide,
        Breadth::Wide,
        STEPS + 10 * original.workflow.steps.len(),
    );
    guide.outcome.note(summary);
    match guide.outcome {
        Outcome { witness: Some(witness), .. } => Apart::Told(witness.into()),
        Outcome { obstacle: Some(obstacle), .. } => Apart::Unknown(obstacle),
        _ if original.reads_the_clock() => {
            Apart::Unknown(Obstacle::Other("they do the same with the clock at its default".into()))
        }
        _ => Apart::Equivalent,
    }
}

#[derive(Default)]
struct Outcome {
    witness: Option<Witness>,
    /// Why finding no witness proves nothing.
    obstacle: Option<Obstacle>,
    steps: usize,
}

impl Outcome {
    fn note(&mut self, summary: Summary) {
        self.steps += summary.steps;
        if !summary.exhausted || summary.bounded {
            self.obstacle.get_or_insert(Obstacle::Budget);
        }
    }

    fn is_looping(&mut self, scene: &Scene) -> bool {
        let looping = matches!(scene.machine.events().last(), Some(Event::Entered { pass, .. }) if *pass > VISITS);
        if looping {
            self.obstacle.get_or_insert_with(|| {
                Obstacle::Other(format!("they do the same for {VISITS} passes of each loop").into())
            });
        }
        looping
    }
}

struct Original<'a> {
    terrain: &'a Terrain<'a>,
    mutant: Explorer<'a, 'a>,
    step: StepId,
    to_step: Vec<u32>,
    kills: &'a dyn Fn(&Witness) -> bool,
    /// The run in progress has passed the changed step.
    passed: bool,
    outcome: Outcome,
}

impl Guide for Original<'_> {
    type Mark = bool;

    fn mark(&self) -> bool {
        self.passed
    }

    fn rewind(&mut self, passed: &bool) {
        self.passed = *passed;
    }

    fn effort(&self) -> usize {
        self.outcome.steps
    }

    fn arrive(&mut self, scene: &mut Scene) -> Flow {
        self.passed |= scene.machine.next_step() == Some(self.step);
        let is_off_course =
            !self.passed && scene.machine.positions().all(|at| self.to_step[at.0] == Graph::UNREACHABLE);
        if is_off_course || self.outcome.is_looping(scene) { Flow::Back } else { Flow::On }
    }

    fn order(&mut self, step: StepId, options: &mut Vec<usize>) {
        let distance =
            |option: &usize| self.terrain.target(step, *option).map_or(Graph::UNREACHABLE, |next| self.to_step[next.0]);
        if !self.passed {
            options.sort_by_key(distance);
        }
    }

    fn finish(&mut self, scene: &mut Scene, ending: Ending) -> Flow {
        if !self.passed {
            return Flow::Back;
        }
        let (run, events) = (scene.machine.run(ending), scene.machine.events());
        let mut guide =
            Changed { terrain: self.terrain, events, run: &run, kills: self.kills, outcome: &mut self.outcome };
        let summary = self.mutant.search(scene.solver, &mut guide, Breadth::Wide, STEPS);
        self.outcome.note(summary);
        if self.outcome.witness.is_some() { Flow::Stop } else { Flow::Back }
    }
}

/// Follows the mutant beside one run of the original.
struct Changed<'a> {
    terrain: &'a Terrain<'a>,
    events: &'a [Event],
    run: &'a Run,
    kills: &'a dyn Fn(&Witness) -> bool,
    outcome: &'a mut Outcome,
}

impl Changed<'_> {
    fn try_difference(&mut self, scene: &mut Scene, difference: &Value) -> Flow {
        if scene.solver.assume(difference, Assumption::Goal) == Verdict::Impossible {
            return Flow::Back;
        }
        match Witness::of(self.terrain, scene.solver, self.events, &Probes::default()) {
            Ok(witness) if (self.kills)(&witness) => self.outcome.witness = Some(witness),
            other => self.outcome.obstacle = Some(other.err().unwrap_or_else(Witness::strayed)),
        }
        if self.outcome.witness.is_some() { Flow::Stop } else { Flow::Back }
    }

    /// When the two runs differ in something that a case can expect.
    fn difference(&self, other: &Run) -> Value {
        let workflow = self.terrain.workflow;
        let course = |run: &Run| {
            let visits: Vec<_> = run.visits.iter().map(|visit| (visit.node, visit.status)).collect();
            (
                visits,
                run.calls.iter().map(|call| call.node).collect::<Vec<_>>(),
                run.status(),
                run.failure().map(|failure| failure.node),
            )
        };
        let data = |run: &Run| {
            let sent =
                run.calls.iter().filter(|call| workflow[call.node].connector.is_some()).map(|call| call.input.clone());
            sent.chain([run.output().clone()])
                .chain(run.failure().map(|failure| failure.error.clone()))
                .collect::<Vec<_>>()
        };
        if course(self.run) != course(other) {
            return Value::TRUE;
        }
        Value::any(data(self.run).iter().zip(data(other)).map(|(a, b)| a.same(&b).fails()))
    }
}

impl Guide for Changed<'_> {
    type Mark = ();

    fn mark(&self) {}

    fn rewind(&mut self, (): &()) {}

    fn arrive(&mut self, scene: &mut Scene) -> Flow {
        match scene.machine.events().last() {
            // It has gone round more often than the original can have.
            Some(Event::Entered { pass, .. }) if *pass > VISITS => self.try_difference(scene, &Value::TRUE),
            _ => Flow::On,
        }
    }

    fn courts(&mut self, _: StepId, _: &Failure) -> bool {
        true
    }

    fn finish(&mut self, scene: &mut Scene, ending: Ending) -> Flow {
        let difference = self.difference(&scene.machine.run(ending));
        self.try_difference(scene, &difference)
    }
}
