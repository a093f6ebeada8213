//! Which rules are exceptions to which: one excuses a run only if it demands otherwise, and is not the more general.

use std::sync::Arc;

use everypath_core::explore::{Assumption, SearchSpace, Solver};
use everypath_core::expr::{Kinds, Number, Relation, Schema, Term, TermOrigin, Value};
use everypath_core::solve::Feasibility;
use everypath_core::workflow::{NodeId, RunStatus};

use super::CompiledRules;
use super::compiled_rules::Demand;
use super::meaning::Facts;
use super::record::part_of;
use crate::rule::{Condition, Effect, FieldName, VisitState};
use crate::vocabulary::{FieldKind, FieldSource, NodeKind};

pub(super) struct Excuser {
    pub demand: usize,
    /// It excuses only a run that does not succeed.
    pub only_if_stopped: bool,
}

/// How one demand stands against another.
#[derive(Clone, Copy, PartialEq)]
enum Opposition {
    /// They cannot both be met.
    Contrary,
    /// It has the run stopped, before the other can be met.
    Stops,
    /// It is an exception only if it is about some of the other's runs and no more.
    IfNarrower,
}

/// The demands of the book that can be exceptions to one.
pub(super) fn excusers(book: &CompiledRules, own: &Demand) -> Vec<Excuser> {
    let mut scopes = None;
    let others = book.demands.iter().enumerate().filter(|(_, other)| other.clause != own.clause);
    let excusers = others.filter_map(|(demand, other)| {
        let opposition = opposition(book, &own.effect, &other.effect)?;
        let scopes = scopes.get_or_insert_with(|| Scopes::of(book));
        let excuses = scopes.overlap(own.clause, other.clause)
            && !scopes.is_within(own.clause, other.clause)
            && (opposition != Opposition::IfNarrower || scopes.is_within(other.clause, own.clause));
        excuses.then_some(Excuser { demand, only_if_stopped: opposition == Opposition::Stops })
    });
    excusers.collect()
}

/// Whether a run that meets this can have been stopped for it.
fn stops(book: &CompiledRules, effect: &Effect) -> bool {
    match effect {
        Effect::Ends(status) => *status != RunStatus::Success,
        Effect::NeverEnds(status) => *status == RunStatus::Success,
        Effect::EndsWith(..) => true,
        Effect::Never(steps) => book.ways.are_essential(steps),
        _ => false,
    }
}

fn opposition(book: &CompiledRules, own: &Effect, other: &Effect) -> Option<Opposition> {
    use Effect::{ApprovesAutomatically, AtMost, Does, Ends, EndsWith, Needs, Never, NeverAutomatically, NeverEnds};
    use Effect::{Sets, Waits};
    use Opposition::{Contrary, IfNarrower, Stops};
    let onward = |steps: &[String]| steps.iter().any(|step| book.ways.is_onward(step));
    let wanted = wanted_steps(other);
    let wants_one_of = |steps: &[String]| steps.iter().any(|step| wanted.contains(&step.as_str()));
    let goes_on = || wanted.iter().any(|step| book.ways.is_onward(step));
    let (opposition, is_so) = match (own, other) {
        (Needs { what, .. }, ApprovesAutomatically(step)) if needs_a_person(what, step) => (Contrary, true),
        (Needs { .. }, Never(steps)) => {
            (Contrary, wanted_steps(own).iter().any(|it| steps.iter().any(|own| own == it)))
        }
        (Needs { before, .. }, Does { .. }) => (IfNarrower, wants_one_of(before)),
        (Needs { before, .. }, Ends(RunStatus::Success)) => (IfNarrower, before.is_empty()),
        (ApprovesAutomatically(step), NeverAutomatically(at)) => (Contrary, at.as_ref().is_none_or(|at| at == step)),
        (ApprovesAutomatically(step), Needs { what, .. }) => (Contrary, needs_a_person(what, step)),
        (Does { steps, .. }, Never(never)) if steps.iter().all(|step| never.contains(step)) => (Contrary, true),
        (Does { steps, .. }, Does { steps: ends, .. }) => (Contrary, is_cut_short(book, steps, ends)),
        (Does { steps, .. }, _) => (Stops, onward(steps) && stops(book, other)),
        (Ends(own), Ends(other)) => (Contrary, own != other),
        (Ends(own), NeverEnds(other)) => (Contrary, own == other),
        (Ends(_), EndsWith(..)) => (Stops, true),
        (Ends(RunStatus::Success), _) => (Stops, stops(book, other)),
        (EndsWith(own, _) | Sets(own, ..), EndsWith(other, _) | Sets(other, Relation::Equal, _)) if own == other => {
            (Contrary, true)
        }
        (Sets(own, ..), Sets(other, ..)) => (IfNarrower, own == other),
        (EndsWith(..), _) if stops(book, other) => (Stops, true),
        (Ends(_) | EndsWith(..), _) => (IfNarrower, goes_on()),
        (Never(steps), _) => (IfNarrower, wants_one_of(steps)),
        (NeverAutomatically(at), ApprovesAutomatically(step)) => (IfNarrower, at.as_ref().is_none_or(|at| at == step)),
        (NeverEnds(own), Ends(other)) => (IfNarrower, own == other),
        (AtMost { step, times }, AtMost { step: other, times: more }) => (IfNarrower, step == other && more > times),
        (Waits { step, .. }, Waits { step: other, .. }) => (IfNarrower, step == other),
        _ => return None,
    };
    is_so.then_some(opposition)
}

/// The steps that an effect wants a run to go to.
pub(super) fn wanted_steps(effect: &Effect) -> Vec<&str> {
    match effect {
        Effect::Does { steps, .. } => steps.iter().map(String::as_str).collect(),
        Effect::ApprovesAutomatically(step) => vec![step],
        Effect::Needs { what, .. } => {
            what.atoms().into_iter().filter(|(_, positive)| *positive).flat_map(|(atom, _)| atom.steps()).collect()
        }
        _ => Vec::new(),
    }
}

fn needs_a_person(what: &Condition, step: &str) -> bool {
    what.atoms().contains(&(&Condition::Step(step.to_owned(), VisitState::Completed), true))
}

/// Whether `ends` are ends, and `steps` lie on the way to another.
fn is_cut_short(book: &CompiledRules, steps: &[String], ends: &[String]) -> bool {
    let is_end = |id: &String| book.vocabulary.step(id).is_some_and(|step| matches!(step.kind, NodeKind::End(_)));
    let is_other = |node: NodeId| ends.iter().all(|end| book.workflow[node].id != *end);
    let nodes = || steps.iter().filter_map(|step| book.workflow.find(step));
    ends.iter().all(is_end)
        && (steps.iter().all(is_end) && nodes().all(is_other)
            || nodes()
                .flat_map(|node| book.ways.successes_after(node))
                .any(|end| book.workflow[*end].node.is_some_and(is_other)))
}

/// The runs to which each clause applies, by its words alone: the wiring, which may be at fault, has no say.
struct Scopes {
    solver: Solver,
    applies: Vec<Value>,
}

impl Scopes {
    fn of(book: &CompiledRules) -> Self {
        let space = SearchSpace::of(book.workflow);
        let named: Vec<&str> = book.clauses.iter().flat_map(|clause| clause.applies.steps()).collect();
        let run = AnyRun { book, input: &space.input, named };
        let applies = book.clauses.iter().map(|clause| run.truth(&clause.applies)).collect();
        Self { solver: space.solver().unwrap_or_default(), applies }
    }

    fn overlap(&mut self, one: usize, other: usize) -> bool {
        self.can_apply(one, other, true)
    }

    fn is_within(&mut self, inner: usize, outer: usize) -> bool {
        !self.can_apply(inner, outer, false)
    }

    /// Whether `one` can apply while `other` does, or does not.
    fn can_apply(&mut self, one: usize, other: usize, both: bool) -> bool {
        let other = if both { self.applies[other].clone() } else { self.applies[other].fails() };
        let mark = self.solver.mark();
        let verdict = self.solver.assume(&Value::all([self.applies[one].clone(), other]), Assumption::Goal);
        self.solver.rewind(mark);
        verdict != Feasibility::Impossible
    }
}

/// A run of any workflow with this vocabulary.
struct AnyRun<'a> {
    book: &'a CompiledRules<'a>,
    input: &'a Value,
    named: Vec<&'a str>,
}

impl AnyRun<'_> {
    const OUTCOMES: [VisitState; 6] = [
        VisitState::Completed,
        VisitState::AutoApproved,
        VisitState::Rejected,
        VisitState::Failed,
        VisitState::TimedOut,
        VisitState::Withdrawn,
    ];

    /// `family` keeps fields, states and the status apart.
    fn free(family: u32, index: usize, schema: Schema) -> Value {
        Term::root(TermOrigin { group: u32::MAX - family, index: index as u32 }, Arc::new(schema))
    }
}

impl Facts for AnyRun<'_> {
    fn field(&self, name: &FieldName) -> Value {
        let fields = &self.book.vocabulary.fields;
        let Some(index) = fields.iter().position(|field| field.name == *name) else { return Value::Missing };
        if fields[index].home == FieldSource::Input {
            return part_of(self.input, &fields[index]);
        }
        let step = (fields[index].kind == FieldKind::Integer).then_some(Number::ONE);
        Self::free(0, index, Schema { step, ..Schema::of(kinds_of(fields[index].kind) | Kinds::MISSING) })
    }

    fn was(&self, step: Option<&str>, state: VisitState) -> Value {
        let node = step.and_then(|id| self.book.workflow.find(id)).map_or(0, |node| node.0 + 1);
        let own = Self::free(1, node * 8 + state as usize, Schema::of(Kinds::BOOL));
        let others: Vec<Value> = match (step, state) {
            (None, _) => self.named.iter().map(|step| self.was(Some(step), state)).collect(),
            (_, VisitState::Reached) => Self::OUTCOMES.map(|outcome| self.was(step, outcome)).into(),
            _ => Vec::new(),
        };
        Value::any(others.into_iter().chain([own]))
    }

    fn ends(&self, status: RunStatus) -> Value {
        let statuses = RunStatus::ALL.iter().map(|status| status.as_str().into()).collect();
        Self::free(2, 0, Schema::one_of(statuses)).same(&status.as_str().into())
    }
}

pub(super) fn kinds_of(kind: FieldKind) -> Kinds {
    match kind {
        FieldKind::Number | FieldKind::Integer => Kinds::NUMBER,
        FieldKind::Boolean => Kinds::BOOL,
        FieldKind::Text | FieldKind::Date => Kinds::TEXT,
        FieldKind::List => Kinds::LIST,
        FieldKind::Unknown => Kinds::JSON,
    }
}
