//! The rules of a workflow, made ready to judge runs.

mod exception;
mod lookup;
mod watch;

use std::ops::Range;
use std::sync::OnceLock;

use everypath_core::case::Setting;
use everypath_core::explore::NamedTexts;
use everypath_core::expr::Number;
use everypath_core::workflow::{NodeId, RunStatus, Workflow};

pub(super) use self::exception::Excuser;
pub(super) use self::watch::{FieldOrigin, WatchList};
use super::reachability::Reachability;
use crate::rule::{Condition, Effect, Operand, Rule, VisitState};
use crate::rules_file::Entry;
use crate::vocabulary::{FieldSource, NodeKind, Vocabulary};

pub struct CompiledRules<'w> {
    pub workflow: &'w Workflow,
    pub vocabulary: Vocabulary,
    pub(super) entries: Vec<Entry>,
    pub(super) clauses: Vec<Clause>,
    pub(super) demands: Vec<Demand>,
    pub(super) reachability: Reachability<'w>,
    /// The texts that the workflow and the rules compare fields with.
    pub named_texts: NamedTexts,
    /// What must be recorded of a run to judge it by every clause.
    pub(super) watch: WatchList,
}

/// One rule of a requirement, prepared for judging runs.
pub(super) struct Clause {
    /// The position of the rule's requirement in `CompiledRules::entries`.
    pub entry: usize,
    pub rule: Rule,
    pub applies: Condition,
    pub demands: Range<usize>,
    /// Whether the clause only restates another as a prohibition. Such a clause excuses runs and gives drafts, and
    /// needs no proof of its own.
    pub derived: bool,
    /// The visits that trigger the rule, each of one node or, with `None`, of any. Mishaps before a trigger do not
    /// count.
    pub triggers: Vec<(Option<NodeId>, VisitState)>,
    /// Whether the rule's condition asks how the run ended, so that nothing comes after its trigger.
    pub is_triggered_by_the_end: bool,
}

/// One thing that a rule demands.
pub(super) struct Demand {
    pub clause: usize,
    pub effect: Effect,
    excusers: OnceLock<Vec<Excuser>>,
    /// For a `waits` effect, the time limit or delay that the workflow gives the node, in seconds.
    pub wait: Option<Number>,
}

impl<'w> CompiledRules<'w> {
    /// Compiles the entries' rules. Rules that name something which the workflow lacks are left out.
    pub fn new(workflow: &'w Workflow, entries: impl IntoIterator<Item = Entry>) -> Self {
        let mut rules = Self {
            workflow,
            vocabulary: Vocabulary::of(workflow),
            entries: entries.into_iter().collect(),
            clauses: Vec::new(),
            demands: Vec::new(),
            reachability: Reachability::of(workflow),
            named_texts: NamedTexts::of(workflow),
            watch: WatchList::default(),
        };
        for entry in 0..rules.entries.len() {
            for rule in rules.entries[entry].reading.rules().to_vec() {
                if rule.misfits(&rules.vocabulary).is_empty() {
                    let prohibitions = prohibitions_in(&rule);
                    rules.add(entry, rule, false);
                    prohibitions.into_iter().for_each(|rule| rules.add(entry, rule, true));
                }
            }
        }

        rules.watch = WatchList::of(&rules, 0..rules.clauses.len());
        rules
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
            let wait = if let Effect::Waits { node, .. } = &effect { self.wait_of(node) } else { None };
            self.demands.push(Demand { clause, effect, excusers: OnceLock::new(), wait });
        }
        let applies = rule.applies().unwrap_or(Condition::All(Vec::new()));
        let (mut triggers, mut is_triggered_by_the_end) = (Vec::new(), false);
        for (atom, positive) in applies.atoms() {
            match atom {
                Condition::Node(node, state) if positive => triggers.push((self.workflow.find(node), *state)),
                Condition::AnyNode(state) if positive => triggers.push((None, *state)),
                Condition::RunEnds(_) => is_triggered_by_the_end |= positive,
                _ => {}
            }
            for field in atom.fields().into_iter().filter_map(|name| self.vocabulary.field(name)) {
                match &field.home {
                    FieldSource::OutputOf(node) | FieldSource::SentTo(node) => triggers
                        .extend([VisitState::Completed, VisitState::Rejected].map(|it| (self.workflow.find(node), it))),
                    FieldSource::Output => is_triggered_by_the_end |= positive,
                    FieldSource::Input => {}
                }
            }
        }
        let demands = first..self.demands.len();
        self.clauses.push(Clause { entry, rule, applies, demands, derived, triggers, is_triggered_by_the_end });
    }

    fn wait_of(&self, node: &str) -> Option<Number> {
        self.reachability.wait_of(self.workflow.find(node)?, self.vocabulary.node(node)?.kind == NodeKind::Delay)
    }

    /// The ids of the requirements that the run of this setting breaks, with no exception to excuse it.
    pub fn broken_by(&self, setting: &Setting) -> Vec<String> {
        let Some(run) = self.replay(setting) else { return Vec::new() };
        let broken = self.proper_demands().filter(|demand| run.is_conflict(*demand).is_true());
        let mut ids: Vec<String> = broken.map(|demand| self.requirement_of(demand).id.clone()).collect();
        ids.dedup();
        ids
    }

    /// The demands that can be exceptions to `demand`. They are found on first use, since that takes the solver and
    /// most rules need none.
    pub(super) fn excusers_of(&self, demand: usize) -> &[Excuser] {
        self.demands[demand].excusers.get_or_init(|| exception::excusers(self, &self.demands[demand]))
    }

    /// A clause, followed by the clauses that can be exceptions to it.
    pub(super) fn with_exceptions(&self, clause: usize) -> impl Iterator<Item = usize> {
        let excusers = self.clauses[clause].demands.clone().flat_map(|demand| self.excusers_of(demand));
        [clause].into_iter().chain(excusers.map(|excuser| self.demands[excuser.demand].clause))
    }

    /// The demands of all the clauses that are not derived from another.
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

/// Splits `needs a and b` into two demands, so that an exception to one leaves the other standing.
fn parts_of(effect: &Effect) -> Vec<Effect> {
    match effect {
        Effect::Needs { what: Condition::All(parts), before } => {
            parts.iter().map(|part| Effect::Needs { what: part.clone(), before: before.clone() }).collect()
        }
        other => vec![other.clone()],
    }
}

/// Restates each `needs` effect on data as a prohibition: `needs days <= 5 before book` becomes
/// `IF not days <= 5 THEN never book`.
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
