//! Lowers events: what a catching event waits for, and what a throwing event causes.

use everypath_core::expr::{Comparison, Encoding, Expr, Kinds, Op, Text, Time, Unit};
use everypath_core::workflow::{Action, Arm, Cause, Pace, RunStatus, Status, Workflow};

use super::variables::merged;
use super::{Lowering, Register, is_positive};
use crate::bpmn::model::{Gateway, ItemId, Message, Position, Timer, Trigger};

impl Lowering<'_, '_> {
    pub fn event(&mut self, id: ItemId) {
        let item = &self.model[id];
        self.begin(id);
        let input = match item.trigger() {
            Trigger::Message(message) if !item.throws() => self.message_input(message),
            Trigger::Timer(timer) => Expr::object([("duration", self.length(timer))]),
            _ => self.variables.own(),
        };
        self.b.enter(self.node(id), input.clone());
        let reply = self.call(id, input);
        let waits = item.is_at(Position::Catch) && !self.model.follows_event_gateway(id);
        if waits {
            self.wait_for(id, &reply);
        } else if let Trigger::Timer(timer) = item.trigger() {
            self.skip_ahead(id, timer);
        }
        let own = self.has_mock(id).then(|| reply.field("output"));
        let payload = self.carried_to(id).into_iter().chain(own).reduce(merged);
        self.end(id, payload.as_ref());
        match item.trigger() {
            Trigger::Conditional(_) if waits => self.wait_until_it_holds(id),
            trigger if item.throws() => self.throw(id, trigger),
            _ => {}
        }
        self.go_on(id, None);
    }

    pub fn message_input(&self, message: &Message) -> Expr {
        let key = message.correlation_key.as_ref().map(|key| self.variables.resolve(key));
        key.map_or(Expr::MISSING, |key| Expr::object([("correlationKey", key)]))
    }

    /// Expressions for the variables that arrive with the event `id` when another element's mock fires it. For example,
    /// if a task's mock says `event: cancelled`, that mock's `output` goes to the boundary event `cancelled`.
    fn carried_to(&mut self, id: ItemId) -> Vec<Expr> {
        let (model, item) = (self.model, &self.model[id]);
        let replaces_completion =
            item.interrupts() && !matches!(item.trigger(), Trigger::Compensation(_) | Trigger::Conditional(_));
        let host = if replaces_completion { item.host } else { None };
        let gateways =
            item.incoming.iter().map(|&flow| model[flow].source).filter(|&it| model[it].is_gateway(Gateway::OnEvent));
        let subprocess =
            item.parent.filter(|&parent| model[parent].is_event_subprocess() && item.is_at(Position::Start));
        let mocked: Vec<_> =
            host.into_iter().chain(gateways).chain(subprocess).filter(|&it| self.has_mock(it)).collect();
        mocked.into_iter().map(|it| self.reply(it).field("output")).collect()
    }

    /// The time from now until a timer fires, or null if that is not known.
    fn length(&self, timer: &Timer) -> Expr {
        let until = |date: Expr| Expr::apply(Op::Subtract, [date, Workflow::NOW.read()]);
        let decoded = |unit, value| Expr::apply(Op::Decode(Encoding::Time(unit)), [self.variables.resolve(value)]);
        match timer {
            Timer::Fixed(time) if time.unit == Unit::Duration => (*time).into(),
            Timer::Fixed(time) if time.unit == Unit::Months => {
                until(Expr::apply(Op::Add, [Workflow::NOW.read(), (*time).into()]))
            }
            Timer::Fixed(date) => until((*date).into()),
            Timer::Computed { value, is_date: true } => until(decoded(Unit::DateTime, value)),
            Timer::Computed { value, is_date: false } => decoded(Unit::Duration, value),
            Timer::Unknown => Expr::NULL,
        }
    }

    /// Adds a step that moves the run's clock forward by the timer's length, for a timer that a mock fires without any
    /// waiting. A timer that starts the process leaves the clock alone.
    fn skip_ahead(&mut self, id: ItemId, timer: &Timer) {
        let item = &self.model[id];
        if !item.is_at(Position::Start) || item.parent.is_some_and(|parent| self.model[parent].is_event_subprocess()) {
            let now = || Workflow::NOW.read();
            let due = Expr::apply(Op::Add, [now(), self.length(timer)]);
            self.b.assign(
                Workflow::NOW,
                due.shared(|due| Expr::when(due().compare(Comparison::Greater, now()), due(), now())),
            );
        }
    }

    fn wait_for(&mut self, id: ItemId, reply: &Expr) {
        match self.model[id].trigger() {
            Trigger::Timer(timer @ Timer::Fixed(_)) => _ = self.b.push(Action::Wait(self.length(timer))),
            Trigger::Timer(timer) => {
                // The timer's length is not a constant, so the timer may end before or after the tasks on parallel
                // branches. Waiting for one second first, and then for the rest of the length, lets the search also try
                // the order in which those tasks finish first.
                let second = || Expr::from(Time::new(Unit::Duration, 1));
                self.b.push(Action::Wait(second()));
                self.b.push(Action::Wait(Expr::apply(Op::Subtract, [self.length(timer), second()])));
            }
            Trigger::Signal(_) if self.is_thrown_here(id) => {
                let pending = self.register(id, Register::Pending);
                self.reset_events(&[id]);
                self.fire_if_named(reply, &[id]);
                self.b.push(Action::Await(is_positive(pending)));
            }
            Trigger::Message(_) | Trigger::Signal(_) => self.b.work(self.node(id), Pace::AfterCall),
            // A conditional event waits until a condition on the variables holds, and its mock's `output` stands for
            // someone outside changing those variables. If the mock has an output and the condition does not hold yet,
            // the event waits for that change, which may take any time.
            Trigger::Conditional(_) => {
                let holds = self.has_fired(id).expr;
                let changes_something = reply.clone().field("output").is(Kinds::OBJECT);
                self.only_if(Expr::all([changes_something, holds.fails()]), |it| {
                    it.b.work(it.node(id), Pace::AfterCall)
                });
            }
            _ => {}
        }
    }

    fn wait_until_it_holds(&mut self, id: ItemId) {
        let (when, holds) = (self.has_fired(id), self.b.label());
        self.b.branch(vec![Arm { when: when.clone(), next: holds }]);
        self.b.push(Action::Await(when.expr));
        self.meet_at(holds);
    }

    /// The events in an element's process that throw this signal (if `throwing`) or that catch it (if not).
    fn signal_events(&self, id: ItemId, name: &Text, throwing: bool) -> Vec<ItemId> {
        let model = self.model;
        let mut events = model.ancestry(id).last().map(|process| model.contents(process)).unwrap_or_default();
        events.retain(|&it| {
            model[it].throws() == throwing && matches!(model[it].trigger(), Trigger::Signal(own) if own == name)
        });
        events
    }

    /// Whether a signal that this event catches is thrown by a token of the same process.
    pub fn is_thrown_here(&self, id: ItemId) -> bool {
        matches!(self.model[id].trigger(), Trigger::Signal(name) if self.features.forks && !self.signal_events(id, name, true).is_empty())
    }

    fn throw(&mut self, id: ItemId, trigger: &Trigger) {
        let (model, item) = (self.model, &self.model[id]);
        let container = item.parent.unwrap_or(id);
        let caught_by = match trigger {
            Trigger::Error(code) => {
                self.b.leave(Status::Success, Expr::MISSING);
                let error = code.as_ref().unwrap_or(item.label()).into();
                self.b.push(Action::Raise { error, message: Expr::MISSING, cause: Cause::Intended });
                return self.stop();
            }
            Trigger::Terminate => return self.terminate(container),
            Trigger::Compensation(activity) => return self.compensate(id, activity.as_ref()),
            Trigger::Escalation(code) => {
                let catching = |wanted: &Option<Text>| {
                    self.listened.iter().rev().position(|it| it.escalation.as_ref() == Some(wanted))
                };
                let nearest = catching(code).into_iter().chain(catching(&None)).min();
                nearest.map(|back| self.listened[self.listened.len() - 1 - back].pending).into_iter().collect()
            }
            Trigger::Signal(name) => {
                self.signal_events(id, name, false).into_iter().map(|it| self.register(it, Register::Pending)).collect()
            }
            Trigger::Cancel => {
                self.b.push(Action::Interrupt);
                self.compensate(id, None);
                let cancels =
                    model[container].boundaries.iter().filter(|&&it| matches!(model[it].trigger(), Trigger::Cancel));
                cancels.map(|&it| self.register(it, Register::Pending)).collect()
            }
            _ => Vec::new(),
        };
        if !caught_by.is_empty() {
            self.b.leave(Status::Success, Expr::MISSING);
            caught_by.into_iter().for_each(|pending| self.count(pending, 1));
            self.pause();
        }
    }

    fn terminate(&mut self, container: ItemId) {
        if self.model[container].parent.is_none() && self.caller.is_none() {
            self.b.leave(Status::Success, Expr::MISSING);
            self.b.push(Action::End { status: RunStatus::Success, output: self.variables.all.read() });
        } else {
            let terminated = self.register(container, Register::Terminated);
            self.b.assign(terminated, true.into());
            self.b.push(Action::Interrupt);
        }
        self.stop();
    }
}
