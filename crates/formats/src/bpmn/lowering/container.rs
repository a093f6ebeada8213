//! Lowers the contents of a process or subprocess (a *container*), and the events that can fire while it runs.

use everypath_core::expr::{Comparison, Expr, Slot};
use everypath_core::workflow::{Action, Arm, Condition, Role, StepId, Workflow};

use super::mocks::INCOMPLETE_MOCK;
use super::{ListenedEvent, Lowering, Register, is_positive};
use crate::bpmn::model::{ItemId, ItemKind, Trigger};

/// A callback that adds steps to the workflow, after the step that was added last.
pub(super) type AddSteps<'f, 'a, 'b> = &'f mut dyn FnMut(&mut Lowering<'a, 'b>);

/// A callback that adds the steps to run when an event has fired.
type OnFired<'f, 'a, 'b> = &'f mut dyn FnMut(&mut Lowering<'a, 'b>, ItemId);

impl<'a, 'b> Lowering<'a, 'b> {
    /// Lowers all the elements inside the process or subprocess `id`. `start` adds the steps that send the token to the
    /// first element. The caller must run these steps in a scope of their own, because an interrupting event cancels
    /// every token in the scope.
    pub fn container(&mut self, id: ItemId, start: AddSteps<'_, 'a, 'b>) {
        let model = self.model;
        let mut events = model.event_subprocess_starts(id);
        events.retain(|&event| !matches!(model[event].trigger(), Trigger::Compensation(_)));
        let (errors, events): (Vec<_>, Vec<_>) =
            events.into_iter().partition(|&event| matches!(model[event].trigger(), Trigger::Error(_)));
        let (interrupting, non_interrupting): (Vec<_>, Vec<_>) =
            events.iter().partition(|&&event| model[event].interrupts());
        self.reset(id);
        self.reset_events(&events);
        events.iter().for_each(|&event| self.ask_whether_it_fires(event));

        let begin = |it: &mut Self, event: ItemId| {
            let subprocess = model[event].parent.unwrap_or(event);
            it.b.node = Some(it.node(subprocess));
            it.take(subprocess, &model[event].id, it.starting_words(event), Role::Branch, false, model[event].line);
            it.entry(subprocess)
        };
        let mut take_over = |it: &mut Self, event: ItemId| {
            let subprocess = begin(it, event);
            it.b.push(Action::Interrupt);
            it.b.goto(subprocess);
        };
        let mut run_beside = |it: &mut Self, event: ItemId| {
            let subprocess = begin(it, event);
            it.b.push(Action::Fork(vec![subprocess]));
        };
        let handler = (!errors.is_empty()).then(|| self.aside(|it| it.catch_error(&errors, &mut take_over)));
        let (subprocesses, others): (Vec<_>, Vec<_>) =
            model[id].children.iter().partition(|&&child| model[child].is_event_subprocess());
        self.watched(id, &interrupting, handler, &mut take_over, &mut |it| {
            it.watched(id, &non_interrupting, None, &mut run_beside, &mut |it| {
                start(it);
                others.iter().for_each(|&child| it.element(child));
            });
        });
        subprocesses.iter().for_each(|&child| self.element(child));
    }

    /// Adds a step that clears the flags, such as "this activity is busy", that an interrupted earlier run of this
    /// subprocess or called process may have left set.
    fn reset(&mut self, id: ItemId) {
        let (model, mut stale) = (self.model, Vec::new());
        if model[id].parent.is_none() && self.caller.is_none() {
            return;
        }
        stale.push(self.register(id, Register::Terminated));
        if self.features.forks {
            let activities = model[id]
                .children
                .iter()
                .filter(|&&id| matches!(model[id].kind, ItemKind::Task(_) | ItemKind::Subprocess(_)));
            stale.extend(activities.map(|&child| self.register(child, Register::Busy)));
        }
        self.b.push(Action::Assign(stale.into_iter().map(|slot| (slot, Expr::MISSING)).collect()));
    }

    fn element(&mut self, id: ItemId) {
        self.b.place(self.entry(id));
        self.b.node = Some(self.node(id));
        match &self.model[id].kind {
            ItemKind::Gateway(gateway) => self.gateway(id, *gateway),
            ItemKind::Event(_) => self.event(id),
            _ => self.activity(id),
        }
        self.stop();
    }

    /// Ends the current token, and starts a token at each of these elements.
    pub fn start_tokens(&mut self, items: &[ItemId]) {
        if let [first, others @ ..] = items {
            if !others.is_empty() {
                self.b.push(Action::Fork(others.iter().map(|&id| self.entry(id)).collect()));
            }
            self.b.goto(self.entry(*first));
        }
        self.stop();
    }

    /// Adds steps that call the mock of an event subprocess (a subprocess that starts when an event happens), and fire
    /// its start event `event` if the mock says `event: ID`. Adds nothing for an event that does not come from outside
    /// the process.
    fn ask_whether_it_fires(&mut self, event: ItemId) {
        if let Some(subprocess) = self.model[event].parent
            && self.comes_from_outside(event)
        {
            self.b.node = Some(self.node(subprocess));
            let reply = self.call(subprocess, Expr::MISSING);
            self.fire_if_named(&reply, &[event]);
        }
    }

    /// Adds steps that fire one of `events` if the mock's reply names it, as in `event: timeout`.
    pub fn fire_if_named(&mut self, reply: &Expr, events: &[ItemId]) {
        for &event in events {
            let pending = self.register(event, Register::Pending);
            self.only_if(reply.clone().field("event").same(&self.model[event].id), |it| it.count(pending, 1));
        }
    }

    /// Adds a step that clears each event's count of unhandled firings. This discards any firing that happened before
    /// the process began to wait for the event.
    pub fn reset_events(&mut self, events: &[ItemId]) {
        let mut cleared = Vec::new();
        for &event in events {
            cleared.push((self.register(event, Register::Pending), 0.into()));
            cleared.extend(self.model[event].rounds().map(|_| (self.register(event, Register::Fired), 0.into())));
        }
        if !cleared.is_empty() {
            self.b.push(Action::Assign(cleared));
        }
    }

    /// Lowers work during which BPMN events can fire, such as a subprocess with a timeout. `body` adds the steps of the
    /// work, which run in a scope of their own. Beside them, one extra token for each of `events` waits for that event
    /// and then runs the steps that `fire` adds. An error in the work jumps to `handler`.
    pub fn watched(
        &mut self,
        container: ItemId,
        events: &[ItemId],
        handler: Option<StepId>,
        fire: OnFired<'_, 'a, 'b>,
        body: AddSteps<'_, 'a, 'b>,
    ) {
        if events.is_empty() && handler.is_none() {
            return body(self);
        }
        let (closed, listened) = (self.listen(events, fire), self.listened.len());
        self.allow_firing(events);
        let body = self.aside(|it| body(it));
        self.listened.truncate(listened);
        self.guarded(handler, Action::Scope { body });
        if let Some(closed) = closed {
            self.b.assign(closed, true.into());
        }
        let terminated = self.register(container, Register::Terminated);
        self.only_if(terminated.read(), |it| _ = it.b.push(Action::Interrupt));
    }

    /// Registers these events as being waited for, so that the elements which are lowered next can fire them, through a
    /// mock or by throwing an escalation.
    pub fn allow_firing(&mut self, events: &[ItemId]) {
        for &event in events {
            let item = &self.model[event];
            let escalation = match item.trigger() {
                Trigger::Escalation(code) => Some(code.clone()),
                _ if self.comes_from_outside(event) => None,
                _ => continue,
            };
            let pending = self.register(event, Register::Pending);
            self.listened.push(ListenedEvent { id: item.id.clone(), pending, escalation });
        }
    }

    /// Starts a token for each event, which waits for the event and then runs the steps that `fire` adds. Returns a
    /// slot that ends these tokens when it is set to true.
    pub fn listen(&mut self, events: &[ItemId], fire: OnFired<'_, 'a, 'b>) -> Option<Slot> {
        let closed = (!events.is_empty()).then(|| self.b.slot("#closed"))?;
        self.b.assign(closed, false.into());
        let listeners = events.iter().map(|&event| self.aside(|it| it.listener(event, closed, fire))).collect();
        self.b.push(Action::Fork(listeners));
        Some(closed)
    }

    /// Adds the steps of a token that waits for `event`, runs the steps that `fire` adds, and waits again, until the
    /// slot `closed` becomes true. It does not wait again after an interrupting or conditional event, or after a
    /// timer's last repetition.
    fn listener(&mut self, event: ItemId, closed: Slot, fire: OnFired<'_, 'a, 'b>) {
        let (again, fired, end) = (self.b.label(), self.b.label(), self.b.label());
        let (when, pending) = (self.has_fired(event), self.register(event, Register::Pending));
        self.meet_at(again);
        self.b.push(Action::Await(Expr::any([closed.read(), when.expr.clone()])));
        self.b.branch(vec![Arm { when: Condition::internal(closed.read()), next: end }, Arm { when, next: fired }]);
        self.b.place(fired);
        self.count(pending, -1);
        fire(self, event);
        if !self.model[event].interrupts() && !matches!(self.model[event].trigger(), Trigger::Conditional(_)) {
            if let Some(rounds) = self.model[event].rounds() {
                let fired = self.register(event, Register::Fired);
                self.count(fired, 1);
                self.jump_if(fired.read().compare(Comparison::AtLeast, rounds), end);
            }
            self.b.goto(again);
        }
    }

    /// The condition that is true when an event has fired and has not been handled yet. For a BPMN conditional event,
    /// it is the event's own condition.
    pub fn has_fired(&mut self, event: ItemId) -> Condition {
        match self.model[event].trigger() {
            Trigger::Conditional(condition) => self.condition(condition, |name| self.variables.value(name)),
            _ => Condition::internal(is_positive(self.register(event, Register::Pending))),
        }
    }

    /// Picks the BPMN error events out of `events`, and pairs each with an expression that tests whether it catches the
    /// error code `error`. Events that name a code come before those that catch every error.
    pub fn error_tests(&self, events: &[ItemId], error: &Expr) -> Vec<(ItemId, Expr)> {
        let mut tests: Vec<_> = (events.iter())
            .filter_map(|&event| match self.model[event].trigger() {
                Trigger::Error(Some(code)) => Some((event, error.clone().same(code))),
                Trigger::Error(None) => Some((event, error.clone().same(INCOMPLETE_MOCK).fails())),
                _ => None,
            })
            .collect();
        tests.sort_by_key(|(event, _)| matches!(self.model[*event].trigger(), Trigger::Error(None)));
        tests
    }

    /// Adds steps that pass the error that was just raised to the first of `events` that catches it. If none does, the
    /// error is raised again.
    pub fn catch_error(&mut self, events: &[ItemId], fire: OnFired<'_, 'a, 'b>) {
        let tests = self.error_tests(events, &Workflow::ERROR.read().field("error"));
        let arms = tests
            .into_iter()
            .map(|(event, test)| Arm { when: Condition::internal(test), next: self.aside(|it| fire(it, event)) });
        let arms = arms.collect();
        self.b.branch(arms);
        self.b.push(Action::Reraise);
    }
}
