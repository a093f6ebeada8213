//! Lowers one execution of a BPMN task: calling its mock, acting on any event or failure in the mock's reply, and
//! storing the task's result.

use everypath_core::expr::{Expr, Kinds, Op, Text};
use everypath_core::workflow::{Action, Arm, Cause, Condition, Pace, Role, Status, Workflow};

use super::activity::Exits;
use super::mocks::names_event;
use super::variables::merged;
use super::{ListenedEvent, Lowering, Register};
use crate::bpmn::model::{ItemId, Trigger, Work};

impl Lowering<'_, '_> {
    pub fn task(&mut self, id: ItemId, work: &Work, exits: &Exits) {
        self.begin(id);
        let input = match work {
            Work::Call(call) => self.passed_to(call),
            Work::Receive(message) => self.message_input(message),
            _ => self.variables.own(),
        };
        self.b.enter(self.node(id), input.clone());
        let reply = self.call(id, input);
        self.b.work(self.node(id), Pace::AfterCall);
        self.fire_named_events(id, &reply, exits);
        self.fail_if_told(id, &reply, exits);
        let output = reply.clone().field("output");
        let result = match work {
            Work::Script { value, result: Some(variable) } => {
                self.unless_mocked(Some(variable), output, |it| Expr::object([(variable, it.variables.resolve(value))]))
            }
            Work::Decision(decision) if self.decisions.contains_key(&id) => {
                self.unless_mocked(decision.result.as_ref(), output, |it| it.decide(id, decision))
            }
            Work::Call(call) => self.called(id, call, &reply, exits),
            _ => output,
        };
        self.end(id, Some(&result));
        if self.features.watches_data {
            self.pause();
            self.exit_if_fired(exits);
        }
        self.b.leave(Status::Success, result);
        // Clear the mock's reply, unless the choice of an outgoing flow may still read it. The search merges states
        // that hold the same data, and a leftover reply would make otherwise equal states differ.
        if !self.is_a_choice(id) {
            let reply = self.register(id, Register::Reply);
            self.b.assign(reply, Expr::MISSING);
        }
    }

    /// Adds steps that check the task's interrupting signal and conditional boundary events. If one's signal has been
    /// thrown, or its condition holds, the token leaves the task by that event.
    fn exit_if_fired(&mut self, exits: &Exits) {
        for event in exits.events() {
            if matches!(self.model[event].trigger(), Trigger::Conditional(_) | Trigger::Signal(_)) {
                let arm = Arm { when: self.has_fired(event), next: self.aside(|it| it.exit(exits, event)) };
                self.b.branch(vec![arm]);
            }
        }
    }

    /// Fires the events that a task's mock names, one after the other. They are the task's boundary events, or events
    /// that an enclosing subprocess listens for.
    fn fire_named_events(&mut self, id: ItemId, reply: &Expr, exits: &Exits) {
        self.exit_if_fired(exits);
        let nameable: Vec<Text> = self.named_events(id).into_iter().map(|event| self.model[event].id.clone()).collect();
        if nameable.is_empty() {
            return;
        }
        let (seen, next) = (self.b.slot("#events seen"), self.b.label());
        self.b.assign(seen, 0.into());
        self.meet_at(next);
        // A mock's `event` may be a list of events to fire in turn. Each item is read in a step of its own, so that the
        // search can choose the items independently.
        let (given, named) = (reply.clone().field("event"), self.b.slot("#event"));
        self.b.assign(named, Expr::when(seen.read().same(0), given.clone(), Expr::MISSING));
        self.only_if(given.clone().is(Kinds::LIST), |it| {
            it.b.assign(named, Expr::apply(Op::Index, [given, seen.read()]))
        });
        let names = |event: &Text| Condition::internal(named.read().same(event));
        let mut arms = Vec::new();
        for event in exits.events() {
            if !matches!(self.model[event].trigger(), Trigger::Error(_) | Trigger::Conditional(_)) {
                arms.push(Arm { when: names(&self.model[event].id), next: self.aside(|it| it.exit(exits, event)) });
            }
        }

        for ListenedEvent { id: event, pending, .. } in self.listened.clone() {
            if nameable.contains(&event) {
                let fire = self.aside(|it| {
                    it.count(pending, 1);
                    it.count(seen, 1);
                    it.b.assign(named, Expr::MISSING);
                    it.pause();
                    it.b.goto(next);
                });
                arms.push(Arm { when: names(&event), next: fire });
            }
        }
        if !arms.is_empty() {
            self.b.branch(arms);
        }
        self.b.push(Action::Assign(vec![(seen, Expr::MISSING), (named, Expr::MISSING)]));
    }

    fn fail_if_told(&mut self, id: ItemId, reply: &Expr, exits: &Exits) {
        if !self.can_fail(id) {
            return;
        }
        let (model, field) = (self.model, |key| reply.clone().field(key));
        let (failed, mut arms, mut catches_all) = (field("status").same("failed"), Vec::new(), false);
        for (event, matches) in self.error_tests(&exits.events(), &field("error")) {
            let Trigger::Error(code) = model[event].trigger() else { continue };
            let caught = self.aside(|it| {
                let error = code.as_ref().map_or_else(|| field("error"), Expr::from);
                it.b.assign(Workflow::ERROR, Expr::object([("error", error), ("message", field("message"))]));
                it.exit(exits, event);
            });
            let when = Expr::any([Expr::all([failed.clone(), matches]), names_event(reply, &model[event].id)]);
            arms.push(Arm { when: Condition::internal(when), next: caught });
            catches_all |= code.is_none();
        }
        if !catches_all {
            let unhandled = self.aside(|it| {
                it.take(id, "fails", format!("{} fails", model[id].label()), Role::Unhandled, false, model[id].line);
                it.b.push(Action::Raise { error: field("error"), message: field("message"), cause: Cause::Outside });
            });
            arms.push(Arm { when: Condition::internal(failed), next: unhandled });
        }
        self.b.branch(arms);
    }

    /// Adds steps that let a mock override the result of a script or a decision. `compute` adds the steps that
    /// calculate the result, which are skipped if the mock's output `mocked` already has the task's result `variable`.
    /// Returns an expression for an object of the resulting variables, in which mocked values win over computed ones.
    fn unless_mocked(
        &mut self,
        variable: Option<&Text>,
        mocked: Expr,
        compute: impl FnOnce(&mut Self) -> Expr,
    ) -> Expr {
        let result = self.b.slot("#result");
        self.b.assign(result, mocked.clone());
        let is_left = variable.map_or(true.into(), |variable| mocked.clone().field(variable).is(Kinds::MISSING));
        self.only_if(is_left, |it| {
            let computed = compute(it);
            it.b.assign(result, merged(computed, mocked));
        });
        result.read()
    }
}
