//! The rules of a workflow, made ready to judge runs.

use std::ops::Range;
use std::sync::OnceLock;

use everypath_core::case::Setting;
use everypath_core::explore::NamedTexts;
use everypath_core::expr::Number;
use everypath_core::workflow::{NodeId, RunStatus, Workflow};

use super::exception::{self, Excuser};
use super::reachability::Reachability;
use super::record::Watch;
use crate::rule::{Condition, Effect, Operand, Rule, VisitState};
use crate::rules_file::Entry;
use crate::vocabulary::{FieldSource, NodeKind, Vocabulary};

pub struct CompiledRules<'w> {
    pub workflow: &'w Workflow,
    pub vocabulary: Vocabulary,
    pub(super) entries: Vec<Entry>,
    pub(super) clauses: Vec<Clause>,
    pub(super) demands: Vec<Demand>,
    pub(super) ways: Reachability<'w>,
    /// Those of the workflow and of the rules.
    pub named_texts: NamedTexts,
    /// Of every clause.
    pub(super) watch: Watch,
}

/// One rule of a requirement.
pub(super) struct Clause {
    /// Its position in the book's entries.
    pub entry: usize,
    pub rule: Rule,
    pub applies: Condition,
    pub demands: Range<usize>,
    /// It only restates another, to excuse runs and to give drafts, and needs no proof of its own.
    pub derived: bool,
    /// The visits that set it off, of a node or of any. Mishaps before one do not count.
    pub triggers: Vec<(Option<NodeId>, VisitState)>,
    /// It asks how the run ended, so nothing comes after its trigger.
    pub is_set_off_by_the_end: bool,
}

/// One thing that a rule demands.
pub(super) struct Demand {
    pub clause: usize,
    pub effect: Effect,
    excusers: OnceLock<Vec<Excuser>>,
    /// For `waits`, the seconds that the workflow has there.
    pub wait: Option<Number>,
}

impl<'w> CompiledRules<'w> {
    /// Rules that name something which the workflow lacks are left out.
    pub fn new(workflow: &'w Workflow, entries: impl IntoIterator<Item = Entry>) -> Self {
        let mut book = Self {
            workflow,
            vocabulary: Vocabulary::of(workflow),
            entries: entries.into_iter().collect(),
            clauses: Vec::new(),
            demands: Vec::new(),
            ways: Reachability::of(workflow),
            named_texts: NamedTexts::of(workflow),
            watch: Watch::default(),
        };
        for entry in 0..book.entries.len() {
            for rule in book.entries[entry].reading.rules().to_vec() {
                if rule.misfits(&book.vocabulary).is_empty() {
                    let prohibitions = prohibitions_in(&rule);
                    book.add(entry, rule, false);
                    prohibitions.into_iter().for_each(|rule| book.add(entry, rule, true));
                }
            }
        }

        book.watch = Watch::of(&book, 0..book.clauses.len());
        book
    }

    fn add(&mut self, entry: usize, rule: Rule, derived: bool) {
        for (atom, _) in rule.conditions().flat_map(Condition::atoms) {
            let constants = match atom {
                Condition::Compare(left, _, right) => vec![left, right],
                Condition::OneOf(_, members) => members.iter().collect(),
                _ => Vec::new(),
            };
            for (field, constant) in
                atom.fields().into_iter().flat_map(|field| constants.iter().map(move |it| (field, it)))
            {
                if let (Some(name), Operand::Text(text)) = (field.0.last(), constant) {
                    self.named_texts.add(name, text);
                }
            }
        }
        let (clause, first) = (self.clauses.len(), self.demands.len());
        for effect in rule.effects.iter().flat_map(parts_of) {
            let wait = if let Effect::Waits { step, .. } = &effect { self.wait_of(step) } else { None };
            self.demands.push(Demand { clause, effect, excusers: OnceLock::new(), wait });
        }
        let applies = rule.applies().unwrap_or(Condition::All(Vec::new()));
        let (mut triggers, mut is_set_off_by_the_end) = (Vec::new(), false);
        for (atom, positive) in applies.atoms() {
            match atom {
                Condition::Step(step, state) if positive => triggers.push((self.workflow.find(step), *state)),
                Condition::AnyStep(state) if positive => triggers.push((None, *state)),
                Condition::RunEnds(_) => is_set_off_by_the_end |= positive,
                _ => {}
            }
            for field in atom.fields().into_iter().filter_map(|name| self.vocabulary.field(name)) {
                match &field.home {
                    FieldSource::OutputOf(step) | FieldSource::SentTo(step) => triggers
                        .extend([VisitState::Completed, VisitState::Rejected].map(|it| (self.workflow.find(step), it))),
                    FieldSource::Output => is_set_off_by_the_end |= positive,
                    FieldSource::Input => {}
                }
            }
        }
        let demands = first..self.demands.len();
        self.clauses.push(Clause { entry, rule, applies, demands, derived, triggers, is_set_off_by_the_end });
    }

    fn wait_of(&self, step: &str) -> Option<Number> {
        self.ways.wait_of(self.workflow.find(step)?, self.vocabulary.step(step)?.kind == NodeKind::Delay)
    }

    /// The ids of the requirements that the run of this setting breaks, with no exception to excuse it.
    pub fn broken_by(&self, setting: &Setting) -> Vec<String> {
        let Some(run) = self.replay(setting) else { return Vec::new() };
        let broken = self.proper_demands().filter(|demand| run.is_conflict(*demand).is_true());
        let mut ids: Vec<String> = broken.map(|demand| self.requirement_of(demand).id.clone()).collect();
        ids.dedup();
        ids
    }

    /// The demands that can be exceptions to this one. Finding them takes the solver, and most rules need none.
    pub(super) fn excusers_of(&self, demand: usize) -> &[Excuser] {
        self.demands[demand].excusers.get_or_init(|| exception::excusers(self, &self.demands[demand]))
    }

    /// A clause, and those that can be exceptions to it.
    pub(super) fn with_exceptions(&self, clause: usize) -> impl Iterator<Item = usize> {
        let excusers = self.clauses[clause].demands.clone().flat_map(|demand| self.excusers_of(demand));
        [clause].into_iter().chain(excusers.map(|excuser| self.demands[excuser.demand].clause))
    }

    pub(super) fn proper_demands(&self) -> impl Iterator<Item = usize> {
        self.clauses.iter().filter(|clause| !clause.derived).flat_map(|clause| clause.demands.clone())
    }

    pub(super) fn clause_of(&self, demand: usize) -> &Clause {
        &self.clauses[self.demands[demand].clause]
    }

    pub(super) fn requirement_of(&self, demand: usize) -> &Entry {
        &self.entries[self.clause_of(demand).entry]
    }
}

/// `needs a and b` is two demands, so that an exception to one leaves the other standing.
fn parts_of(effect: &Effect) -> Vec<Effect> {
    match effect {
        Effect::Needs { what: Condition::All(parts), before } => {
            parts.iter().map(|part| Effect::Needs { what: part.clone(), before: before.clone() }).collect()
        }
        other => vec![other.clone()],
    }
}

/// What each need of data forbids: `needs days <= 5 before book` is `IF not days <= 5 THEN never book`.
fn prohibitions_in(rule: &Rule) -> Vec<Rule> {
    let of_effect = |effect: Effect| {
        let Effect::Needs { what, before } = effect else { return None };
        let is_of_data = |(atom, _): &(&Condition, bool)| !atom.fields().is_empty();
        what.atoms().iter().all(is_of_data).then_some(())?;
        let compared = what.atoms().into_iter().filter(|(atom, _)| !matches!(atom, Condition::Given(_)));
        let given: Vec<_> = compared.flat_map(|(atom, _)| atom.fields()).cloned().map(Condition::Given).collect();
        let when = Condition::all(rule.applies().into_iter().chain(given).chain([Condition::Not(Box::new(what))]));
        let effect = if before.is_empty() { Effect::NeverEnds(RunStatus::Success) } else { Effect::Never(before) };
        Some(Rule { when, unless: None, effects: vec![effect] })
    };
    rule.effects.iter().flat_map(parts_of).filter_map(of_effect).collect()
}

/// The conditions that all have to be true for this one to be.
pub(super) fn conjuncts(condition: &Condition) -> &[Condition] {
    if let Condition::All(parts) = condition { parts } else { std::slice::from_ref(condition) }
}
