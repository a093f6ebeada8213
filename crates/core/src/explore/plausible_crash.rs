//! Whether a case's own data is plausible where its run goes wrong. The case is run on terms, taking each choice as its
//! values do, which shows what the crash depends on.

use rustc_hash::FxHashMap;

use super::clash::needed_for;
use super::plausible_data::Danger;
use super::{AllowedData, Assumption, NamedTexts, SearchSpace};
use crate::case::{Mock, Setting};
use crate::engine::{Ending, Event, Machine, Probes, Sleeper, WakeTime, WorkTime, World};
use crate::expr::{Abandoned, Chooser, Failure, Op, TermForm, TermOrigin, Time, Value, apply};
use crate::workflow::{NodeId, StepId, Workflow};

const MAX_STEPS: usize = 20_000;

/// Whether a run that crashes does so on plausible data, which makes the crash a fault of the workflow.
pub fn has_plausible_crash(workflow: &Workflow, named: &NamedTexts, setting: &Setting) -> bool {
    let space = SearchSpace::of(workflow);
    // A case that does not keep to the workflow's guesses takes another way on their terms.
    let mut replays = [AllowedData::MockedCode, AllowedData::Unguessed]
        .into_iter()
        .map(|data| Replay::of(&space, named, setting, data));
    replays
        .find(|(_, _, ending)| ending.as_ref().is_some_and(Ending::is_crash))
        .is_none_or(|(replay, ..)| replay.is_plausible)
}

/// Whether a table of the run gives null because no rule matches plausible data.
pub fn has_plausible_gap(workflow: &Workflow, named: &NamedTexts, setting: &Setting) -> bool {
    let space = SearchSpace::of(workflow);
    let (replay, events, _) = Replay::of(&space, named, setting, AllowedData::MockedCode);
    let mut gaps = events.iter().filter_map(|event| match event {
        Event::Fired(fired) => Some(fired.gives_null(workflow)),
        _ => None,
    });
    gaps.any(|gap| replay.holds(&gap) && replay.has_plausible_data(Danger::NoBranch(&gap)))
}

struct Replay<'a> {
    space: &'a SearchSpace<'a>,
    named: &'a NamedTexts,
    setting: &'a Setting,
    data: AllowedData,
    /// What the case gives for each root.
    values: FxHashMap<TermOrigin, Value>,
    /// The conditions of the decisions that the run has passed.
    passed: Vec<Value>,
    has_read_a_list: bool,
    is_plausible: bool,
}

impl<'a> Replay<'a> {
    fn of(
        space: &'a SearchSpace<'a>,
        named: &'a NamedTexts,
        setting: &'a Setting,
        data: AllowedData,
    ) -> (Self, Vec<Event>, Option<Ending>) {
        let values = FxHashMap::default();
        let mut replay = Self {
            space,
            named,
            setting,
            data,
            values,
            passed: Vec::new(),
            has_read_a_list: false,
            is_plausible: true,
        };
        let input = replay.standing_for(space.input_with(data), &setting.input);
        let setup = replay.standing_for(space.setup.clone(), &setting.setup);
        let probes = Probes::default();
        let mut machine =
            Machine::new(space.workflow, &probes, input, setup, setting.clock.unwrap_or_else(Time::default_clock));
        let mut steps = (0..MAX_STEPS).map_while(|_| {
            replay.has_read_a_list = false;
            machine.step(&mut replay).ok()
        });
        let ending = steps.find_map(|ending| ending);
        // A step that goes through a list may crash on this one, and on no other.
        replay.is_plausible &= !replay.has_read_a_list;
        (replay, machine.events().to_vec(), ending)
    }

    /// `root` if it is a term, which then has this value; and else the value.
    fn standing_for(&mut self, root: Value, value: &Value) -> Value {
        let Value::Term(term) = &root else { return value.clone() };
        if let TermForm::Root(origin) = term.form {
            self.values.insert(origin, value.clone());
        }
        root
    }

    fn value_of(&self, value: &Value) -> Value {
        value.substitute(&mut |origin, _| self.values.get(&origin).cloned().unwrap_or_default())
    }

    fn holds(&self, condition: &Value) -> bool {
        self.value_of(condition).is_true()
    }

    fn meet(&mut self, danger: Danger) {
        self.is_plausible = self.is_plausible && (self.has_plausible_data(danger) || !self.can_avoid(danger));
    }

    /// A case may break what is only guessed of its data, and the terms take that for granted.
    fn has_plausible_data(&self, danger: Danger) -> bool {
        danger.places().all(|place| self.value_of(&place).kinds().within(place.kinds()))
            && self.holds(&danger.plausibility(self.space.workflow, self.named))
    }

    /// Whether some data that takes the same way gets past the danger.
    fn can_avoid(&self, danger: Danger) -> bool {
        let safe = danger.condition().fails();
        let together = Value::all(self.passed.iter().cloned().chain([safe]));
        self.space.solver().unwrap_or_default().with_small_budget(|solver| solver.may_hold(&together, Assumption::Goal))
    }
}

impl Chooser for Replay<'_> {
    fn happens(&mut self, danger: &Value, _: &Failure) -> Result<bool, Abandoned> {
        let happens = self.holds(danger);
        if happens {
            self.meet(if self.has_read_a_list { Danger::InAList(danger) } else { Danger::BadData(danger) });
        } else {
            self.passed.push(danger.fails());
        }
        Ok(happens)
    }

    fn length(&mut self, list: &Value) -> Result<Option<usize>, Abandoned> {
        self.has_read_a_list = true;
        Ok(self.value_of(list).as_list().map(<[Value]>::len))
    }

    fn includes(&mut self, condition: &Value) -> Result<bool, Abandoned> {
        self.has_read_a_list = true;
        Ok(self.holds(condition))
    }
}

impl World for Replay<'_> {
    fn branch(&mut self, step: StepId, conditions: &[Value]) -> Result<usize, Abandoned> {
        let option = conditions.iter().position(|condition| self.holds(condition)).unwrap_or(conditions.len());
        let needed = Value::all(needed_for(step, conditions, option).map(|(condition, _)| condition));
        if self.space.is_a_dead_end(step, option) {
            self.meet(Danger::NoBranch(&needed));
        }
        self.passed.push(needed);
        Ok(option)
    }

    fn reply(&mut self, node: NodeId, call: usize, _: &Value, _: Option<&Value>) -> Result<Value, Abandoned> {
        let Some(reply) = self.setting.mock(&self.space.workflow[node].id, call).map(Mock::reply) else {
            return Ok(Value::Missing);
        };
        // Only the output is data that may be implausible.
        let root = self.standing_for(self.space.reply(node, call, self.data), &reply);
        let output = root.field("output");
        Ok(apply(&Op::With("output".into()), &[reply, output]))
    }

    fn is_timed(&mut self) -> Result<bool, Abandoned> {
        Ok(self.setting.is_timed(self.space.workflow))
    }

    fn duration(&mut self, node: NodeId, call: usize, _: bool) -> Result<WorkTime, Abandoned> {
        let seconds = self.setting.seconds_of(&self.space.workflow[node].id, call);
        Ok(if self.is_timed()? { WorkTime::Seconds(seconds) } else { WorkTime::NoTime })
    }

    fn wake(&mut self, sleepers: &[Sleeper], elapsed: &Value, _: &[StepId]) -> Result<(usize, Value), Abandoned> {
        let due = |sleeper: &Sleeper| self.value_of(if let WakeTime::At(due) = &sleeper.wakes { due } else { elapsed });
        sleepers.iter().map(due).enumerate().min_by_key(|(_, due)| due.as_number()).ok_or(Abandoned)
    }
}
