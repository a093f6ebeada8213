//! One depth-first search. To take another way at a choice, it winds the machine and the solver back to the start of
//! that step and runs the step again.

use std::hash::DefaultHasher;
use std::sync::LazyLock;

use super::bounds::{Bounds, LeftOut};
use super::choices::{Choices, Options, Progress};
use super::parallel_order::Turns;
use super::seen_states::Memo;
use super::slice::Slice;
use super::widen::Loops;
use super::{Allowance, Freedoms, Guide, NextMove, Question, Roots, SearchSpace, SearchState, Solver};
use crate::engine::{self, Ending, Event, Machine, Probes};
use crate::expr::{Time, Value};
use crate::solve;
use crate::workflow::{Action, Cause, Graph, StepId, Workflow};

/// Past this many passes, a loop is followed only while its conditions stay smaller than this.
const MANY_PASSES: u32 = 16;
const LARGE_TERM: u32 = 120;

/// A machine on terms, ready to be searched any number of times.
pub struct Search<'s, 'w> {
    space: &'s SearchSpace<'w>,
    machine: Machine<'w>,
    start: engine::Mark,
    pub(super) middle: Option<Middle>,
}

/// Runs start at this step, with anything at all in each slot that some step writes.
pub(super) struct Middle {
    pub step: StepId,
    /// The distance from each step to the target of the search, by the ways that do not come back to `step`.
    pub to_target: Vec<u32>,
}

/// The state of a run before one of its steps.
#[derive(Clone)]
struct Marks<M> {
    machine: engine::Mark,
    solver: solve::Mark,
    guide: M,
    progress: Progress,
}

/// A choice that has ways left.
struct Fork<M> {
    step: Option<StepId>,
    marks: Marks<M>,
    /// The choices before it in the same step.
    script: Vec<usize>,
    options: Options,
    /// It is the choice of which sleeper wakes.
    is_a_turn: bool,
}

impl<'s, 'w> Search<'s, 'w> {
    pub fn new(space: &'s SearchSpace<'w>) -> Self {
        static NONE: LazyLock<Probes> = LazyLock::new(Probes::default);
        let mut machine = Machine::new(space.workflow, &NONE, Value::Missing, Value::Missing, Time::default_clock());
        Self { space, start: machine.mark(), machine, middle: None }
    }

    /// Searches on top of what the solver has assumed, and leaves that, and the guide's run, as they were.
    pub(super) fn run<G: Guide>(
        &mut self,
        solver: &mut Solver,
        guide: &mut G,
        question: &Question,
        bounds: Bounds,
        slice: Option<&Slice>,
        allowance: &mut Allowance,
    ) -> LeftOut {
        let space = self.space;
        let relevance = space.relevance_for(question, slice);
        let roots = Roots::of(space, bounds.freedoms, relevance.reads_the_clock);
        let (solver_before, guide_before) = (solver.mark(), guide.mark());
        let tried_values = std::mem::replace(&mut solver.tries_values, question.tries_values && !bounds.is_approximate);
        guide.starts_at(self.middle.as_ref().map(|middle| middle.step));
        self.set_up(&roots);
        let turns = Turns::new(space, &relevance, &question.watched, bounds);
        let mut choices =
            Choices::new(space, solver, guide, question, bounds, slice.filter(|_| bounds.is_approximate), turns);
        if slice.is_some() && !bounds.is_approximate {
            // States that are merged by a slice may still differ in the ways that they can go. Since this search can
            // prove nothing anyway, it also skips the choices that have nothing to do with a way being shut.
            choices.left_out.is_unfinished = true;
            choices.culprits = Some(Vec::new());
        }
        choices.leave_out(space.hidden_in_input(bounds.freedoms.data()));
        if relevance.reads_the_clock {
            choices.leave_out(Freedoms::CLOCK - bounds.freedoms);
        }
        let mut walk = Walk {
            machine: &mut self.machine,
            middle: self.middle.as_ref(),
            roots: &roots,
            memo: question.merges.then(|| Memo::new(space, &relevance)),
            loops: Loops::default(),
            forks: Vec::new(),
            steps: 0,
            choices,
        };
        let spent = walk.go(allowance.steps + allowance.passes * space.steps_of_one_pass);
        allowance.left = allowance.left.saturating_sub(spent);
        let left_out = walk.choices.left_out;
        self.machine.rewind(&self.start);
        solver.rewind(solver_before);
        solver.tries_values = tried_values;
        guide.rewind(&guide_before);
        left_out
    }

    fn set_up(&mut self, roots: &Roots) {
        for (slot, root) in
            [(Workflow::INPUT, &roots.input), (Workflow::SETUP, &roots.setup), (Workflow::NOW, &roots.clock)]
        {
            self.machine.set(slot, root.clone());
        }
        if let Some(Middle { step, .. }) = self.middle {
            self.machine.jump_to(step);
            self.space.unknown_slots().iter().for_each(|(slot, value)| self.machine.set(*slot, value.clone()));
        }
    }
}

/// A search under way.
struct Walk<'a, 'w, G: Guide> {
    machine: &'a mut Machine<'w>,
    middle: Option<&'a Middle>,
    roots: &'a Roots,
    choices: Choices<'a, 'w, G>,
    memo: Option<Memo<'a>>,
    loops: Loops,
    forks: Vec<Fork<G::Mark>>,
    steps: usize,
}

impl<'w, G: Guide> Walk<'_, 'w, G> {
    /// Gives the steps that it has spent.
    fn go(&mut self, budget: usize) -> usize {
        let before = self.effort();
        let mut flow = NextMove::On;
        let limit_before = self.choices.solver.effort_limit;
        loop {
            let left = (budget + self.choices.guide.extra_steps()).saturating_sub(self.effort() - before);
            self.choices.solver.effort_limit = self.choices.solver.effort() + left;
            // An approximate search is only good for a proof, which it cannot give once it has left something out.
            let is_futile = self.choices.bounds.is_approximate && !self.choices.left_out.is_nothing();
            if flow == NextMove::Stop || is_futile || left == 0 {
                self.choices.left_out.is_unfinished = true;
                break;
            }
            flow = match flow {
                NextMove::On => match self.arrive() {
                    NextMove::On => self.step(None),
                    other => other,
                },
                NextMove::Doubt(obstacle) => {
                    self.choices.left_out.doubt = Some(obstacle);
                    NextMove::Back
                }
                _ => match self.back() {
                    Some(marks) => self.step(Some(marks)),
                    None => break,
                },
            };
        }
        self.choices.solver.effort_limit = limit_before;
        self.effort() - before
    }

    fn effort(&self) -> usize {
        let of_memo = self.memo.as_ref().map_or(0, Memo::effort);
        self.steps + self.choices.solver.effort() + self.choices.guide.effort() + of_memo
    }

    /// Winds the run back to the latest choice that has another way which can matter.
    fn back(&mut self) -> Option<Marks<G::Mark>> {
        let culprits = self.choices.culprits.as_mut().map(std::mem::take).unwrap_or_default();
        let culprit = self.forks.iter().rposition(|fork| fork.step.is_some_and(|step| culprits.contains(&step)));
        let Fork { marks, script, options, .. } = loop {
            let fork = self.forks.pop()?;
            let can_matter = !fork.is_a_turn || self.choices.turns.needs_other_orders();
            if can_matter && culprit.is_none_or(|culprit| self.forks.len() <= culprit) {
                break fork;
            }
        };
        self.machine.rewind(&marks.machine);
        self.choices.solver.rewind(marks.solver);
        self.choices.guide.rewind(&marks.guide);
        self.choices.resume(marks.progress.clone(), script, options);
        Some(marks)
    }

    /// Shows the guide the run in progress.
    fn ask(&mut self, ask: impl FnOnce(&mut G, &mut SearchState) -> NextMove) -> NextMove {
        let Choices { space, solver, guide, bounds, left_out, progress, .. } = &mut self.choices;
        let mut state = SearchState {
            space,
            machine: self.machine,
            solver,
            roots: self.roots,
            first_new_event: std::mem::replace(&mut progress.events, self.machine.events().len()),
            steps: self.steps,
            bounds: *bounds,
            left_out,
            plausibility: &progress.plausibility,
        };
        ask(guide, &mut state)
    }

    fn arrive(&mut self) -> NextMove {
        let new = &self.machine.events()[self.choices.progress.events..];
        let pass = new
            .iter()
            .filter_map(|event| if let Event::Entered { pass, .. } = event { Some(*pass) } else { None })
            .max();
        let (pass, step) = (pass.unwrap_or(0), self.machine.next_step());
        if self.choices.question.visits.is_some_and(|visits| pass > visits) {
            return NextMove::Back;
        }
        let flow = self.ask(|guide, state| guide.arrive(state));
        if flow != NextMove::On {
            return flow;
        }
        // Every run that gets anywhere from the middle does so after some last pass through it.
        if self.middle.is_some_and(|middle| step == Some(middle.step)) && self.steps > 0 {
            return NextMove::Back;
        }
        if self.is_past_the_bound(pass) {
            self.choices.left_out.passes = Some(self.choices.bounds.passes);
            return NextMove::Back;
        }
        if step.is_some_and(|step| self.middle.is_some() && self.depends_on_the_past(step)) {
            return NextMove::Stop;
        }
        if self.is_known(step) { NextMove::Back } else { NextMove::On }
    }

    fn is_past_the_bound(&self, pass: u32) -> bool {
        let is_large = |condition: &Value| matches!(condition, Value::Term(term) if term.size > LARGE_TERM);
        let Choices { question, guide, bounds, solver, .. } = &self.choices;
        question.visits.is_none()
            && (pass > guide.passes(bounds.passes)
                || pass > MANY_PASSES && solver.conditions().rev().take(8).any(is_large))
    }

    /// From the middle of a run, nothing is known of its other tokens, of an error on its way, or of the scope that it is in.
    fn depends_on_the_past(&self, step: StepId) -> bool {
        let space = self.choices.space;
        match space.workflow[step].action {
            Action::Reraise => true,
            Action::Wait(_) | Action::Work { .. } | Action::Await(_) | Action::Join { .. } | Action::Fork(_) => {
                space.is_parallel
            }
            _ => false,
        }
    }

    /// Whether the search has been in this state before. States are compared where a run has a choice to make.
    fn is_known(&mut self, step: Option<StepId>) -> bool {
        let Some(memo) = &mut self.memo else { return false };
        let Choices { space, solver, guide, bounds, progress, turns, .. } = &mut self.choices;
        let is_loop = bounds.is_approximate && step.is_some_and(|step| space.starts_a_loop(step));
        let is_choice = match step.map(|step| &space.workflow[step].action) {
            Some(Action::Branch(_) | Action::Each(_)) => !turns.is_early(progress),
            Some(_) => false,
            None => bounds.freedoms.has(Freedoms::ORDERS),
        };
        if !is_loop && !is_choice {
            return false;
        }
        let mut hasher = DefaultHasher::new();
        let mut kept = guide.memory(&mut hasher);
        kept.extend([progress.plausibility.clone(), progress.is_timed.map_or(Value::Null, Value::from)]);
        let digest = |memo: &mut Memo, machine: &Machine, solver: &Solver, conditions: usize| {
            memo.digest(machine, solver, conditions, hasher.clone(), &kept)
        };
        let state = digest(memo, self.machine, solver, usize::MAX);
        let mut is_known = memo.has_seen(state, guide.cost());
        let mut searched = state;
        if let Some(step) = step.filter(|_| is_loop && !is_known) {
            let earlier = self.loops.pass(step, self.machine, solver, progress);
            // The first two passes are followed exactly.
            if let [latest, _, ..] = earlier[..] {
                super::widen::widen(memo.relevance, self.machine, latest.changes, progress);
                self.loops.note_widening(self.machine);
                searched = digest(memo, self.machine, solver, usize::MAX);
                // With more conditions than it had on an earlier pass, and else alike, the run can do nothing new.
                is_known = memo.has_seen(searched, 0)
                    || earlier.iter().any(|pass| {
                        let weakened = digest(memo, self.machine, solver, pass.conditions);
                        memo.has_seen(weakened, 0)
                    });
            }
        }
        memo.note(searched, guide.cost());
        if is_known && step.is_some() {
            turns.lose_sight(progress);
        }
        is_known
    }

    /// Runs the next step, or with `marks` runs it again to take another way.
    fn step(&mut self, marks: Option<Marks<G::Mark>>) -> NextMove {
        let marks = marks.unwrap_or_else(|| Marks {
            machine: self.machine.mark(),
            solver: self.choices.solver.mark(),
            guide: self.choices.guide.mark(),
            progress: self.choices.progress.clone(),
        });
        self.steps += 1;
        let (step, counts) = (self.machine.next_step(), Turns::counts(self.machine));
        self.choices.begin_step(step, self.machine.in_later_item());
        let result = self.machine.step(&mut self.choices);
        for (script, options, is_a_turn) in self.choices.end_step() {
            self.forks.push(Fork { step, marks: marks.clone(), script, options, is_a_turn });
        }
        let Ok(ending) = result else { return NextMove::Back };
        if let Some(step) = step {
            let Choices { turns, progress, .. } = &mut self.choices;
            turns.observe(progress, step, self.machine, counts, ending.as_ref());
        }
        ending.map_or(NextMove::On, |ending| self.finish(step, ending))
    }

    fn finish(&mut self, step: Option<StepId>, ending: Ending) -> NextMove {
        let space = self.choices.space;
        // From the middle, a run seems to end where it would leave a scope that it does not know it is in.
        if let Some(middle) = self.middle
            && step.is_none_or(|step| {
                space.ways_out_of_scope(step).any(|next| middle.to_target[next.0] != Graph::UNREACHABLE)
            })
        {
            return NextMove::Stop;
        }
        if ending.failure().is_some_and(|failure| failure.cause == Cause::TimeLimit) {
            self.choices.left_out.freedoms |= Freedoms::MORE_TIME;
        }
        match self.ask(|guide, state| guide.finish(state, ending)) {
            NextMove::On => NextMove::Back,
            other => other,
        }
    }
}
