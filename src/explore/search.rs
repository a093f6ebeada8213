//! The depth-first search. To take another way at a choice, it winds the machine and the solver
//! back to the start of that step and runs the step again.

use std::collections::VecDeque;

use super::clash::needed_for;
use super::{Assumption, Solver, Terrain};
use crate::engine::{self, Ending, Machine, Probes, World};
use crate::expr::{Abandoned, Chooser, Failure, Kinds, Op, Time, Value, apply};
use crate::solve::{self, Verdict};
use crate::workflow::{Action, NodeId, StepId};

/// The lengths that a list is given, in this order, before the solver is asked for any other.
const LENGTHS: [usize; 7] = [1, 0, 2, 3, 5, 6, 11];
const LONGEST_LIST: usize = 2_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Breadth {
    /// One length for each list, one way through its later items, the same reply to each retry, no error in the data
    /// that can be avoided, and no odd data where an expression has a usual meaning.
    Narrow,
    /// The same, but with every length of each list and every way through its later items.
    Long,
    Wide,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    On,
    /// Go back to the latest choice that has another way.
    Back,
    Stop,
}

/// A run in progress, as a guide sees it.
pub struct Scene<'a, 'w> {
    pub machine: &'a Machine<'w>,
    /// What a guide assumes here is forgotten when the search goes back past this point.
    pub solver: &'a mut Solver,
    /// This run has gone through a list in only one of the ways that it could.
    pub shortened: bool,
}

pub trait Guide {
    /// The part of the guide's state that belongs to the run in progress.
    type Mark: Clone;

    fn mark(&self) -> Self::Mark;

    fn rewind(&mut self, mark: &Self::Mark);

    /// Called before each step. The guide has to bound loops, by the `pass` of `Entered` events.
    fn arrive(&mut self, scene: &mut Scene) -> Flow;

    /// Called when a run has ended. The search goes on with another unless this gives `Stop`.
    fn finish(&mut self, scene: &mut Scene, ending: Ending) -> Flow;

    /// Sorts the options of a `Branch` step, and may drop some.
    fn order(&mut self, _step: StepId, _options: &mut Vec<usize>) {}

    /// An option of a `Branch` step is impossible here.
    fn blocked(&mut self, _solver: &mut Solver, _step: StepId, _conditions: &[Value], _option: usize) {}

    /// The guide's own work so far, in units that each take about as long as a step.
    fn effort(&self) -> usize {
        0
    }

    /// The data of this step is kept to the types that its code usually gets, though it could have others.
    fn simplified(&mut self, _step: StepId) {}

    /// Whether each retry of this node gets a reply of its own, even in a narrow search.
    fn varies(&self, _node: NodeId) -> bool {
        false
    }

    /// Whether to steer the data towards this error of a step, before steering around it.
    fn courts(&mut self, _step: StepId, _failure: &Failure) -> bool {
        false
    }
}

/// How far a search got. It has seen every run only if it is `exhausted` and neither of the others.
#[derive(Clone, Copy, Debug, Default)]
pub struct Summary {
    /// It ran out of ways to try, and not out of steps or by a guide's `Stop`.
    pub exhausted: bool,
    /// It left out something that a wide search would try.
    pub narrowed: bool,
    /// Some of that goes through other steps, and not only gives other values.
    pub left_ways: bool,
    /// It left out lengths of a list that even a wide search does not try.
    pub bounded: bool,
    /// Part of what it left out is the odd data of some expression.
    pub leaned: bool,
    /// With the solver's effort.
    pub steps: usize,
}

/// A machine on terms, ready to be searched any number of times.
pub struct Explorer<'t, 'w> {
    pub terrain: &'t Terrain<'w>,
    machine: Machine<'w>,
    start: engine::Mark,
    /// Whether an error that a step does not handle may be caught further out.
    outer_handlers: bool,
    /// Whether a search that is not wide keeps to the usual meaning of expressions.
    pub(super) leans: bool,
}

/// A choice that has ways left.
struct Fork<M> {
    marks: (engine::Mark, solve::Mark, M, bool),
    /// The choices before it in the same step.
    script: Vec<usize>,
    options: Options,
}

/// Each option, and whether it has already been put off for being doubtful.
type Options = VecDeque<(usize, bool)>;

impl<'t, 'w> Explorer<'t, 'w> {
    pub fn new(terrain: &'t Terrain<'w>) -> Self {
        static NONE: std::sync::LazyLock<Probes> = std::sync::LazyLock::new(Probes::default);
        let mut machine =
            Machine::new(terrain.workflow, &NONE, terrain.input.clone(), terrain.setup.clone(), Time::default_clock());
        let catches = |step: &crate::workflow::Step| {
            step.on_error.is_some() && matches!(step.action, Action::Scope { .. } | Action::Each(_))
        };
        Self {
            terrain,
            start: machine.mark(),
            machine,
            leans: true,
            outer_handlers: terrain.workflow.steps.iter().any(catches),
        }
    }

    /// Makes searches start at `step`, with these slots.
    pub(super) fn start_at(&mut self, step: StepId, slots: Vec<Value>) {
        self.machine.jump_in(step, slots);
        self.start = self.machine.mark();
    }

    /// Searches for at most `budget` steps, on top of what the solver has assumed, and leaves it as it was.
    pub fn search<G: Guide>(&mut self, solver: &mut Solver, guide: &mut G, breadth: Breadth, budget: usize) -> Summary {
        let (before, effort) = (solver.mark(), solver.effort() + guide.effort());
        let mut world = Choices {
            terrain: self.terrain,
            solver,
            guide,
            breadth,
            outer_handlers: self.outer_handlers,
            leans: self.leans && breadth != Breadth::Wide,
            step: self.terrain.workflow.start,
            later_item: false,
            shortened: false,
            summary: Summary::default(),
            script: Vec::new(),
            made: 0,
            resumed: None,
            opened: Vec::new(),
        };
        let mut forks: Vec<Fork<G::Mark>> = Vec::new();
        let mut flow = Flow::On;
        while flow != Flow::Stop
            && world.summary.steps + (world.solver.effort() + world.guide.effort() - effort) < budget
        {
            world.script.clear();
            let marks = if flow == Flow::Back {
                let Some(Fork { marks, script, options }) = forks.pop() else {
                    world.summary.exhausted = true;
                    break;
                };
                self.machine.rewind(&marks.0);
                world.solver.rewind(marks.1);
                world.guide.rewind(&marks.2);
                (world.shortened, world.script, world.resumed) = (marks.3, script, Some(options));
                marks
            } else {
                flow = world.guide.arrive(&mut Scene {
                    machine: &self.machine,
                    solver: world.solver,
                    shortened: world.shortened,
                });
                if flow != Flow::On {
                    continue;
                }
                (self.machine.mark(), world.solver.mark(), world.guide.mark(), world.shortened)
            };
            world.summary.steps += 1;
            world.step = self.machine.next_step().unwrap_or(world.step);
            (world.later_item, world.made) = (self.machine.in_later_item(), 0);
            let result = self.machine.step(&mut world);
            forks.extend(world.opened.drain(..).map(|(script, options)| Fork {
                marks: marks.clone(),
                script,
                options,
            }));
            world.resumed = None;
            flow = match result {
                Ok(None) => Flow::On,
                Err(Abandoned) => Flow::Back,
                Ok(Some(ending)) => match world.guide.finish(
                    &mut Scene { machine: &self.machine, solver: world.solver, shortened: world.shortened },
                    ending,
                ) {
                    Flow::Stop => Flow::Stop,
                    _ => Flow::Back,
                },
            };
        }
        self.machine.rewind(&self.start);
        world.solver.rewind(before);
        world.summary.steps += world.solver.effort() + world.guide.effort() - effort;
        world.summary
    }
}

/// The world of a search, in which every question is a choice.
struct Choices<'a, 'w, G> {
    terrain: &'a Terrain<'w>,
    solver: &'a mut Solver,
    guide: &'a mut G,
    breadth: Breadth,
    outer_handlers: bool,
    leans: bool,
    step: StepId,
    later_item: bool,
    shortened: bool,
    summary: Summary,
    /// The choices of this step, of which `made` are behind us. When the step is run again, the
    /// first few are given, and the one after them goes on with `resumed`.
    script: Vec<usize>,
    made: usize,
    resumed: Option<Options>,
    opened: Vec<(Vec<usize>, Options)>,
}

/// What becomes of the options after the first that is possible.
#[derive(Clone, Copy, PartialEq)]
enum Rest {
    Tried,
    /// They lead nowhere that a goal can be.
    Dropped,
    LeftToWide,
    /// They are left to a wide search, and change only the value of an expression.
    OnlyValues,
}

impl<G: Guide> Choices<'_, '_, G> {
    fn unless_narrow(&self) -> Rest {
        if self.breadth == Breadth::Narrow { Rest::LeftToWide } else { Rest::Tried }
    }

    fn if_wide(&self) -> Rest {
        if self.breadth == Breadth::Wide { Rest::Tried } else { Rest::LeftToWide }
    }

    fn choose(
        &mut self,
        rest: Rest,
        options: impl FnOnce(&mut Self) -> Vec<usize>,
        assume: impl Fn(&mut Self, usize) -> Verdict,
    ) -> Result<usize, Abandoned> {
        self.made += 1;
        if let Some(&given) = self.script.get(self.made - 1) {
            return if assume(self, given) == Verdict::Impossible { Err(Abandoned) } else { Ok(given) };
        }
        let mut options =
            self.resumed.take().unwrap_or_else(|| options(self).into_iter().map(|option| (option, false)).collect());
        while let Some((option, put_off)) = options.pop_front() {
            let mark = self.solver.mark();
            match assume(self, option) {
                Verdict::Impossible => {}
                Verdict::Unknown(_) if rest == Rest::Tried && !put_off && !options.is_empty() => {
                    options.push_back((option, true))
                }
                _ => {
                    match rest {
                        _ if options.is_empty() => {}
                        Rest::Tried => self.opened.push((self.script.clone(), options)),
                        Rest::LeftToWide => (self.summary.narrowed, self.summary.left_ways) = (true, true),
                        Rest::OnlyValues => self.summary.narrowed = true,
                        Rest::Dropped => {}
                    }
                    self.script.push(option);
                    return Ok(option);
                }
            }
            self.solver.rewind(mark);
        }
        Err(Abandoned)
    }

    fn assume_arm(&mut self, step: StepId, conditions: &[Value], option: usize) -> Verdict {
        let (mark, mut verdict) = (self.solver.mark(), Verdict::Possible);
        for (condition, label) in needed_for(step, conditions, option) {
            match self.solver.assume(&condition, label) {
                Verdict::Possible => {}
                Verdict::Impossible => {
                    self.solver.rewind(mark);
                    self.guide.blocked(self.solver, step, conditions, option);
                    return Verdict::Impossible;
                }
                unknown => verdict = unknown,
            }
        }
        verdict
    }
}

impl<G: Guide> Chooser for Choices<'_, '_, G> {
    fn happens(&mut self, danger: &Value, failure: &Failure) -> Result<bool, Abandoned> {
        let step = self.step;
        let handled = self.outer_handlers || self.terrain.workflow[step].on_error.is_some();
        let caught = failure.is_unusual() || !failure.fatal && handled;
        let simplifies = failure.is_unusual() && self.if_wide() == Rest::LeftToWide;
        if simplifies && self.solver.may_hold(danger, Assumption::Data(step)) {
            self.guide.simplified(step);
        }
        let (rest, options) = match (self.guide.courts(step, failure), caught) {
            (true, _) => (Rest::Tried, vec![1, 0]),
            (false, true) if simplifies => (Rest::OnlyValues, vec![0, 1]),
            (false, true) => (self.if_wide(), vec![0, 1]),
            (false, false) => (Rest::Dropped, vec![0, 1]),
        };
        let assume = |it: &mut Self, happens| {
            it.solver.assume(&if happens == 1 { danger.holds() } else { danger.fails() }, Assumption::Data(step))
        };
        Ok(self.choose(rest, |_| options, assume)? == 1)
    }

    fn leans_on(&mut self, usual: &Value) -> Result<bool, Abandoned> {
        if !self.leans {
            return Ok(false);
        }
        let label = Assumption::Data(self.step);
        let assume = |it: &mut Self, option| match option == 0 || it.solver.assume_if_possible(usual, label) {
            true => Verdict::Possible,
            false => Verdict::Impossible,
        };
        let leans = self.choose(Rest::LeftToWide, |_| vec![1, 0], assume)? == 1;
        self.summary.leaned |= leans;
        Ok(leans)
    }

    fn length(&mut self, list: &Value) -> Result<Option<usize>, Abandoned> {
        const NO_LIST: usize = usize::MAX;
        const OTHER: usize = usize::MAX - 1;
        let (label, is_list) = (Assumption::Length(self.step), list.is(Kinds::LIST));
        let length = apply(&Op::Length, std::slice::from_ref(list));
        let has = |count: usize| length.same(&count.into());
        let condition = |option| match option {
            NO_LIST => is_list.fails(),
            OTHER => Value::all([is_list.clone(), Value::any(LENGTHS.map(has)).fails()]),
            count => Value::all([is_list.clone(), has(count)]),
        };
        let rest = self.unless_narrow();
        self.shortened |= rest == Rest::LeftToWide;
        let is_each = matches!(self.terrain.workflow[self.step].action, Action::Each(_));
        let rest = if rest == Rest::LeftToWide && !is_each { Rest::OnlyValues } else { rest };
        match self.choose(
            rest,
            |_| [&LENGTHS[..], &[OTHER, NO_LIST]].concat(),
            |it, option| it.solver.assume(&condition(option), label),
        )? {
            NO_LIST => Ok(None),
            OTHER => {
                self.summary.bounded = true;
                let count =
                    self.solver.example_of(&length).ok().and_then(|count| usize::try_from(count.as_number()?).ok());
                count
                    .filter(|count| *count <= LONGEST_LIST && self.solver.assume_if_possible(&has(*count), label))
                    .map(Some)
                    .ok_or(Abandoned)
            }
            count => Ok(Some(count)),
        }
    }
}

impl<G: Guide> World for Choices<'_, '_, G> {
    fn branch(&mut self, step: StepId, conditions: &[Value]) -> Result<usize, Abandoned> {
        let count = match &self.terrain.workflow[step].action {
            Action::Branch(arms) => arms.len() + 1,
            _ => 2,
        };
        let last = conditions.iter().position(Value::is_true).unwrap_or(conditions.len());
        let is_open = |option: usize| option == last || conditions.get(option).is_some_and(Value::is_term);
        for option in (0..count).filter(|option| !is_open(*option)) {
            self.guide.blocked(self.solver, step, conditions, option);
        }
        if !conditions.iter().any(Value::is_term) {
            return Ok(last);
        }
        let rest = if self.later_item { self.unless_narrow() } else { Rest::Tried };
        self.shortened |= rest == Rest::LeftToWide;
        let options = |it: &mut Self| {
            let mut options = (0..count).filter(|option| is_open(*option)).collect();
            it.guide.order(step, &mut options);
            options
        };
        self.choose(rest, options, |it, option| it.assume_arm(step, conditions, option))
    }

    fn reply(&mut self, node: NodeId, call: usize, _: &Value, retried: Option<&Value>) -> Result<Value, Abandoned> {
        if let Some(given) = self.terrain.given {
            let mock = given.get(&self.terrain.workflow[node].id).and_then(|mocks| mocks.for_call(call));
            let unmocked =
                || Some(self.terrain.reply(node, call)).filter(|reply| reply.is_missing() || !self.terrain.only_given);
            return mock.map(|mock| mock.reply()).or_else(unmocked).ok_or(Abandoned);
        }
        match retried.filter(|_| !self.guide.varies(node)) {
            Some(before) if self.choose(self.if_wide(), |_| vec![0, 1], |_, _| Verdict::Possible)? == 0 => {
                Ok(before.clone())
            }
            _ => Ok(self.terrain.reply(node, call)),
        }
    }
}
