//! What every search of one workflow needs to know about it.

use std::cell::OnceCell;
use std::sync::Arc;

use super::relevance::Relevance;
use super::{Assumption, Clash, Solver};
use crate::expr::{Concrete, Field, Kinds, Origin, Schema, Term, Text, Value, evaluate};
use crate::solve::Verdict;
use crate::workflow::{Action, Actual, Graph, Mockable, NodeId, OutcomeId, Replies, StepId, Workflow};

pub struct Terrain<'w> {
    pub workflow: &'w Workflow,
    pub graph: Graph,
    /// The roots. They, and those of the replies, are the same terms for any two workflows with the same nodes.
    pub input: Value,
    pub setup: Value,
    /// Values to try first where a condition is opaque.
    pub suggestions: Vec<Value>,
    /// Mocks that the replies have to come from. A run that needs any other is abandoned.
    pub(super) given: Option<&'w indexmap::IndexMap<Text, crate::case::Mocks>>,
    replies: Vec<OnceCell<Option<Arc<Schema>>>>,
    ahead: Vec<OnceCell<Vec<(StepId, OutcomeId)>>>,
    relevance: OnceCell<Relevance>,
}

impl<'w> Terrain<'w> {
    pub const INPUT: Origin = Origin { group: 0, index: 0 };

    pub fn of(workflow: &'w Workflow) -> Self {
        Self {
            workflow,
            graph: Graph::of(workflow),
            input: Term::root(Self::INPUT, like_an_object(&workflow.input)),
            setup: Term::root(Origin { group: 0, index: 1 }, workflow.setup.clone()),
            suggestions: Vec::new(),
            given: None,
            replies: vec![OnceCell::new(); workflow.nodes.len()],
            ahead: vec![OnceCell::new(); workflow.steps.len()],
            relevance: OnceCell::new(),
        }
    }

    /// A solver that has assumed the workflow's constraints, unless those clash.
    pub fn solver(&self) -> Result<Solver, Clash> {
        let mut solver = Solver::default();
        solver.suggest(self.suggestions.iter().cloned());
        for (index, constraint) in self.workflow.constraints.iter().enumerate() {
            // One that goes through a list cannot be assumed. The replay of each witness still checks it.
            if let Ok(holds) = evaluate(&constraint.holds.expr, std::slice::from_ref(&self.input), &mut Concrete)
                && solver.assume(&holds, Assumption::Constraint(index)) == Verdict::Impossible
            {
                return Err(Clash::of(self, &mut solver, &holds, Assumption::Constraint(index)));
            }
        }
        Ok(solver)
    }

    /// The reply to one call of a node, or `Missing` if the node needs no mock.
    pub fn reply(&self, node: NodeId, call: usize) -> Value {
        let schema = self.replies[node.0].get_or_init(|| match &self.workflow[node].mock {
            Mockable::Required(replies) => {
                Some(reply_schema(replies, matches!(self.workflow[node].actual, Some(Actual::Callback))).into())
            }
            _ => None,
        });
        schema.clone().map_or(Value::Missing, |schema| {
            Term::root(Origin { group: node.0 as u32 + 1, index: call as u32 }, schema)
        })
    }

    /// The node whose reply comes from this origin.
    pub fn replier(origin: Origin) -> Option<NodeId> {
        origin.group.checked_sub(1).map(|node| NodeId(node as usize))
    }

    /// Where an option of a `Branch` step goes. `None` if the token ends there.
    pub fn target(&self, step: StepId, option: usize) -> Option<StepId> {
        match &self.workflow[step].action {
            Action::Branch(arms) if option < arms.len() => Some(arms[option].next),
            _ => self.workflow[step].next,
        }
    }

    /// The outcomes that can be taken first after an option of a `Branch` step, before another node is entered.
    pub fn outcomes_ahead(&self, step: StepId, option: usize) -> &[(StepId, OutcomeId)] {
        let Some(start) = self.target(step, option) else { return &[] };
        self.ahead[start.0].get_or_init(|| {
            let (mut pending, mut seen, mut found) = (vec![start], rustc_hash::FxHashSet::default(), Vec::new());
            while let Some(at) = pending.pop() {
                match self.workflow[at].action {
                    _ if !seen.insert(at) => {}
                    Action::Take(outcome) => found.push((at, outcome)),
                    Action::Enter { .. } | Action::Call { .. } => {}
                    _ => pending.extend(self.graph.successors(at)),
                }
            }
            found
        })
    }

    pub(super) fn relevance(&self) -> &Relevance {
        self.relevance.get_or_init(|| Relevance::of(self.workflow))
    }

    /// Searches keep the clock at its default, so they prove nothing if a condition reads it.
    pub fn reads_the_clock(&self) -> bool {
        self.relevance().reads_the_clock
    }
}

/// Where anything is allowed, people still expect an object.
fn like_an_object(schema: &Arc<Schema>) -> Arc<Schema> {
    if schema.kinds == Kinds::OBJECT || !schema.kinds.meets(Kinds::OBJECT) || !schema.examples.is_empty() {
        return schema.clone();
    }
    Schema { examples: vec![Value::empty_object()], ..Schema::clone(schema) }.into()
}

fn reply_schema(replies: &Replies, is_callback: bool) -> Schema {
    let words = |words: &[Text]| Schema::one_of(words.iter().map(Value::from).collect());
    let text = |example: &str| Field::required(Schema { examples: vec![example.into()], ..Schema::of(Kinds::TEXT) });
    let mut fields = vec![
        ("status", Field::required(words(&replies.statuses))),
        ("output", Field::required(like_an_object(&replies.output))),
        ("error", text(replies.usual_error.as_deref().unwrap_or("ServiceUnavailable"))),
        ("message", text("The service did not answer")),
    ];
    fields.extend((!replies.events.is_empty()).then(|| ("event", Field::optional(words(&replies.events)))));
    fields.extend((!replies.users.is_empty()).then(|| ("by", Field::required(words(&replies.users)))));
    let parameters = ["query", "headers"].into_iter().filter(|_| is_callback);
    fields.extend(parameters.map(|key| (key, Field::optional(Schema::of(Kinds::OBJECT)))));
    Schema::record(fields)
}
