//! Finding an input for mocks that are given.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::{Breadth, Explorer, Flow, Guide, Scene, Terrain, Witness};
use crate::case::{Mocks, Setting};
use crate::engine::{self, Ending, Event};
use crate::expr::{Text, Value};
use crate::workflow::Workflow;

const STEPS: usize = 50_000;
const MAX_PASSES: u32 = 1_000;

/// A run that ends with these mocks alone, and calls as many of their nodes as any does.
pub fn input_for(workflow: &Workflow, mocks: &IndexMap<Text, Mocks>) -> Option<Witness> {
    let mut terrain = Terrain::of(workflow);
    terrain.given = Some(mocks);
    let mut solver = terrain.solver().ok()?;
    let mut fitter = Fitter { terrain: &terrain, mocks, best: None };
    for breadth in [Breadth::Narrow, Breadth::Wide] {
        if !fitter.is_satisfied() {
            Explorer::new(&terrain).search(&mut solver, &mut fitter, breadth, STEPS);
        }
    }
    fitter.best.map(|(_, witness)| witness)
}

struct Fitter<'a> {
    terrain: &'a Terrain<'a>,
    mocks: &'a IndexMap<Text, Mocks>,
    /// With how many nodes it calls.
    best: Option<(usize, Witness)>,
}

impl Fitter<'_> {
    fn is_satisfied(&self) -> bool {
        self.best.as_ref().is_some_and(|(called, _)| *called == self.mocks.len())
    }
}

impl Guide for Fitter<'_> {
    type Mark = ();

    fn mark(&self) {}

    fn rewind(&mut self, (): &()) {}

    fn arrive(&mut self, scene: &mut Scene) -> Flow {
        match scene.machine.events().last() {
            Some(Event::Entered { pass, .. }) if *pass > MAX_PASSES => Flow::Back,
            _ => Flow::On,
        }
    }

    fn finish(&mut self, scene: &mut Scene, _: Ending) -> Flow {
        let Terrain { workflow, input, setup, .. } = self.terrain;
        let Ok(model) = scene.solver.model(&[input.clone(), setup.clone()]) else { return Flow::Back };
        let setup =
            Some(model.value_of(setup)).filter(|setup| setup.parts().next().is_some()).unwrap_or(Value::Missing);
        let setting = Setting { input: model.value_of(input), setup, clock: None, mocks: self.mocks.clone() };
        let run = engine::run(workflow, &setting);
        let called = run
            .calls
            .iter()
            .filter(|call| !call.reply.is_missing())
            .map(|call| call.node)
            .collect::<FxHashSet<_>>()
            .len();
        if run.status().is_some() && self.best.as_ref().is_none_or(|(most, _)| called > *most) {
            self.best = Some((called, Witness { setting, run }));
        }
        if self.is_satisfied() { Flow::Stop } else { Flow::Back }
    }
}
