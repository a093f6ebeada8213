//! The tokens and scopes of a run: which token runs next, which tokens wait, and which are cancelled.

use std::collections::VecDeque;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::RunFailure;
use crate::expr::Value;
use crate::workflow::{Action, GateId, Graph, JoinPolicy, NodeId, StepId, Workflow};

/// The most tokens that a run may have. This stops a loop that forks on every pass.
pub(super) const MAX_TOKENS: usize = 2_000;

#[derive(Clone, Debug)]
pub(super) struct Token {
    pub at: StepId,
    /// The id of the token's scope, or 0 for the scope of the whole run.
    pub scope: u32,
    /// The position of the `Entered` event of the visit that the token has open.
    pub visit: Option<usize>,
    /// The id of the scope of the innermost item that the token is working on, or 0 outside any loop over items.
    pub item: u32,
    pub later_item: bool,
    /// The number reserved for the token's next call while its node works, so that calls are numbered in the order in
    /// which their work starts.
    pub call: Option<u32>,
    /// Whether this token, which sleeps or waits, stands for two or more tokens at the same step.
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
    /// Whether the token fell asleep after the last time that any sleeper woke.
    pub is_new: bool,
}

#[derive(Clone, Debug)]
pub enum WakeTime {
    /// The sleeper wakes at this second, which may be a term.
    At(Value),
    /// The sleeper wakes whenever a search chooses, but after `overtaken_at`: the last second at which a sleeper later
    /// in the list has woken.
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
    pub content: ScopeContent,
}

/// What runs in a scope.
#[derive(Clone, Debug)]
pub(super) enum ScopeContent {
    /// The body of a `Scope` step.
    Body,
    /// One of the items that run in turn. `results` are those of the items before it.
    Item { items: Arc<[Value]>, results: Arc<Vec<Value>> },
    /// An item of a list of unknown length. `done` counts the items before it, with 2 meaning two or more. If an
    /// earlier item was left unfinished, the loop cannot reach the end of the list.
    AnyItem { list: Value, done: usize, has_unfinished: bool },
    /// A group of items that run side by side, each in a scope of its own. The slots hold the copies of the item whose
    /// scope is `loaded`.
    Instances { results: Arc<Vec<Value>>, loaded: u32 },
    /// One of the items that run side by side. `saved` holds its copies of the local slots while another item is
    /// loaded.
    Instance { index: usize, saved: Arc<[Value]> },
}

#[derive(Clone, Debug, Default)]
pub(super) struct Schedule {
    /// The tokens that can move. The first of them is the running token.
    pub ready: VecDeque<Token>,
    pub sleeping: Vec<Sleeper>,
    /// The tokens that wait at a `Join` or an `Await` step.
    pub waiting: Vec<Token>,
    pub scopes: Vec<Scope>,
    pub scopes_opened: u32,
    /// How many tokens have been cancelled.
    pub cancelled: usize,
    /// The seconds since the latest moment at which no token slept. It may be a term.
    pub elapsed: Value,
    pub failure: Option<Arc<RunFailure>>,
    /// How many bytes of large values the run has stored.
    pub built_bytes: usize,
}

impl Schedule {
    /// Every token, including those that wait for a scope to close.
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
        self.scopes.iter().any(|scope| matches!(scope.content, ScopeContent::Instances { .. }))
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

    /// Drops the token that most recently began to sleep or to await a condition, if another token does so at the same
    /// step. That other token then stands for both.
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

    /// Removes and returns one waiting token from each port of a gate that has one. Returns `None` if fewer than
    /// `needed` ports have a token.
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

    /// Finds a gate that can open with empty ports, because it waits only for tokens that can still arrive and none
    /// can. Returns the gate and the scope of its tokens.
    pub fn settled_gate(&self, workflow: &Workflow, graph: &Graph) -> Option<(GateId, u32)> {
        let gate_of = |token: &Token| match workflow[token.at].action {
            Action::Join { gate, .. } => Some(gate),
            _ => None,
        };
        let may_open = |gate: &GateId| match workflow[*gate].waits {
            JoinPolicy::ForEver => false,
            JoinPolicy::ForThoseComing => true,
            JoinPolicy::ForSleepersToo => self.sleeping.is_empty(),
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
        // Gates in the same loop can each reach the other, so the first of them opens once nothing else can move.
        let (gate, token) = settled.or_else(|| if self.sleeping.is_empty() { lenient.next() } else { None })?;
        Some((gate, token.scope))
    }

    /// Hashes the positions of the tokens, and returns the values that they hold. Two schedules with the same hash and
    /// the same values behave the same from here on.
    pub fn hash_control(&self, hasher: &mut impl Hasher) -> Vec<Value> {
        let mut scopes: Vec<&Scope> = self.scopes.iter().collect();
        scopes.sort_by_key(|scope| scope.opener.at);
        let rank = |id: u32| scopes.iter().position(|scope| scope.id == id);
        let place = |token: &Token| (token.at, rank(token.scope), token.is_many);
        let mut values = Vec::new();
        self.ready.iter().map(place).collect::<Vec<_>>().hash(hasher);
        let mut asleep: Vec<_> = self.sleeping.iter().map(|sleeper| place(&sleeper.token)).collect();
        if self.sleeping.iter().any(|sleeper| matches!(sleeper.wakes, WakeTime::At(_))) {
            self.push_waking_times(&mut values);
        } else {
            // When no sleeper has a fixed waking time, the sleepers can wake in any order.
            asleep.sort();
        }
        asleep.hash(hasher);
        let mut waiting: Vec<_> = self.waiting.iter().map(place).collect();
        waiting.sort();
        waiting.hash(hasher);
        for scope in &scopes {
            (place(&scope.opener), std::mem::discriminant(&scope.content)).hash(hasher);
            match &scope.content {
                ScopeContent::Body => {}
                ScopeContent::Item { items, results } => {
                    (items.len(), results.len()).hash(hasher);
                    values.extend(items[results.len()..].iter().chain(results.iter()).cloned());
                }
                ScopeContent::AnyItem { list, done, has_unfinished } => {
                    (done, has_unfinished).hash(hasher);
                    values.push(list.clone());
                }
                ScopeContent::Instances { results, loaded } => {
                    rank(*loaded).hash(hasher);
                    values.extend(results.iter().cloned());
                }
                ScopeContent::Instance { index, saved } => {
                    index.hash(hasher);
                    values.extend(saved.iter().cloned());
                }
            }
        }
        values
    }

    fn push_waking_times(&self, values: &mut Vec<Value>) {
        let from_now = |second: &Value| match (second.as_number(), self.elapsed.as_number()) {
            _ if *second == self.elapsed => 0.into(),
            (Some(second), Some(now)) => second.saturating_sub(now).into(),
            _ => Value::list([second.clone(), self.elapsed.clone()]),
        };
        values.extend(self.sleeping.iter().map(|sleeper| match &sleeper.wakes {
            WakeTime::At(due) => from_now(due),
            // Once the second `overtaken_at` is in the past, it no longer limits when the sleeper can wake.
            WakeTime::AnyTime { overtaken_at, .. } => {
                Value::list(overtaken_at.iter().map(from_now).filter(|it| it.as_number().is_none_or(|it| it.is_zero())))
            }
        }));
    }
}
