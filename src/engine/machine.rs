//! The step function, which both running a case and exploring paths use.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::scales::Scales;
use super::schedule::{MAX_TOKENS, Schedule, Scope, Token};
use super::table::{Evaluated, Remembered};
use super::{Call, Ending, Event, Fired, Probes, Run, RunFailure, World};
use crate::expr::{
    Abandoned, Concrete, Expr, Failure, Kinds, Number, Op, Slot, Stop, Time, Unit, Value, apply, evaluate,
};
use crate::workflow::{Action, Each, GateId, Graph, NodeId, RunStatus, Status, StepId, TableId, Waits, Workflow};

/// A run in progress. It can be wound back to a [`Mark`], which is how a search backtracks.
pub struct Machine<'w> {
    workflow: &'w Workflow,
    probes: &'w Probes,
    schedule: Schedule,
    slots: Vec<Value>,
    counts: Vec<Counts>,
    events: Vec<Event>,
    /// Kept only once a mark has been taken.
    undo: Option<Vec<Undo>>,
    tables: FxHashMap<TableId, Remembered>,
    graph: Option<Graph>,
    conditions: Vec<Value>,
    scales: Scales,
}

#[derive(Clone, Copy, Default)]
struct Counts {
    calls: u32,
    /// The visits within one item, and that item.
    passes: u32,
    item: u32,
}

enum Undo {
    Slot(Slot, Value),
    Counts(NodeId, Counts),
}

#[derive(Clone)]
pub struct Mark {
    schedule: Schedule,
    events: usize,
    undo: usize,
}

/// What becomes of the running token after its step.
enum Then {
    Next,
    Goto(StepId),
    /// It waits somewhere in the schedule.
    Parked,
    Fail(Arc<RunFailure>),
    End(Ending),
}

impl<'w> Machine<'w> {
    pub fn new(workflow: &'w Workflow, probes: &'w Probes, input: Value, setup: Value, clock: Time) -> Self {
        let mut slots = Vec::with_capacity(workflow.slots.len());
        slots.extend([input, setup, clock.into()]);
        slots.resize(workflow.slots.len(), Value::Missing);
        let mut schedule = Schedule::default();
        schedule.ready.push_back(Token { at: workflow.start, scope: 0, visit: None, item: 0, later_item: false });
        Self {
            workflow,
            probes,
            schedule,
            slots,
            counts: vec![Counts::default(); workflow.nodes.len()],
            events: Vec::with_capacity(64),
            undo: None,
            tables: FxHashMap::default(),
            graph: None,
            conditions: Vec::new(),
            scales: Scales::default(),
        }
    }

    /// Makes this the middle of some run: one token at `step`, and `slots` as they are given.
    pub fn jump_in(&mut self, step: StepId, slots: Vec<Value>) {
        self.slots = slots;
        self.schedule.ready[0].at = step;
    }

    pub fn mark(&mut self) -> Mark {
        Mark {
            schedule: self.schedule.clone(),
            events: self.events.len(),
            undo: self.undo.get_or_insert_default().len(),
        }
    }

    pub fn rewind(&mut self, mark: &Mark) {
        self.schedule.clone_from(&mark.schedule);
        self.events.truncate(mark.events);
        for undo in self.undo.get_or_insert_default().drain(mark.undo..).rev() {
            match undo {
                Undo::Slot(slot, value) => self.slots[slot.0 as usize] = value,
                Undo::Counts(node, counts) => self.counts[node.0] = counts,
            }
        }
    }

    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// The latest error that a handler has taken.
    pub fn latest_failure(&self) -> Option<&RunFailure> {
        self.schedule.failure.as_deref()
    }

    pub fn slots(&self) -> &[Value] {
        &self.slots
    }

    pub fn run(&self, ending: Ending) -> Run {
        Run::from_events(self.workflow, &self.events, ending)
    }

    /// The step that runs next, unless a waiting token has to be woken first.
    pub fn next_step(&self) -> Option<StepId> {
        self.schedule.ready.front().map(|token| token.at)
    }

    /// Whether the running token is in a loop over items, past the first.
    pub fn in_later_item(&self) -> bool {
        self.schedule.ready.front().is_some_and(|token| token.later_item)
    }

    /// The steps of the tokens that will move by themselves, the running one first.
    pub fn positions(&self) -> impl Iterator<Item = StepId> {
        let moving = self.schedule.tokens().count() - self.schedule.scopes.len();
        self.schedule.tokens().take(moving).map(|token| token.at)
    }

    /// Hashes where the tokens are, and gives the values that open loops hold.
    pub fn hash_control(&self, hasher: &mut impl Hasher) -> impl Iterator<Item = &Value> {
        let Schedule { ready, sleeping, scopes, elapsed, .. } = &self.schedule;
        for token in self.schedule.tokens() {
            (token.at, scopes.iter().position(|scope| scope.id == token.scope)).hash(hasher);
        }
        (ready.len(), sleeping.iter().map(|(due, _)| due - elapsed).collect::<Vec<_>>()).hash(hasher);
        scopes.iter().for_each(|scope| (scope.items.len(), scope.results.len()).hash(hasher));
        scopes.iter().flat_map(|scope| scope.items.iter().chain(scope.results.iter()))
    }

    /// Runs one step, and gives the run's ending once it has one.
    pub fn step(&mut self, world: &mut dyn World) -> Result<Option<Ending>, Abandoned> {
        let Some(mut token) = self.schedule.ready.front().cloned() else {
            return self.wake(world);
        };
        self.watch(token.at);
        let then = match self.act(&mut token, world) {
            Ok(then) => then,
            Err(Stop::Abandoned) => return Err(Abandoned),
            Err(Stop::Failed(failure)) => {
                self.schedule.ready.pop_front();
                return Ok(self.fail_in_data(token, *failure));
            }
        };
        self.schedule.ready.pop_front();
        match then {
            Then::Next => self.advance(token, world),
            Then::Goto(at) => {
                self.schedule.ready.push_front(Token { at, ..token });
                Ok(None)
            }
            Then::Parked => Ok(None),
            Then::Fail(failure) => Ok(self.fail(token, failure, false)),
            Then::End(ending) => Ok(Some(ending)),
        }
    }

    fn watch(&mut self, step: StepId) {
        for index in self.probes.at(step, &self.slots) {
            let value = evaluate(&self.probes.list[index].when, &self.slots, &mut Concrete)
                .map_or(Value::FALSE, |value| value.holds());
            if value != Value::FALSE {
                self.events.push(Event::Probed(index, value));
            }
        }
    }

    /// Does the step of `token`, which stays first in line meanwhile.
    fn act(&mut self, token: &mut Token, world: &mut dyn World) -> Result<Then, Stop> {
        let step = &self.workflow[token.at];
        match &step.action {
            Action::Pass => {}
            Action::Enter { node, input } => {
                self.leave(token, Status::Success, Value::Missing);
                let counts = self.counts_mut(*node);
                counts.passes = if counts.item == token.item { counts.passes + 1 } else { 1 };
                counts.item = token.item;
                let pass = counts.passes;
                let input = evaluate(input, &self.slots, world);
                token.visit = Some(self.events.len());
                self.events.push(Event::Entered {
                    node: *node,
                    input: input.as_ref().cloned().unwrap_or_default(),
                    pass,
                });
                input?;
            }
            Action::Leave { status, output } => {
                let output = evaluate(output, &self.slots, world)?;
                self.leave(token, *status, output);
            }
            Action::Take(outcome) => self.events.push(Event::Took { outcome: *outcome, later_item: token.later_item }),
            Action::Assign(values) => {
                let results = values
                    .iter()
                    .map(|(_, value)| evaluate(value, &self.slots, world))
                    .collect::<Result<Vec<_>, _>>()?;
                values.iter().zip(results).try_for_each(|((slot, _), value)| self.store(*slot, value))?;
            }
            Action::Branch(arms) => {
                self.conditions.clear();
                Expr::evaluate_in_turn(
                    arms.iter().map(|arm| &arm.when.expr),
                    &self.slots,
                    world,
                    &mut self.conditions,
                )?;
                if let Some(arm) = arms.get(world.branch(token.at, &self.conditions)?) {
                    return Ok(Then::Goto(arm.next));
                }
            }
            Action::Call { node, input, into, again } => {
                let input = evaluate(input, &self.slots, world)?;
                let retried =
                    evaluate(again, &self.slots, world)?.is_true().then(|| self.slots[into.0 as usize].clone());
                let reply = world.reply(*node, self.counts[node.0].calls as usize, &input, retried.as_ref())?;
                self.counts_mut(*node).calls += 1;
                self.set(*into, reply.clone());
                self.events.push(Event::Called(Call { node: *node, input, reply }));
            }
            Action::Table { table: id, into } => {
                let table = &self.workflow[*id];
                let evaluated = match self.undo {
                    Some(_) => self.tables.entry(*id).or_insert_with(|| Remembered::new(table)).evaluate(
                        table,
                        &self.slots,
                        world,
                    )?,
                    None => Evaluated::of(table, &self.slots, world)?,
                };
                evaluated.check_overlap(table, world)?;
                self.events.push(Event::Fired(Fired { table: *id, matches: evaluated.matches }));
                self.store(*into, evaluated.result)?;
            }
            Action::Fork(starts) => {
                if self.schedule.has_too_many_tokens() {
                    return Err(Stop::past_limit(format!("the run has more than {MAX_TOKENS} parallel branches")));
                }
                self.schedule.ready.extend(starts.iter().map(|&at| Token { at, visit: None, ..token.clone() }))
            }
            Action::Join { gate, .. } => {
                self.schedule.waiting.push(token.clone());
                let ports = self.workflow[*gate].ports;
                match self.open_gate(*gate, token.scope, ports) {
                    Some(through) => *token = through,
                    None => return Ok(Then::Parked),
                }
            }
            Action::Scope { body } => return Ok(self.open_scope(token, *body, Arc::default(), Arc::default())),
            Action::Each(each) => {
                let items = evaluate(&each.items, &self.slots, world)?.spread(world)?.unwrap_or_default();
                return Ok(self.next_item(token, each, items.into(), Arc::default()));
            }
            Action::Wait(length) => {
                let length = evaluate(length, &self.slots, world)?;
                let due = self.seconds(length).saturating_add(self.schedule.elapsed);
                self.schedule.sleeping.push((due, token.clone()));
                return Ok(Then::Parked);
            }
            Action::Await(_) => {
                self.schedule.waiting.push(token.clone());
                return Ok(Then::Parked);
            }
            Action::Interrupt => {
                self.schedule.cancel(token.scope);
                self.schedule.ready.push_front(token.clone());
            }
            Action::Raise { error, message, accident } => {
                let (error, message) = (evaluate(error, &self.slots, world)?, evaluate(message, &self.slots, world)?);
                return Ok(Then::Fail(RunFailure { node: step.node, error, message, accident: *accident }.into()));
            }
            Action::Reraise => {
                let [error, message] =
                    ["error", "message"].map(|key| self.slots[Workflow::ERROR.0 as usize].field(key));
                let again = |failure: &RunFailure| Then::Fail(RunFailure { error, message, ..*failure }.into());
                return Ok(self.schedule.failure.as_deref().map_or(Then::Next, again));
            }
            Action::End { status, output } => {
                let output = evaluate(output, &self.slots, world)?;
                self.leave(token, Status::Success, output.clone());
                return Ok(Then::End(Ending::Finished { status: *status, output, failure: None }));
            }
        }
        Ok(Then::Next)
    }

    /// Sets a slot to a value that the workflow has computed, which may have grown past the limits.
    fn store(&mut self, slot: Slot, value: Value) -> Result<(), Stop> {
        self.scales.admit(&value, &mut self.schedule.built_bytes)?;
        self.set(slot, value);
        Ok(())
    }

    fn set(&mut self, slot: Slot, value: Value) {
        let old = std::mem::replace(&mut self.slots[slot.0 as usize], value);
        if let Some(undo) = &mut self.undo {
            undo.push(Undo::Slot(slot, old));
        }
    }

    fn counts_mut(&mut self, node: NodeId) -> &mut Counts {
        if let Some(undo) = &mut self.undo {
            undo.push(Undo::Counts(node, self.counts[node.0]));
        }
        &mut self.counts[node.0]
    }

    fn leave(&mut self, token: &mut Token, status: Status, output: Value) {
        if let Some(visit) = token.visit.take() {
            self.events.push(Event::Left { visit, status, output });
        }
    }

    /// The seconds that a wait adds to the schedule. One that is a term moves the clock at once.
    fn seconds(&mut self, length: Value) -> Number {
        match length {
            Value::Number(amount) | Value::Time(Time { unit: Unit::Duration, amount, .. }) => {
                return amount.max(Number::ZERO);
            }
            Value::Term(_) => {
                let of_seconds = apply(&Op::Multiply, &[Time::new(Unit::Duration, 1).into(), length.clone()]);
                self.pass_time(apply(&Op::Select, &[length.is(Kinds::NUMBER), of_seconds, length]));
            }
            _ => {}
        }
        Number::ZERO
    }

    fn pass_time(&mut self, duration: Value) {
        self.set(Workflow::NOW, apply(&Op::Add, &[self.slots[Workflow::NOW.0 as usize].clone(), duration]));
    }

    /// The one token that goes on, if enough ports have one.
    fn open_gate(&mut self, gate: GateId, scope: u32, needed: usize) -> Option<Token> {
        let mut tokens = self.schedule.open_gate(self.workflow, gate, scope, needed)?;
        let through = tokens.pop();
        tokens.iter_mut().for_each(|token| self.leave(token, Status::Success, Value::Missing));
        through
    }

    /// Parks `token` as the opener of a new scope, and makes it the scope's first token.
    fn open_scope(&mut self, token: &mut Token, body: StepId, items: Arc<[Value]>, results: Arc<Vec<Value>>) -> Then {
        self.schedule.scopes_opened += 1;
        let (id, opener) = (self.schedule.scopes_opened, token.clone());
        (token.scope, token.visit) = (id, None);
        if !items.is_empty() {
            token.item = id;
            token.later_item |= !results.is_empty();
        }
        self.schedule.scopes.push(Scope { id, opener, items, results });
        Then::Goto(body)
    }

    fn next_item(&mut self, token: &mut Token, each: &Each, items: Arc<[Value]>, results: Arc<Vec<Value>>) -> Then {
        let done = !results.is_empty() && each.done.is_some_and(|slot| self.slots[slot.0 as usize].is_true());
        let Some(item) = items.get(results.len()).filter(|_| !done) else {
            self.set(each.into, Value::list(results.iter().cloned()));
            return Then::Next;
        };
        self.set(each.item, item.clone());
        self.set(each.index, results.len().into());
        self.open_scope(token, each.body, items, results)
    }

    /// Moves a token past its step. If it ends there, so may its scope, or the run.
    fn advance(&mut self, mut token: Token, world: &mut dyn World) -> Result<Option<Ending>, Abandoned> {
        loop {
            if let Some(at) = self.workflow[token.at].next {
                self.schedule.ready.push_front(Token { at, ..token });
                return Ok(None);
            }
            self.leave(&mut token, Status::Success, Value::Missing);
            if !self.schedule.is_empty(token.scope) {
                return Ok(None);
            }
            let Some(Scope { opener, items, mut results, .. }) = self.schedule.close(token.scope) else {
                return match evaluate(&self.workflow.output, &self.slots, world) {
                    Ok(output) => Ok(Some(Ending::Finished { status: RunStatus::Success, output, failure: None })),
                    Err(Stop::Failed(failure)) => Ok(self.fail_in_data(token, Failure { fatal: true, ..*failure })),
                    Err(Stop::Abandoned) => Err(Abandoned),
                };
            };
            token = opener;
            if let Action::Each(each) = &self.workflow[token.at].action {
                Arc::make_mut(&mut results).push(self.slots[each.result.0 as usize].clone());
                if let Then::Goto(at) = self.next_item(&mut token, each, items, results) {
                    self.schedule.ready.push_front(Token { at, ..token });
                    return Ok(None);
                }
            }
        }
    }

    fn fail_in_data(&mut self, token: Token, Failure { error, message, fatal }: Failure) -> Option<Ending> {
        let failure = RunFailure { node: self.workflow[token.at].node, error, message, accident: true };
        self.fail(token, failure.into(), fatal)
    }

    /// Hands a failure outwards until a handler takes it. Gives the run's ending if none does.
    fn fail(&mut self, mut token: Token, failure: Arc<RunFailure>, fatal: bool) -> Option<Ending> {
        loop {
            if let Some(at) = self.workflow[token.at].on_error.filter(|_| !fatal) {
                self.set(
                    Workflow::ERROR,
                    Value::object([("error", failure.error.clone()), ("message", failure.message.clone())]),
                );
                self.schedule.failure = Some(failure);
                self.schedule.ready.push_front(Token { at, ..token });
                return None;
            }
            self.leave(&mut token, Status::Failed, Value::Missing);
            self.schedule.cancel(token.scope);
            match self.schedule.close(token.scope) {
                Some(scope) => token = scope.opener,
                None => {
                    return Some(Ending::Finished {
                        status: RunStatus::Failed,
                        output: evaluate(&self.workflow.failed_output, &self.slots, &mut Concrete).unwrap_or_default(),
                        failure: Some(Arc::unwrap_or_clone(failure)),
                    });
                }
            }
        }
    }

    /// With no token ready: one whose condition now holds, else one at a gate that no other can reach, else a sleeper.
    fn wake(&mut self, world: &mut dyn World) -> Result<Option<Ending>, Abandoned> {
        for index in 0..self.schedule.waiting.len() {
            let at = self.schedule.waiting[index].at;
            if let Action::Await(condition) = &self.workflow[at].action {
                let holds = match evaluate(condition, &self.slots, world) {
                    Err(Stop::Abandoned) => return Err(Abandoned),
                    result => result.map_or(Value::FALSE, |value| value.holds()),
                };
                if world.branch(at, &[holds])? == 0 {
                    let token = self.schedule.waiting.remove(index);
                    return self.advance(token, world);
                }
            }
        }
        if !self.schedule.waiting.is_empty() && self.workflow.gates.iter().any(|gate| gate.waits != Waits::ForEver) {
            let graph = self.graph.get_or_insert_with(|| Graph::of(self.workflow));
            if let Some(token) = self
                .schedule
                .settled_gate(self.workflow, graph)
                .and_then(|(gate, scope)| self.open_gate(gate, scope, 1))
            {
                return self.advance(token, world);
            }
        }
        let Some((token, seconds)) = self.schedule.wake() else {
            let waiting = self.schedule.waiting.iter().map(|token| &self.workflow[token.at]);
            let at_fault = waiting.min_by_key(|step| !matches!(step.action, Action::Join { .. }));
            return Ok(Some(Ending::Stuck { node: at_fault.and_then(|step| step.node) }));
        };
        if !seconds.is_zero() {
            self.pass_time(Time::new(Unit::Duration, seconds).into());
        }
        self.advance(token, world)
    }
}
