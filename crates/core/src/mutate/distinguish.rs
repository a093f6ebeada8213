//! Searches for an input and mocks on which a mutant (the workflow with one deliberate mistake) behaves differently
//! from the original. For each run of the original that reaches the changed step, it explores the mutant under the same
//! conditions and replies, and asks the solver for values that make the two runs differ.

use rustc_hash::FxHashMap;

use super::killing_case::KillingCase;
use crate::engine::{Ending, Event, Probes, Run};
use crate::explore::{
    Allowance, Answer, Assumption, Explorer, Freedoms, Guide, Impossible, NextMove, Question, Roots, Search,
    SearchSpace, SearchState, SoughtCrashes, Witness,
};
use crate::expr::Value;
use crate::solve::{Feasibility, Obstacle};
use crate::workflow::{Graph, StepId};

pub(super) enum Distinction {
    Killed(Box<KillingCase>),
    Equivalent(Impossible),
    Unknown(Obstacle),
}

/// A function that tries to turn a witness into a test case that passes on the original workflow and fails on the
/// mutant (its deliberately faulty copy). It returns `None` if it cannot.
type Kill<'a> = &'a dyn Fn(&Witness) -> Option<KillingCase>;

pub(super) fn tell_apart<'a>(
    original: &'a SearchSpace<'a>,
    mutant: &'a SearchSpace<'a>,
    step: StepId,
    kill: Kill<'a>,
) -> Distinction {
    let mut explorer = match Explorer::new(original) {
        Ok(explorer) => explorer,
        Err(proof) => return Distinction::Equivalent(proof),
    };
    let mut guide = OriginalGuide {
        space: original,
        mutant: Search::new(mutant),
        allowance: Allowance { left: usize::MAX, ..original.budgets.mutant },
        step,
        to_step: original.graph.distances_to([step]),
        kill,
        has_passed: false,
        killer: None,
    };
    match (explorer.find_witness(&mut guide, &mut { original.budgets.mutant }), guide.killer) {
        (_, Some(killer)) => Distinction::Killed(killer.into()),
        (Answer::Impossible(proof), None) => Distinction::Equivalent(proof),
        (Answer::Incomplete(obstacle), None) => Distinction::Unknown(obstacle),
        (Answer::Found, None) => Distinction::Unknown(Witness::strayed()),
    }
}

/// The search options used to compare runs of the original workflow with runs of the mutant. A search normally skips a
/// state that is like one it has seen, but here it must not, since the earlier parts of the runs are compared too. It
/// also tries just one order of parallel branches, so that the two runs never differ merely in that order.
fn question() -> Question {
    Question { tries: Freedoms::ALL - Freedoms::ORDERS, merges: false, ..Question::default() }
}

/// Steers a search towards the runs of the original workflow that execute the step which the mutant changes.
struct OriginalGuide<'a> {
    space: &'a SearchSpace<'a>,
    mutant: Search<'a, 'a>,
    /// How much work is left for searching the mutant (the deliberately faulty copy of the workflow). The mutant is
    /// searched once for each run of the original that reaches the changed step, and all those searches draw on this
    /// one budget.
    allowance: Allowance,
    step: StepId,
    to_step: Vec<u32>,
    kill: Kill<'a>,
    /// Whether the run in progress has reached the step that the mutant changes.
    has_passed: bool,
    killer: Option<KillingCase>,
}

impl Guide for OriginalGuide<'_> {
    type Mark = bool;

    fn mark(&self) -> bool {
        self.has_passed
    }

    fn rewind(&mut self, has_passed: &bool) {
        self.has_passed = *has_passed;
    }

    fn question(&self) -> Question {
        question()
    }

    fn has_found(&self) -> bool {
        self.killer.is_some()
    }

    fn effort(&self) -> usize {
        usize::MAX - self.allowance.left
    }

    fn arrive(&mut self, state: &mut SearchState) -> NextMove {
        self.has_passed |= state.machine.next_step() == Some(self.step);
        let is_on_course =
            self.has_passed || state.machine.positions().any(|at| self.to_step[at.0] != Graph::UNREACHABLE);
        if is_on_course { NextMove::On } else { NextMove::Back }
    }

    fn order(&mut self, step: StepId, options: &mut [usize]) {
        if !self.has_passed {
            options.sort_by_key(|option| {
                self.space.target(step, *option).map_or(Graph::UNREACHABLE, |next| self.to_step[next.0])
            });
        }
    }

    fn finish(&mut self, state: &mut SearchState, ending: Ending) -> NextMove {
        if !self.has_passed {
            return NextMove::Back;
        }
        let (run, events) = (state.machine.run(ending), state.machine.events());
        let mut guide =
            MutantGuide { space: self.space, roots: state.roots, events, run: &run, kill: self.kill, killer: None };
        state.search_beside(&mut self.mutant, &mut guide, &mut self.allowance);
        self.killer = guide.killer;
        if self.killer.is_some() { NextMove::Stop } else { NextMove::Back }
    }
}

/// Guides the search through the runs of the mutant, comparing each with one run of the original.
struct MutantGuide<'a> {
    space: &'a SearchSpace<'a>,
    roots: &'a Roots,
    events: &'a [Event],
    run: &'a Run,
    kill: Kill<'a>,
    killer: Option<KillingCase>,
}

impl MutantGuide<'_> {
    fn try_difference(&mut self, state: &mut SearchState, difference: &Value) -> NextMove {
        if state.solver.assume(difference, Assumption::Goal) == Feasibility::Impossible {
            return NextMove::Back;
        }
        match Witness::of(self.space, self.roots, state.solver, self.events, &Probes::default()) {
            Ok(witness) => self.killer = (self.kill)(&witness),
            Err(obstacle) => return NextMove::Doubt(obstacle),
        }
        if self.killer.is_some() { NextMove::Stop } else { NextMove::Doubt(Witness::strayed()) }
    }
}

/// The condition under which two runs differ in something that a test case can check, such as the nodes visited, the
/// calls made or the output.
fn difference(one: &Run, other: &Run) -> Value {
    let course = |run: &Run| {
        let visits: Vec<_> = run.visits.iter().map(|visit| (visit.node, visit.status)).collect();
        let calls: Vec<_> = run.calls.iter().map(|call| call.node).collect();
        (visits, calls, run.status(), run.failure().map(|failure| failure.node))
    };
    let data = |run: &Run| {
        let mut values: Vec<Value> = run.calls.iter().map(|call| call.input.clone()).collect();
        values.push(run.output().clone());
        values.extend(run.failure().into_iter().flat_map(|failure| [failure.error.clone(), failure.message.clone()]));
        let latest: FxHashMap<_, _> = run.visits.iter().zip(0..).map(|(visit, at)| (visit.node, at)).collect();
        let visits = run.visits.iter().zip(0..).filter(|(visit, at)| latest[&visit.node] == *at);
        values.extend(visits.flat_map(|(visit, _)| [visit.input.clone(), visit.output.clone()]));
        values
    };
    if course(one) != course(other) {
        return Value::TRUE;
    }
    Value::any(data(one).iter().zip(data(other)).map(|(a, b)| a.same(&b).fails()))
}

impl Guide for MutantGuide<'_> {
    type Mark = ();

    fn mark(&self) {}

    fn rewind(&mut self, (): &()) {}

    fn question(&self) -> Question {
        Question { crashes: SoughtCrashes::All, ..question() }
    }

    fn has_found(&self) -> bool {
        self.killer.is_some()
    }

    /// Lifts the search's usual limit on how often a run may go round a loop. The mutant's run still ends, because
    /// `arrive` stops it once it repeats a node more often than the original's run did, which is already a difference
    /// between the two.
    fn passes(&self, _: u32) -> u32 {
        u32::MAX
    }

    fn arrive(&mut self, state: &mut SearchState) -> NextMove {
        let visits = |node| self.run.visits.iter().filter(|visit| visit.node == node).count();
        let is_extra = |event: &Event| match event {
            Event::Entered { node, pass, .. } => {
                *pass > 1 && *pass as usize > visits(*node) && !self.space.workflow[*node].in_called_workflow
            }
            _ => false,
        };
        if state.new_events().iter().any(is_extra) { self.try_difference(state, &Value::TRUE) } else { NextMove::On }
    }

    fn finish(&mut self, state: &mut SearchState, ending: Ending) -> NextMove {
        let difference = difference(self.run, &state.machine.run(ending));
        self.try_difference(state, &difference)
    }
}
