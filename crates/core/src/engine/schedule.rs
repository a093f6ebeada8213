//! Tokens and scopes: who runs next, who waits, and who is cancelled.

use std::collections::VecDeque;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::RunFailure;
use crate::expr::Value;
use crate::workflow::{Action, GateId, Graph, JoinPolicy, NodeId, StepId, Workflow};

/// A loop that forks on every pass is stopped here.
pub(super) const MAX_TOKENS: usize = 2_000;

#[derive(Clone, Debug)]
pub(super) struct Token {
    pub at: StepId,
    /// The id of its scope; 0 for the whole run.
    pub scope: u32,
    /// The `Entered` event of the visit that it has open.
    pub visit: Option<usize>,
    /// The id of the scope of the innermost item that it is working on; 0 for none.
    pub item: u32,
    pub later_item: bool,
    /// The call that its node's work has been given before it is made, so that calls count in the order in which they start.
    pub call: Option<u32>,
    /// It rests, and stands for two or more tokens.
    pub is_many: bool,
}

impl Token {
    pub fn at(step: StepId) -> Self {
        Self { at: step, scope: 0, visit: None, item: 0, later_item: false, call: None, is_many: false }
    }
}

/// A token at a `Wait` or a `Work` step.
#[derive(Clone, Debug)]
pub struct Sleeper {
    pub(super) token: Token,
    pub wakes: WakeTime,
    /// It fell asleep after the latest sleeper woke.
    pub is_new: bool,
}

#[derive(Clone, Debug)]
pub enum WakeTime {
    /// At this second, which may be a term.
    At(Value),
    /// Whenever a search lets it, though later than any second at which a sleeper behind it in the list has woken.
    AnyTime { overtaken_at: Option<Value>, call: Option<(NodeId, usize)> },
}

impl Sleeper {
    pub fn step(&self) -> StepId {
        self.token.at
    }
}

/// A scope that is open. The token that opened it waits here.
#[derive(Clone, Debug)]
pub(super) struct Scope {
    pub id: u32,
    pub opener: Token,
    pub holds: Holds,
}

/// What runs in a scope.
#[derive(Clone, Debug)]
pub(super) enum Holds {
    /// The body of a `Scope` step.
    Body,
    /// One of the items that run in turn. `results` are those of the items before it.
    Item { items: Arc<[Value]>, results: Arc<Vec<Value>> },
    /// An item of a list of any length, which has at least `done` before it. Those past 2 are not counted.
    /// If one of those was left unfinished, the list cannot come to its end.
    AnyItem { list: Value, done: usize, has_unfinished: bool },
    /// The scopes of items that run side by side. The slots hold the copies of the one that is `loaded`.
    Instances { results: Arc<Vec<Value>>, loaded: u32 },
    /// One of those, with its copies of the slots for the time that another is loaded.
    Instance { index: usize, saved: Arc<[Value]> },
}

#[derive(Clone, Debug, Default)]
pub(super) struct Schedule {
    /// The first is running.
    pub ready: VecDeque<Token>,
    pub sleeping: Vec<Sleeper>,
    /// At a `Join` or an `Await` step.
    pub waiting: Vec<Token>,
    pub scopes: Vec<Scope>,
    pub scopes_opened: u32,
    /// How many tokens have been cancelled.
    pub cancelled: usize,
    /// The seconds since the latest moment at which no token slept. It may be a term.
    pub elapsed: Value,
    pub failure: Option<Arc<RunFailure>>,
    /// How much large data the run has stored.
    pub built_bytes: usize,
}

impl Schedule {
    /// Every token, with those that wait for a scope to close.
    pub fn tokens(&self) -> impl Iterator<Item = &Token> {
        let sleeping = self.sleeping.iter().map(|sleeper| &sleeper.token);
        self.ready.iter().chain(sleeping).chain(&self.waiting).chain(self.scopes.iter().map(|scope| &scope.opener))
    }

    pub fn has_too_many_tokens(&self) -> bool {
        self.ready.len() + self.sleeping.len() + self.waiting.len() + self.scopes.len() > MAX_TOKENS
    }

    pub fn is_empty(&self, scope: u32) -> bool {
        self.tokens().all(|token| token.scope != scope)
    }

    /// Whether no token can move but the one that is running.
    pub fn is_alone(&self) -> bool {
        self.ready.len() + self.sleeping.len() + self.waiting.len() <= 1
    }

    /// Whether any items run side by side.
    pub fn has_instances(&self) -> bool {
        self.scopes.iter().any(|scope| matches!(scope.holds, Holds::Instances { .. }))
    }

    pub fn scope_mut(&mut self, scope: u32) -> Option<&mut Scope> {
        self.scopes.iter_mut().find(|open| open.id == scope)
    }

    /// A scope and those around it, from the inside out.
    pub fn scopes_around(&self, scope: u32) -> impl Iterator<Item = &Scope> {
        let find = |id: u32| self.scopes.iter().find(|open| open.id == id);
        std::iter::successors(find(scope), move |inner| find(inner.opener.scope))
    }

    pub fn close(&mut self, scope: u32) -> Option<Scope> {
        let at = self.scopes.iter().position(|open| open.id == scope)?;
        Some(self.scopes.remove(at))
    }

    /// Removes every token of a scope and of the scopes inside it. Their open visits stay cancelled.
    pub fn cancel(&mut self, scope: u32) {
        self.cancelled += self.tokens().filter(|token| token.scope == scope).count();
        self.ready.retain(|token| token.scope != scope);
        self.sleeping.retain(|sleeper| sleeper.token.scope != scope);
        self.waiting.retain(|token| token.scope != scope);
        while let Some(at) = self.scopes.iter().position(|inner| inner.opener.scope == scope) {
            let inner = self.scopes.remove(at);
            self.cancel(inner.id);
        }
    }

    /// Drops the latest token to sleep or to await a condition if another does the same, which then stands for both.
    pub fn merge_tokens(&mut self, workflow: &Workflow) {
        let is_like = |one: &Token, other: &Token| (one.at, one.scope) == (other.at, other.scope);
        let at_any_time = |sleeper: &Sleeper| matches!(sleeper.wakes, WakeTime::AnyTime { .. });
        if let [earlier @ .., latest] = &mut self.sleeping[..]
            && at_any_time(latest)
            && let Some(like) = earlier.iter_mut().find(|it| at_any_time(it) && is_like(&it.token, &latest.token))
        {
            (like.token.is_many, like.is_new) = (true, true);
            self.sleeping.pop();
        }
        if let [earlier @ .., latest] = &mut self.waiting[..]
            && matches!(workflow[latest.at].action, Action::Await(_))
            && let Some(like) = earlier.iter_mut().find(|token| is_like(token, latest))
        {
            like.is_many = true;
            self.waiting.pop();
        }
    }

    /// Takes one waiting token from each port of a gate that has one. `None` if that is fewer than `needed`.
    pub fn open_gate(&mut self, workflow: &Workflow, gate: GateId, scope: u32, needed: usize) -> Option<Vec<Token>> {
        let mut firsts = indexmap::IndexMap::<usize, usize, rustc_hash::FxBuildHasher>::default();
        for (at, token) in self.waiting.iter().enumerate().filter(|(_, token)| token.scope == scope) {
            if let Action::Join { gate: waited, port } = workflow[token.at].action
                && waited == gate
            {
                firsts.entry(port).or_insert(at);
            }
        }
        (firsts.len() >= needed).then(|| firsts.values().rev().map(|&at| self.waiting.remove(at)).collect())
    }

    /// A gate that waits only for the tokens that can still arrive, and for which none can.
    pub fn settled_gate(&self, workflow: &Workflow, graph: &Graph) -> Option<(GateId, u32)> {
        let gate_of = |token: &Token| match workflow[token.at].action {
            Action::Join { gate, .. } => Some(gate),
            _ => None,
        };
        let may_open = |gate: &GateId| match workflow[*gate].waits {
            JoinPolicy::ForEver => false,
            JoinPolicy::ForThoseComing => true,
            JoinPolicy::ForAllToRest => self.sleeping.is_empty(),
        };
        let mut lenient = self.waiting.iter().filter_map(|token| Some((gate_of(token).filter(may_open)?, token)));
        let settled = lenient.clone().find(|(gate, token)| {
            let others = self.tokens().filter(|other| other.scope == token.scope && gate_of(other) != Some(*gate));
            let distances = graph.distances_from(others.map(|other| other.at), |_| true);
            let is_port = |action: &Action| matches!(action, Action::Join { gate: other, .. } if other == gate);
            !workflow
                .steps
                .iter()
                .zip(distances)
                .any(|(step, distance)| distance != Graph::UNREACHABLE && is_port(&step.action))
        });
        // Gates in one loop can each reach the other: once nothing else can move, the first opens.
        let (gate, token) = settled.or_else(|| lenient.next().filter(|_| self.sleeping.is_empty()))?;
        Some((gate, token.scope))
    }

    /// Hashes where the tokens are, and gives the values that they hold. Two schedules that agree on both go on alike.
    pub fn describe(&self, hasher: &mut impl Hasher) -> Vec<Value> {
        let mut scopes: Vec<&Scope> = self.scopes.iter().collect();
        scopes.sort_by_key(|scope| scope.opener.at);
        let rank = |id: u32| scopes.iter().position(|scope| scope.id == id);
        let place = |token: &Token| (token.at, rank(token.scope), token.is_many);
        let mut values = Vec::new();
        self.ready.iter().map(place).collect::<Vec<_>>().hash(hasher);
        let mut asleep: Vec<_> = self.sleeping.iter().map(|sleeper| place(&sleeper.token)).collect();
        if self.sleeping.iter().any(|sleeper| matches!(sleeper.wakes, WakeTime::At(_))) {
            self.describe_times(&mut values);
        } else {
            // With no timer among them, they can wake in any order.
            asleep.sort();
        }
        asleep.hash(hasher);
        let mut waiting: Vec<_> = self.waiting.iter().map(place).collect();
        waiting.sort();
        waiting.hash(hasher);
        for scope in &scopes {
            (place(&scope.opener), std::mem::discriminant(&scope.holds)).hash(hasher);
            match &scope.holds {
                Holds::Body => {}
                Holds::Item { items, results } => {
                    (items.len(), results.len()).hash(hasher);
                    values.extend(items[results.len()..].iter().chain(results.iter()).cloned());
                }
                Holds::AnyItem { list, done, has_unfinished } => {
                    (done, has_unfinished).hash(hasher);
                    values.push(list.clone());
                }
                Holds::Instances { results, loaded } => {
                    rank(*loaded).hash(hasher);
                    values.extend(results.iter().cloned());
                }
                Holds::Instance { index, saved } => {
                    index.hash(hasher);
                    values.extend(saved.iter().cloned());
                }
            }
        }
        values
    }

    fn describe_times(&self, values: &mut Vec<Value>) {
        let from_now = |second: &Value| match (second.as_number(), self.elapsed.as_number()) {
            _ if *second == self.elapsed => 0.into(),
            (Some(second), Some(now)) => second.saturating_sub(now).into(),
            _ => Value::list([second.clone(), self.elapsed.clone()]),
        };
        values.extend(self.sleeping.iter().map(|sleeper| match &sleeper.wakes {
            WakeTime::At(due) => from_now(due),
            // Once that second is past, it no longer holds the sleeper back.
            WakeTime::AnyTime { overtaken_at, .. } => {
                Value::list(overtaken_at.iter().map(from_now).filter(|it| it.as_number().is_none_or(|it| it.is_zero())))
            }
        }));
    }
}
