//! Finding the mocks that a case lacks.

use super::{Breadth, Explorer, Flow, Guide, Scene, Terrain, Witness};
use crate::case::{Mocks, Setting};
use crate::engine::{Ending, Event, Probes};
use crate::expr::Value;
use crate::workflow::{StepId, Workflow};

const STEPS: usize = 20_000;
const MAX_RUNS: usize = 100;
/// How often a run may pass one node: first sparingly, then as a counted loop may need.
const PASSES: [u32; 2] = [3, 1_000];

/// `setting` with a mock for every call of its run: the first such that `is_wanted`, or else the most usual.
pub fn mocks_for(workflow: &Workflow, setting: &Setting, is_wanted: &dyn Fn(&Setting) -> bool) -> Option<Setting> {
    let mut terrain = Terrain::of(workflow);
    terrain.input = setting.input.clone();
    terrain.setup = if setting.setup.is_missing() { Value::empty_object() } else { setting.setup.clone() };
    (terrain.given, terrain.only_given) = (Some(&setting.mocks), false);
    let mut solver = terrain.solver().ok()?;
    PASSES.into_iter().find_map(|passes| {
        let mut supplier = Supplier { terrain: &terrain, setting, is_wanted, passes, runs: 0, best: None };
        Explorer::new(&terrain).search(&mut solver, &mut supplier, Breadth::Narrow, STEPS);
        supplier.best
    })
}

struct Supplier<'a> {
    terrain: &'a Terrain<'a>,
    setting: &'a Setting,
    is_wanted: &'a dyn Fn(&Setting) -> bool,
    passes: u32,
    runs: usize,
    best: Option<Setting>,
}

impl Supplier<'_> {
    /// The mocks that were given stay as they are, but for a list that grows.
    fn supplied(&self, witness: Witness) -> Setting {
        let mut setting = self.setting.clone();
        for (id, found) in witness.setting.mocks {
            let calls = witness.run.calls.iter().filter(|call| self.terrain.workflow[call.node].id == id).count();
            match setting.mocks.get_mut(&id) {
                Some(Mocks::InTurn(given)) => {
                    given.extend((given.len()..calls).filter_map(|call| found.for_call(call).cloned()));
                }
                Some(Mocks::Always(_)) => {}
                None => _ = setting.mocks.insert(id, found),
            }
        }
        setting
    }
}

impl Guide for Supplier<'_> {
    type Mark = ();

    fn mark(&self) {}

    fn rewind(&mut self, (): &()) {}

    fn arrive(&mut self, scene: &mut Scene) -> Flow {
        match scene.machine.events().last() {
            Some(Event::Entered { pass, .. }) if *pass > self.passes => Flow::Back,
            _ => Flow::On,
        }
    }

    fn finish(&mut self, scene: &mut Scene, _: Ending) -> Flow {
        self.runs += 1;
        if let Ok(witness) = Witness::of(self.terrain, scene.solver, scene.machine.events(), &Probes::default()) {
            let setting = self.supplied(witness);
            if (self.is_wanted)(&setting) {
                self.best = Some(setting);
                return Flow::Stop;
            }
            self.best.get_or_insert(setting);
        }
        if self.runs < MAX_RUNS { Flow::Back } else { Flow::Stop }
    }

    fn order(&mut self, step: StepId, options: &mut Vec<usize>) {
        options.sort_by_key(|&option| {
            let ahead = self.terrain.outcomes_ahead(step, option);
            !ahead.is_empty() && !ahead.iter().any(|(_, outcome)| self.terrain.workflow[*outcome].usual)
        });
    }
}
