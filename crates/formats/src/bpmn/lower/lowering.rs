//! The state of lowering the processes of one file, and the small steps that every part of it uses.

use everypath_core::expr::{Comparison, Expr, Kinds, Op, Slot, Text};
use everypath_core::source::Line;
use everypath_core::workflow::{
    Action, Arm, Builder, Condition, GateId, NodeId, Outcome, OutcomeId, Role, RunStatus, StepId,
};
use rustc_hash::FxHashMap;

use super::super::infer::Supply;
use super::super::library::Library;
use super::super::model::{BpmnModel, Gateway, Guard, Item, ItemId, Kind, Position, Subprocess, Trigger};
use super::decision::Found;
use super::variables::Variables;

pub(super) struct Lowering<'a, 'b> {
    pub b: &'b mut Builder,
    pub model: &'a BpmnModel,
    pub library: &'a Library<'a>,
    pub supply: Supply,
    pub decisions: FxHashMap<ItemId, Found<'a>>,
    /// Present if these are the elements of a called process.
    pub caller: Option<Caller>,
    pub traits: Traits,
    pub variables: Variables,
    /// Each element's node, and the step at which a token enters it.
    pub placed: FxHashMap<ItemId, (NodeId, StepId)>,
    /// The events that the subprocesses around the cursor listen for, innermost last.
    pub armed: Vec<Armed>,
    pub gates: FxHashMap<ItemId, GateId>,
    pub registers: FxHashMap<(ItemId, Register), Slot>,
    pub outcomes: FxHashMap<(ItemId, Text), OutcomeId>,
}

pub(super) struct Caller {
    pub node: NodeId,
    /// The ids of the processes that are running, so that none runs inside itself.
    pub chain: Vec<Text>,
}

#[derive(Clone)]
pub(super) struct Armed {
    /// What a mock calls the event.
    pub id: Text,
    pub pending: Slot,
    /// The code that it catches, if it is an escalation.
    pub escalation: Option<Option<Text>>,
}

/// What the engine has to remember of an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Register {
    Reply,
    /// How often an event has fired, and its listener has not yet seen it.
    Pending,
    /// How often a timer has fired since its activity began.
    Fired,
    /// An instance of the activity is running.
    Busy,
    /// How many completions of the activity can still be compensated.
    Completed,
    Terminated,
}

/// What a process has in it that costs steps everywhere.
#[derive(Clone, Copy, Default)]
pub(super) struct Traits {
    /// Several tokens can do work at once.
    pub forks: bool,
    /// Something can happen while a task waits.
    pub concurrent: bool,

    pub watches_data: bool,
    pub compensates: bool,
}

impl Traits {
    pub fn of(model: &BpmnModel, items: &[ItemId]) -> Self {
        let any = |test: &dyn Fn(&Item) -> bool| items.iter().any(|&id| test(&model[id]));
        let splits = |item: &Item| match item.kind {
            Kind::Gateway(Gateway::Exclusive | Gateway::OnEvent) => false,
            Kind::Subprocess(Subprocess::AdHoc { .. }) => true,
            _ => item.outgoing.iter().filter(|&&flow| !matches!(model[flow].guard, Guard::Default)).count() > 1,
        };
        let starts_several =
            |id: ItemId| model.starts(id).iter().filter(|&&id| !model[id].is_at(Position::Start)).count() > 1;
        let overlaps = |item: &Item| item.repeat.as_ref().is_some_and(|repeat| !repeat.in_turn);
        let forks = any(&|item| splits(item) || item.event().is_some() && !item.interrupts())
            || items.iter().any(|&id| starts_several(id));
        let is_listened_for = |item: &Item| {
            let on_subprocess = item.host.is_some_and(|host| matches!(model[host].kind, Kind::Subprocess(_)));
            let starts = item.is_at(Position::Start) && item.parent.is_some_and(|it| model[it].is_event_subprocess());
            (on_subprocess || starts) && !matches!(item.trigger(), Trigger::Error(_) | Trigger::Compensation(_))
        };
        let watches_data = any(&|item| matches!(item.trigger(), Trigger::Conditional(_)));

        Self {
            forks,
            concurrent: forks || watches_data || any(&overlaps) || any(&is_listened_for),

            watches_data,
            compensates: any(&|item| matches!(item.trigger(), Trigger::Compensation(_) | Trigger::Cancel)),
        }
    }
}

pub(super) fn is_positive(counter: Slot) -> Expr {
    counter.read().compare(Comparison::Greater, 0)
}

impl Lowering<'_, '_> {
    pub fn node(&self, id: ItemId) -> NodeId {
        self.placed[&id].0
    }

    pub fn entry(&self, id: ItemId) -> StepId {
        self.placed[&id].1
    }

    pub fn register(&mut self, id: ItemId, register: Register) -> Slot {
        let name = || format!("#{register:?} of {}", self.model[id].id);
        *self.registers.entry((id, register)).or_insert_with(|| self.b.slot(name()))
    }

    /// A counter that was never set is 0.
    pub fn count(&mut self, counter: Slot, change: i32) {
        let now = Expr::when(counter.read().is(Kinds::NUMBER), counter.read(), 0.into());
        self.b.assign(counter, Expr::apply(Op::Add, [now, change.into()]));
    }

    /// A called process's lines are in another file, so its call activity's stands for them.
    pub fn line(&self, line: Line) -> Line {
        self.caller.as_ref().map_or(line, |caller| self.b.workflow[caller.node].line)
    }

    /// Records an outcome of an element. Those with one name are one outcome, wherever they are taken.
    pub fn take(&mut self, id: ItemId, name: &str, words: String, role: Role, usual: bool, line: Line) -> OutcomeId {
        let outcome =
            Outcome { node: self.node(id), name: name.into(), words: words.into(), role, usual, line: self.line(line) };
        let outcome = *self.outcomes.entry((id, name.into())).or_insert_with(|| self.b.add_outcome(outcome));
        self.b.take(outcome);
        outcome
    }

    /// Builds a run of steps to one side and gives its start, leaving the cursor where it was.
    pub fn aside(&mut self, build: impl FnOnce(&mut Self)) -> StepId {
        let (start, resume, node) = (self.b.label(), self.b.label(), self.b.node);
        self.b.goto(resume);
        self.b.place(start);
        build(self);
        self.b.place(resume);
        self.b.node = node;
        start
    }

    /// Goes to `next` if a test of our own holds.
    pub fn jump_if(&mut self, test: Expr, next: StepId) {
        self.b.branch(vec![Arm { when: Condition::internal(test), next }]);
    }

    /// Runs what `build` adds only if a test of our own holds.
    pub fn only_if(&mut self, test: Expr, build: impl FnOnce(&mut Self)) {
        let after = self.b.label();
        self.jump_if(test.fails(), after);
        build(self);
        self.meet_at(after);
    }

    /// Goes on from a label that other steps lead to as well.
    pub fn meet_at(&mut self, label: StepId) {
        self.b.goto(label);
        self.b.place(label);
    }

    /// Ends the token, so that the next step that is added does not follow this one.
    pub fn stop(&mut self) {
        let nowhere = self.b.label();
        self.b.place(nowhere);
    }

    /// Lets every other token get as far as it can without waiting, and every listener see what has happened.
    pub fn pause(&mut self) {
        self.b.push(Action::Wait(0.into()));
    }

    /// Stops the run in a way that no error event catches.
    pub fn incident(&mut self, error: &str, message: impl Into<Expr>) {
        self.b.push(Action::End { status: RunStatus::Failed, output: Expr::fail(error, message, true) });
        self.stop();
    }

    /// Adds a step whose failures go to `handler`.
    pub fn guarded(&mut self, handler: Option<StepId>, action: Action) {
        self.b.on_error = handler;
        self.b.push(action);
        self.b.on_error = None;
    }
}
