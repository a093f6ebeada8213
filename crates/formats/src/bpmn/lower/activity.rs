//! What tasks and subprocesses share: their boundary events, and how they are left.

use everypath_core::expr::{Expr, Op, Slot};
use everypath_core::workflow::{Action, Role, Status, StepId};

use super::super::model::{ItemId, Kind, Position, Subprocess, Trigger};
use super::container::Build;
use super::lowering::{Lowering, Register};

/// How an instance of an activity is left, other than by completing.
pub(super) struct Exits {
    /// The interrupting boundary events, each with where its token goes on.
    pub interrupting: Vec<(ItemId, StepId)>,
    /// The boundary events that leave the activity running.
    pub passing: Vec<ItemId>,
    /// Where an error that is raised inside it goes.
    pub on_error: Option<StepId>,
    /// Present inside a scope that a token cannot jump out of: it notes the event in this slot, and ends.
    pub note: Option<Slot>,
}

impl Exits {
    pub fn events(&self) -> Vec<ItemId> {
        self.interrupting.iter().map(|(event, _)| *event).collect()
    }

    /// The same exits from a scope inside, whose errors come out by themselves.
    pub fn seen_inside(&self, note: Slot) -> Self {
        Self {
            interrupting: self.interrupting.clone(),
            passing: self.passing.clone(),
            on_error: None,
            note: Some(note),
        }
    }
}

impl<'a, 'b> Lowering<'a, 'b> {
    pub fn activity(&mut self, id: ItemId) {
        let (model, item) = (self.model, &self.model[id]);
        let mut boundaries = item.boundaries.clone();
        boundaries.retain(|&event| !matches!(model[event].trigger(), Trigger::Compensation(_)));
        let (interrupting, passing): (Vec<_>, Vec<_>) =
            boundaries.iter().partition(|&&event| model[event].interrupts());
        if self.traits.forks || item.repeat.is_some() {
            // The token may now wait, fail or be cancelled before its next visit begins.
            self.b.leave(Status::Success, Expr::MISSING);
        }
        let busy = self.traits.forks.then(|| self.wait_for_its_turn(id));
        self.arm(&boundaries);
        let closed = self.listen(&passing, &mut |it, event| {
            it.take_boundary(id, event);
            it.b.push(Action::Fork(vec![it.entry(event)]));
        });
        let release = |it: &mut Self| {
            if let Some(closed) = closed {
                it.b.assign(closed, true.into());
                it.pause();
            }
            busy.into_iter().for_each(|busy| it.b.assign(busy, Expr::MISSING));
        };
        let leave_by = |it: &mut Self, event: ItemId| {
            it.take_boundary(id, event);
            release(it);
            it.b.goto(it.entry(event));
        };
        let interrupting = interrupting.iter().map(|&event| (event, self.aside(|it| leave_by(it, event)))).collect();
        let mut exits = Exits { interrupting, passing, on_error: None, note: None };
        if boundaries.iter().any(|&event| matches!(model[event].trigger(), Trigger::Error(_))) {
            let handler = self.aside(|it| it.catch_error(&boundaries, &mut |it, event| it.exit(&exits, event)));
            exits.on_error = Some(handler);
        }

        let armed = self.armed.len();
        self.expose(&exits.passing);
        match &item.repeat {
            Some(repeat) => self.repeated(id, repeat, &exits),
            None => self.instance(id, &exits),
        }
        self.armed.truncate(armed);

        self.b.node = Some(self.node(id));
        let completes = (!boundaries.is_empty())
            .then(|| self.take(id, "completes", format!("{} completes", item.label()), Role::Branch, true, item.line));
        release(self);
        self.note_completion(id);
        self.go_on(id, completes);
    }

    /// Two tokens run an activity one after the other, since it has one set of slots. Gives the slot to clear after it.
    fn wait_for_its_turn(&mut self, id: ItemId) -> Slot {
        let busy = self.register(id, Register::Busy);
        self.only_if(busy.read(), |it| _ = it.b.push(Action::Await(busy.read().fails())));
        self.b.assign(busy, true.into());
        busy
    }

    fn take_boundary(&mut self, id: ItemId, event: ItemId) {
        let boundary = &self.model[event];
        let outcome = self.take(id, &boundary.id, self.boundary_words(id, event), Role::Branch, false, boundary.line);
        self.add_edge(id, event, Some(outcome), None);
        if let Trigger::Timer(timer) = self.model[event].trigger() {
            let (host, own) = (self.node(id), self.node(event));
            self.b.workflow.nodes[own.0].time_limit_of = Some((host, timer.seconds()));
        }
    }

    pub fn instance(&mut self, id: ItemId, exits: &Exits) {
        match &self.model[id].kind {
            Kind::Task(work) => self.task(id, work, exits),
            _ => self.subprocess(id, exits),
        }
    }

    /// Leaves the activity by one of its interrupting events.
    pub fn exit(&mut self, exits: &Exits, event: ItemId) {
        let is_error = matches!(self.model[event].trigger(), Trigger::Error(_));
        self.b.leave(if is_error { Status::Failed } else { Status::Cancelled }, Expr::MISSING);
        match exits.note {
            Some(note) => self.b.assign(note, (&self.model[event].id).into()),
            None => exits.interrupting.iter().filter(|(own, _)| *own == event).for_each(|(_, next)| self.b.goto(*next)),
        }
        self.stop();
    }

    /// Takes the exit that a token inside a scope has noted, if it has.
    pub fn exit_if_noted(&mut self, exits: &Exits, events: &[ItemId], note: Slot) {
        for &event in events {
            let leave = self.aside(|it| it.exit(exits, event));
            self.jump_if(note.read().same(&self.model[event].id), leave);
        }
    }

    /// Runs `body` in a scope that the activity's interrupting events can cancel.
    pub fn interruptible(&mut self, id: ItemId, exits: &Exits, body: Build<'_, 'a, 'b>) {
        let mut events = exits.events();
        events.retain(|&event| !matches!(self.model[event].trigger(), Trigger::Error(_)));
        let note = self.b.slot("#interrupted by");
        if !events.is_empty() {
            self.b.assign(note, Expr::MISSING);
        }
        let mut cancel = |it: &mut Self, event: ItemId| {
            it.b.push(Action::Interrupt);
            it.b.assign(note, (&it.model[event].id).into());
        };
        let body = self.aside(|it| it.watched(id, &events, None, &mut cancel, body));
        self.guarded(exits.on_error, Action::Scope { body });
        self.exit_if_noted(exits, &events, note);
    }

    fn subprocess(&mut self, id: ItemId, exits: &Exits) {
        let (model, item) = (self.model, &self.model[id]);
        self.begin(id);
        self.b.enter(self.node(id), self.variables.own());
        let reply = match item.kind {
            Kind::Subprocess(Subprocess::OnEvent) => Expr::MISSING,
            _ => self.call(id, self.variables.own()),
        };
        let (errors, events): (Vec<_>, Vec<_>) = (self.named_events(id).into_iter())
            .filter(|&event| model[event].host.is_some())
            .partition(|&event| matches!(model[event].trigger(), Trigger::Error(_)));
        for event in errors {
            let leave = self.aside(|it| it.exit(exits, event));
            self.jump_if(reply.clone().field("event").same(&model[event].id), leave);
        }
        self.fire_if_named(&reply, &events);
        self.interruptible(id, exits, &mut |it| {
            it.container(id, &mut |it| match &item.kind {
                Kind::Subprocess(Subprocess::AdHoc { chosen }) => it.start_chosen(id, chosen.as_ref(), &reply),
                _ => it.start_inside(id),
            });
        });
        let output = reply.field("output");
        self.end(id, Some(&output).filter(|_| self.has_mock(id) && !item.is_event_subprocess()));
        self.b.leave(Status::Success, Expr::MISSING);
    }

    pub fn start_inside(&mut self, id: ItemId) {
        let mut starts = self.model.starts(id);
        if starts.first().is_some_and(|&start| self.model[start].is_at(Position::Start)) {
            starts.sort_by_key(|&start| !matches!(self.model[start].trigger(), Trigger::None));
            starts.truncate(1);
        }
        self.start_tokens(&starts);
    }

    /// The elements of an ad hoc subprocess run if its expression lists them, or else if its mock does.
    fn start_chosen(&mut self, id: ItemId, chosen: Option<&Expr>, reply: &Expr) {
        let model = self.model;
        for element in model.starts(id) {
            let item = &model[element];
            let is_chosen = match chosen {
                Some(chosen) => Expr::apply(Op::Contains, [self.variables.resolve(chosen), (&item.id).into()]),
                None => reply.clone().field("output").field(&item.id),
            };
            self.only_if(is_chosen, |it| {
                it.take(
                    id,
                    &item.id,
                    format!("{}: {}", model[id].label(), item.label()),
                    Role::Branch,
                    false,
                    item.line,
                );
                it.b.push(Action::Fork(vec![it.entry(element)]));
            });
        }
        self.stop();
    }
}
