//! Tokens and scopes: who runs next, who waits, and who is cancelled.

use std::collections::VecDeque;
use std::sync::Arc;

use super::RunFailure;
use crate::expr::{Number, Value};
use crate::workflow::{Action, GateId, Graph, StepId, Waits, Workflow};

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
}

/// A scope that is open. The token that opened it waits here.
#[derive(Clone, Debug)]
pub(super) struct Scope {
    pub id: u32,
    pub opener: Token,
    /// For an `Each`: its items, and the results of those that are done.
    pub items: Arc<[Value]>,
    pub results: Arc<Vec<Value>>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Schedule {
    /// The first is running.
    pub ready: VecDeque<Token>,
    /// At a `Wait` step, each with the second at which it wakes.
    pub sleeping: Vec<(Number, Token)>,
    /// At a `Join` or an `Await` step.
    pub waiting: Vec<Token>,
    pub scopes: Vec<Scope>,
    pub scopes_opened: u32,
    /// Seconds on the virtual clock, counting only waits whose length is concrete.
    pub elapsed: Number,
    pub failure: Option<Arc<RunFailure>>,
    /// How much large data the run has stored.
    pub built_bytes: usize,
}

impl Schedule {
    /// Every token, with those that wait for a scope to close.
    pub fn tokens(&self) -> impl Iterator<Item = &Token> {
        let sleeping = self.sleeping.iter().map(|(_, token)| token);
        self.ready.iter().chain(sleeping).chain(&self.waiting).chain(self.scopes.iter().map(|scope| &scope.opener))
    }

    pub fn has_too_many_tokens(&self) -> bool {
        self.ready.len() + self.sleeping.len() + self.waiting.len() + self.scopes.len() > MAX_TOKENS
    }

    pub fn is_empty(&self, scope: u32) -> bool {
        self.tokens().all(|token| token.scope != scope)
    }

    pub fn close(&mut self, scope: u32) -> Option<Scope> {
        let at = self.scopes.iter().position(|open| open.id == scope)?;
        Some(self.scopes.remove(at))
    }

    /// Removes every token of a scope and of the scopes inside it. Their open visits stay cancelled.
    pub fn cancel(&mut self, scope: u32) {
        self.ready.retain(|token| token.scope != scope);
        self.sleeping.retain(|(_, token)| token.scope != scope);
        self.waiting.retain(|token| token.scope != scope);
        while let Some(at) = self.scopes.iter().position(|inner| inner.opener.scope == scope) {
            let inner = self.scopes.remove(at);
            self.cancel(inner.id);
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
            Waits::ForEver => false,
            Waits::ForThoseComing => true,
            Waits::ForAllToRest => self.sleeping.is_empty(),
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

    /// The sleeper that is due first, with the seconds that pass until then.
    pub fn wake(&mut self) -> Option<(Token, Number)> {
        let (at, _) = self.sleeping.iter().enumerate().min_by_key(|(_, (due, _))| *due)?;
        let (due, token) = self.sleeping.remove(at);
        Some((token, due - std::mem::replace(&mut self.elapsed, due)))
    }
}
