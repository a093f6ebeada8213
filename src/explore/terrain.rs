//! What every search of one workflow needs to know about it.

use std::cell::OnceCell;
use std::sync::Arc;

use super::relevance::Relevance;
use super::sway::Sways;
use super::{Assumption, Clash, Solver};
use crate::expr::{Concrete, Field, Kinds, Origin, Schema, Term, Text, Value, evaluate};
use crate::solve::Verdict;
use crate::workflow::{Action, Actual, Graph, Mockable, NodeId, OutcomeId, Replies, Role, StepId, Workflow};

const MOCKED_ALONE: usize = 16;

pub struct Terrain<'w> {
    pub workflow: &'w Workflow,
    pub graph: Graph,
    /// The roots. They, and those of the replies, are the same terms for any two workflows with the same nodes.
    pub input: Value,
    pub setup: Value,
    /// Values to try first where a condition is opaque.
    pub suggestions: Vec<Value>,
    /// The steps that one `cover` may spend on all the goals that its first, quick searches do not meet.
    pub patience: usize,
    /// Mocks that the replies have to come from, as far as they go.
    pub(super) given: Option<&'w indexmap::IndexMap<Text, crate::case::Mocks>>,
    /// It admits whatever a case may hold, and not only what the workflow's guesses do.
    is_open: bool,
    /// A run that needs any other mock is abandoned.
    pub(super) only_given: bool,
    /// The nodes whose code is mocked, as a last resort.
    mocked_code: Vec<NodeId>,
    replies: Vec<OnceCell<Option<Arc<Schema>>>>,
    ahead: Vec<OnceCell<Vec<(StepId, OutcomeId)>>>,
    relevance: OnceCell<Relevance>,
    sways: OnceCell<Sways>,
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
            patience: 1_500_000,
            given: None,
            is_open: false,
            only_given: true,
            mocked_code: Vec::new(),
            replies: vec![OnceCell::new(); workflow.nodes.len()],
            ahead: vec![OnceCell::new(); workflow.steps.len()],
            relevance: OnceCell::new(),
            sways: OnceCell::new(),
        }
    }

    /// The same workflow without the schemas that are only [guessed](Schema::guessed). `None` if it has none.
    /// What is infeasible here is only so for data that keeps to the guesses, unless it is there too.
    pub fn opened(&self) -> Option<Self> {
        let workflow = self.workflow;
        self.is_a_guess().then(|| Self {
            input: Term::root(Self::INPUT, like_an_object(&unguessed(&workflow.input))),
            suggestions: self.suggestions.clone(),
            patience: self.patience,
            is_open: true,
            ..Self::of(workflow)
        })
    }

    /// The same workflow with [opaque code](Replies::last_resort) mocked: each of the last few such nodes alone, and then all.
    pub fn last_resorts(&self) -> impl Iterator<Item = Self> {
        let workflow = self.workflow;
        let has_one =
            |node: &NodeId| workflow[*node].mock.replies().is_some_and(|replies| replies.last_resort.is_some());
        let all: Vec<NodeId> = workflow.node_ids().filter(has_one).collect();
        let alone: Vec<_> = all.iter().rev().take(MOCKED_ALONE).map(|node| vec![*node]).collect();
        let choices = alone.into_iter().chain((all.len() > 1).then_some(all));
        choices.map(|mocked_code| Self { mocked_code, suggestions: self.suggestions.clone(), ..Self::of(workflow) })
    }

    pub(super) fn is_a_guess(&self) -> bool {
        let outputs = self.workflow.nodes.iter().filter_map(|node| Some(&node.mock.replies()?.output));
        !self.is_open && outputs.chain([&self.workflow.input]).any(|schema| schema.guessed)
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
        let schema = self.replies[node.0].get_or_init(|| {
            let replies = match &self.workflow[node].mock {
                Mockable::Required(replies) => replies,
                Mockable::Optional(replies @ Replies { last_resort: Some(output), .. })
                    if self.mocked_code.contains(&node) =>
                {
                    &Replies { output: output.clone(), ..replies.clone() }
                }
                Mockable::Optional(replies) if replies.drafted || self.is_open && replies.output.guessed => replies,
                Mockable::Optional(replies) if replies.drafts_fail_it => {
                    return Some(nothing_or_a_failure(replies).into());
                }
                _ => return None,
            };
            Some(
                reply_schema(replies, matches!(self.workflow[node].actual, Some(Actual::Callback)), self.is_open)
                    .into(),
            )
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
                    Action::Take(outcome) => {
                        found.push((at, outcome));
                        pending.extend(self.workflow[at].next.filter(|_| self.workflow[outcome].role == Role::Retry));
                    }
                    Action::Enter { .. } | Action::Call { .. } => {}
                    _ => pending.extend(self.graph.successors(at)),
                }
            }
            found
        })
    }

    pub(super) fn sways(&self) -> &Sways {
        self.sways.get_or_init(|| Sways::of(self.workflow, &self.graph))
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

fn unguessed(schema: &Arc<Schema>) -> Arc<Schema> {
    if schema.guessed { Schema::of(schema.kinds).into() } else { schema.clone() }
}

fn nothing_or_a_failure(replies: &Replies) -> Schema {
    let mut schema = reply_schema(&Replies { statuses: vec!["failed".into()], ..replies.clone() }, false, false);
    schema.fields.shift_remove("output");
    Schema { kinds: Kinds::OBJECT | Kinds::MISSING, ..schema }
}

fn reply_schema(replies: &Replies, is_callback: bool, is_open: bool) -> Schema {
    let output = if is_open { unguessed(&replies.output) } else { replies.output.clone() };
    let events: Vec<_> = replies.events.iter().chain(replies.rare_events.iter().filter(|_| is_open)).cloned().collect();
    let words = |words: &[Text]| Schema::one_of(words.iter().map(Value::from).collect());
    let text = |example: &str| Schema { examples: vec![example.into()], ..Schema::of(Kinds::TEXT) };
    let error = text(replies.usual_error.as_deref().unwrap_or("ServiceUnavailable"));
    let mut fields = vec![
        ("status", Field::required(words(&replies.statuses))),
        ("output", Field::required(like_an_object(&output))),
        ("error", Field::required(Schema { pattern: replies.possible_errors.clone(), ..error })),
        ("message", Field::required(text("The service did not answer"))),
    ];
    fields.extend((!events.is_empty()).then(|| ("event", Field::optional(words(&events)))));
    let extras = replies.extras.iter().filter(|(_, schema)| is_open && !schema.examples.is_empty());
    fields.extend(extras.map(|(key, schema)| (*key, Field::optional(Schema::one_of(schema.examples.clone())))));
    fields.extend((!replies.users.is_empty()).then(|| ("by", Field::required(words(&replies.users)))));
    let parameters = ["query", "headers"].into_iter().filter(|_| is_callback);
    fields.extend(parameters.map(|key| (key, Field::optional(Schema::of(Kinds::OBJECT)))));
    Schema::record(fields)
}
