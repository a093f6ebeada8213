//! All that some rules need to know of a run so far. Two runs with the same record and the same future are judged alike.

use everypath_core::engine::{Call, Ending, Event};
use everypath_core::expr::{Expr, Value};
use everypath_core::workflow::{Action, Cause, Mockable, NodeId, RunStatus, Status, StepId, Workflow};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::CompiledRules;
use super::compiled_rules::conjuncts;
use super::lookup::nodes_past;
use super::meaning::Facts;
use crate::rule::{Condition, Effect, FieldName, VisitState};
use crate::vocabulary::{FieldSource, NamedField};

/// What a record holds, in its order.
#[derive(Default)]
pub(super) struct Watch {
    pub demands: IndexSet<usize, FxBuildHasher>,
    states: IndexSet<(Option<NodeId>, VisitState), FxBuildHasher>,
    pub fields: IndexMap<FieldName, (Source, NamedField), FxBuildHasher>,
    /// Each outside node whose result is a fact, with the nodes that show a run to have gone round it.
    lookups: IndexMap<NodeId, FxHashSet<NodeId>, FxBuildHasher>,
    /// Some rule demands a value, which a table that gives null may withhold.
    minds_gaps: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    Input,
    Reply(NodeId),
    Computed(NodeId),
    Sent(NodeId),
    Output,
}

#[derive(Clone)]
pub(super) struct Record<'b> {
    pub book: &'b CompiledRules<'b>,
    pub watch: &'b Watch,
    seen: Vec<bool>,
    tallies: Vec<Tally>,
    values: Vec<Value>,
    /// A reply counts once its visit has ended with it.
    pending: Vec<Value>,
    /// For each `needs ... before`, whether it was met when the first of its steps was entered.
    guards: Vec<Value>,
    /// For each lookup, the reply that its first call would get, and whether the run has gone round it.
    facts: Vec<Value>,
    skipped: Vec<bool>,
    /// There has been a mishap, after which a run may well do without a lookup.
    has_had_a_mishap: bool,
    /// The item of a list in which the latest event was.
    item: u32,
    /// That some table has given null for plausible data.
    pub gap: Value,
    pub status: Option<RunStatus>,
    /// The workflow itself has broken the run.
    pub has_crashed: bool,
    /// It has stopped for the outside world, or has run out of time.
    pub is_cut_short: bool,
}

/// A run without the facts that it has not looked up.
pub(super) struct AsLookedUp<'r, 'b>(pub &'r Record<'b>);

#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    /// The mishaps that no trigger has come after.
    pub mishaps: Mishaps,
    /// For `does`, 1 while it is done. For `at most`, the visits. For an automatic approval, the visits without one.
    pub count: u32,
}

/// Where a run has had mishaps. A trigger in one item of a list does not make up for a mishap in another.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Mishaps {
    #[default]
    None,
    /// In this item, or with 0 outside any.
    In(u32),
    InSeveralItems,
}

impl Mishaps {
    fn and_one_in(self, item: u32) -> Self {
        match self {
            Self::None | Self::In(0) => Self::In(item),
            Self::In(own) if item == own || item == 0 => self,
            _ => Self::InSeveralItems,
        }
    }

    fn after_a_trigger_in(self, item: u32) -> Self {
        if item == 0 || self == Self::In(0) || self == Self::In(item) { Self::None } else { self }
    }
}

impl Watch {
    /// Only the clauses that are watched can excuse a run.
    pub fn of(book: &CompiledRules, clauses: impl IntoIterator<Item = usize>) -> Self {
        let mut watch = Self::default();

        let node = |id: &str| book.workflow.find(id);
        for clause in clauses {
            let rule = &book.clauses[clause].rule;
            watch.demands.extend(book.clauses[clause].demands.clone());
            watch.states.extend(rule.steps().into_iter().map(|step| (node(step), VisitState::Reached)));
            watch.states.extend(rule.conditions().flat_map(Condition::atoms).filter_map(|(atom, _)| match atom {
                Condition::Step(step, state) => Some((node(step), *state)),
                Condition::AnyStep(state) => Some((None, *state)),
                _ => None,
            }));
            for effect in &rule.effects {
                match effect {
                    Effect::NeverAutomatically(step) => {
                        _ = watch.states.insert((step.as_deref().and_then(node), VisitState::AutoApproved))
                    }

                    Effect::Sets(..) => watch.minds_gaps = true,
                    _ => {}
                }
            }
            for field in rule.fields().into_iter().filter_map(|name| book.vocabulary.field(name)) {
                let is_outside = |node: &NodeId| matches!(book.workflow[*node].mock, Mockable::Required(_));
                let source = match &field.home {
                    FieldSource::Input => Some(Source::Input),
                    FieldSource::Output => Some(Source::Output),
                    FieldSource::SentTo(step) => node(step).map(Source::Sent),
                    FieldSource::OutputOf(step) => {
                        node(step).map(|it| if is_outside(&it) { Source::Reply(it) } else { Source::Computed(it) })
                    }
                };
                watch.fields.extend(source.map(|source| (field.name.clone(), (source, field.clone()))));
            }
        }
        for (source, _) in watch.fields.values() {
            if let Source::Reply(lookup) = *source {
                watch.lookups.entry(lookup).or_insert_with(|| nodes_past(book, lookup));
            }
        }
        watch.lookups.retain(|_, past| !past.is_empty());
        watch
    }

    /// The nodes whose visits change a record. `None` if that may be any.
    pub fn nodes(&self, book: &CompiledRules) -> Option<FxHashSet<NodeId>> {
        let mut nodes: FxHashSet<NodeId> = self.states.iter().map(|(node, _)| *node).collect::<Option<_>>()?;
        nodes.extend(self.fields.values().filter_map(|(source, _)| match source {
            Source::Reply(node) | Source::Computed(node) | Source::Sent(node) => Some(*node),
            Source::Input | Source::Output => None,
        }));
        let is_its_timer =
            |timer: &NodeId| book.workflow[*timer].time_limit_of.is_some_and(|(host, _)| nodes.contains(&host));
        let timers: Vec<NodeId> = book.workflow.node_ids().filter(is_its_timer).collect();
        nodes.extend(timers);
        Some(nodes)
    }

    /// Where the input and the replies that a record holds are kept.
    pub fn sources(&self, book: &CompiledRules) -> Vec<Expr> {
        let within = |whole: Expr, field: &NamedField| field.path.iter().fold(whole, |it, key| it.field(key.as_str()));
        let replies = |replier: NodeId| {
            book.ways.steps_of(replier).iter().filter_map(|step| match book.workflow[*step].action {
                Action::Call { into, .. } => Some(into.read().field("output")),
                _ => None,
            })
        };
        let of_field = |(source, field): &(Source, NamedField)| match *source {
            Source::Input => vec![within(Workflow::INPUT.read(), field)],
            Source::Reply(node) => replies(node).map(|whole| within(whole, field)).collect(),
            _ => Vec::new(),
        };
        self.fields.values().flat_map(of_field).collect()
    }

    /// The workflow's expressions whose values end up in a record, each with its step.
    pub fn exprs(&self, book: &CompiledRules) -> Vec<(StepId, Expr)> {
        let workflow = book.workflow;
        let mut exprs = Vec::new();
        for (at, step) in workflow.steps.iter().enumerate() {
            for (source, field) in self.fields.values() {
                let wholes = match (*source, &step.action) {
                    (Source::Output, Action::End { output, .. }) => vec![output],
                    (Source::Output, action) if step.next.is_none() || matches!(action, Action::Raise { .. }) => {
                        vec![&workflow.output, &workflow.failed_output]
                    }
                    (Source::Computed(node), Action::Leave { output, .. }) if step.node == Some(node) => vec![output],
                    (Source::Sent(own), Action::Call { node, input, .. }) if own == *node => vec![input],
                    _ => continue,
                };
                let part = |whole: &Expr| field.path.iter().fold(whole.clone(), |it, key| it.field(key.as_str()));
                exprs.extend(wholes.into_iter().map(|whole| (StepId(at), part(whole))));
            }
        }
        exprs
    }
}

/// Whether a visit that ended so was in this state.
pub(super) fn shows(status: Status, state: VisitState) -> bool {
    let own = match status {
        Status::Success | Status::Approved => VisitState::Completed,
        Status::AutoApproved => VisitState::AutoApproved,
        Status::Rejected => VisitState::Rejected,
        Status::Failed => VisitState::Failed,
        Status::TimedOut => VisitState::TimedOut,
        Status::Cancelled => VisitState::Withdrawn,
    };
    state == own || state == VisitState::Reached
}

pub(super) fn part_of(whole: &Value, field: &NamedField) -> Value {
    field.path.iter().fold(whole.clone(), |value, key| value.field(key))
}

impl<'b> Record<'b> {
    /// `first_reply` gives what the first call of a node gets, whether or not it is made.
    pub fn new(
        book: &'b CompiledRules<'b>,
        watch: &'b Watch,
        input: &Value,
        first_reply: impl Fn(NodeId) -> Value,
    ) -> Self {
        let mut record = Self {
            book,
            watch,
            seen: vec![false; watch.states.len()],
            tallies: vec![Tally::default(); watch.demands.len()],
            values: vec![Value::Missing; watch.fields.len()],
            pending: vec![Value::Missing; watch.fields.len()],
            guards: vec![Value::Missing; watch.demands.len()],
            facts: watch.lookups.keys().map(|node| first_reply(*node)).collect(),
            skipped: vec![false; watch.lookups.len()],
            has_had_a_mishap: false,
            item: 0,
            gap: Value::FALSE,
            status: None,
            has_crashed: false,
            is_cut_short: false,
        };
        record.set(Source::Input, input);
        record
    }

    /// Takes in the event at position `at`.
    pub fn follow(&mut self, events: &[Event], at: usize) {
        match &events[at] {
            Event::Entered { node, item, .. } => {
                self.item = *item;
                self.enter(*node)
            }
            Event::Left { visit, status, output } if let Event::Entered { node, item, .. } = events[*visit] => {
                self.item = item;
                self.leave(node, *status, output)
            }
            Event::Called(call) => self.call(call),
            Event::Fired(fired) if self.watch.minds_gaps => {
                let gap =
                    self.book.named_texts.plausible_gap(self.book.workflow, &fired.gives_null(self.book.workflow));
                self.gap = if self.gap == gap { gap } else { Value::any([self.gap.clone(), gap]) };
            }
            _ => {}
        }
    }

    pub fn end(&mut self, ending: &Ending) {
        self.status = ending.status();
        self.has_crashed = ending.is_crash();
        self.is_cut_short =
            self.status == Some(RunStatus::Waiting) || ending.failure().is_some_and(|it| it.cause == Cause::TimeLimit);
        if let Ending::Finished { output, .. } = ending {
            self.set(Source::Output, output);
        }
    }

    /// The lookups that the run has gone round, each with the reply that it would have got.
    pub fn skipped_lookups(&self) -> impl Iterator<Item = (NodeId, &Value)> {
        let lookups = self.watch.lookups.keys().copied().zip(&self.facts).zip(&self.skipped);
        lookups.filter(|(_, is_skipped)| **is_skipped).map(|(lookup, _)| lookup)
    }

    /// Whether a need is met. A fact that was not looked up can leave it unmet, and cannot meet it.
    pub fn meets(&self, need: &Condition) -> Value {
        if self.skipped.contains(&true) {
            Value::all([self.truth(need), AsLookedUp(self).truth(need)])
        } else {
            self.truth(need)
        }
    }

    /// Whether a rule applies, by what the run has looked up or by the facts.
    pub fn applies(&self, condition: &Condition) -> Value {
        if self.skipped.contains(&true) {
            Value::any([self.truth(condition), AsLookedUp(self).truth(condition)])
        } else {
            self.truth(condition)
        }
    }

    fn enter(&mut self, node: NodeId) {
        let (book, id) = (self.book, self.book.workflow[node].id.as_str());
        if let Some((host, _)) = book.workflow[node].time_limit_of {
            self.time_out(host);
        }
        for (at, (lookup, past)) in self.watch.lookups.iter().enumerate() {
            if *lookup == node {
                (self.facts[at], self.skipped[at]) = (Value::Missing, false);
            } else if past.contains(&node) && !self.has_had_a_mishap {
                self.skipped[at] = !self.facts[at].is_missing();
            }
        }
        let among = |steps: &[String]| steps.iter().any(|step| step == id);
        for (at, demand) in self.watch.demands.iter().enumerate() {
            let count = self.tallies[at].count;
            let sets_it_off = |trigger: &_| matches!(*trigger, (Some(own), VisitState::Reached) if own == node);
            if book.clause_of(*demand).triggers.iter().any(sets_it_off) {
                self.tallies[at].mishaps = self.tallies[at].mishaps.after_a_trigger_in(self.item);
            }
            self.tallies[at].count = match &book.demands[*demand].effect {
                Effect::Needs { what, before } if among(before) && self.guards[at].is_missing() => {
                    self.guards[at] = self.meets(what);
                    count
                }
                Effect::Does { steps, .. } if among(steps) => 1,
                Effect::Does { after, .. } if among(after) => 0,
                Effect::ApprovesAutomatically(step) if step == id => (count + 1).min(2),
                Effect::AtMost { step, times } if step == id => count.min(*times).saturating_add(1),
                _ => count,
            };
        }
        self.see(node, |state| state == VisitState::Reached);
        for source in [Source::Reply(node), Source::Computed(node), Source::Sent(node)] {
            self.set(source, &Value::Missing);
        }
    }

    fn time_out(&mut self, node: NodeId) {
        self.see(node, |state| state == VisitState::TimedOut);
        self.turn_out(node, Status::TimedOut);
    }

    fn call(&mut self, call: &Call) {
        self.set(Source::Sent(call.node), &call.input);
        for (at, (source, field)) in self.watch.fields.values().enumerate() {
            if *source == Source::Reply(call.node) {
                self.pending[at] = part_of(&call.reply.field("output"), field);
            }
        }
    }

    fn leave(&mut self, node: NodeId, status: Status, output: &Value) {
        self.see(node, |state| shows(status, state));
        self.set(Source::Computed(node), output);
        for (at, _) in self.watch.fields.values().enumerate().filter(|(_, it)| it.0 == Source::Reply(node)) {
            let reply = std::mem::take(&mut self.pending[at]);
            if matches!(status, Status::Success | Status::Approved | Status::Rejected) {
                self.values[at] = reply;
            }
        }
        self.turn_out(node, status);
    }

    fn turn_out(&mut self, node: NodeId, status: Status) {
        let book = self.book;
        let is_mishap = book.ways.is_mishap(node, status);
        self.has_had_a_mishap |= is_mishap && !self.watch.lookups.is_empty();
        let is_trigger = |(own, state): &(Option<NodeId>, _)| own.is_none_or(|it| it == node) && shows(status, *state);
        for (tally, demand) in self.tallies.iter_mut().zip(&self.watch.demands) {
            match &book.demands[*demand].effect {
                Effect::Does { .. } | Effect::Ends(_) | Effect::EndsWith(..) | Effect::Sets(..) => {
                    match book.clause_of(*demand).triggers.iter().find(|trigger| is_trigger(trigger)) {
                        // A rule that a step's start sets off holds however that step ends, but not whatever befalls others meanwhile.
                        Some((Some(_), VisitState::Reached)) => {}
                        Some(_) => tally.mishaps = tally.mishaps.after_a_trigger_in(self.item),
                        None if is_mishap => tally.mishaps = tally.mishaps.and_one_in(self.item),
                        None => {}
                    }
                }
                Effect::ApprovesAutomatically(step) if status == Status::AutoApproved => {
                    tally.count = tally.count.saturating_sub((book.workflow[node].id == *step).into());
                }
                _ => {}
            }
        }
    }

    fn see(&mut self, node: NodeId, is_shown: impl Fn(VisitState) -> bool) {
        let is_own = !self.book.workflow[node].borrowed;
        for (seen, (asked, state)) in self.seen.iter_mut().zip(&self.watch.states) {
            *seen |= asked.map_or(is_own, |asked| asked == node) && is_shown(*state);
        }
    }

    fn set(&mut self, source: Source, whole: &Value) {
        for (value, (_, field)) in self.values.iter_mut().zip(self.watch.fields.values()).filter(|it| it.1.0 == source)
        {
            *value = part_of(whole, field);
        }
    }

    pub fn has_been(&self, step: Option<&str>, state: VisitState) -> bool {
        let node = step.and_then(|id| self.book.workflow.find(id));
        self.watch.states.get_index_of(&(node, state)).is_some_and(|at| self.seen[at])
    }

    pub fn has_reached(&self, step: &str) -> bool {
        self.has_been(Some(step), VisitState::Reached)
    }

    /// With its guard, which is `Missing` until one of the steps is entered.
    pub fn tally_of(&self, demand: usize) -> (Tally, &Value) {
        let at = self.watch.demands.get_index_of(&demand).expect("only watched demands are judged");
        (self.tallies[at], &self.guards[at])
    }

    /// What the input alone has to meet for the clause to apply.
    pub fn input_conditions(&self, clause: usize) -> impl Iterator<Item = Value> {
        let is_input = |name: &&FieldName| self.watch.fields.get(*name).is_some_and(|it| it.0 == Source::Input);
        let is_of_input =
            move |(atom, _): &(&Condition, bool)| !atom.fields().is_empty() && atom.fields().iter().all(is_input);
        let parts = conjuncts(&self.book.clauses[clause].applies).iter();
        parts.filter(move |part| part.atoms().iter().all(is_of_input)).map(|part| self.truth(part))
    }

    /// All of the record: what is settled, and the values, which may be terms.
    pub fn contents(&self) -> (impl std::hash::Hash, impl Iterator<Item = &Value>) {
        let values = self.values.iter().chain(&self.pending).chain(&self.guards).chain(&self.facts).chain([&self.gap]);
        // Items are told apart only from the current one.
        let places = [Mishaps::None, Mishaps::In(0), Mishaps::In(self.item)];
        let tallies: Vec<_> =
            self.tallies.iter().map(|tally| (tally.count, places.iter().position(|it| *it == tally.mishaps))).collect();
        ((&self.seen, tallies, &self.skipped, self.has_had_a_mishap), values)
    }

    /// `false` only if the clause applies to no run that goes on from here. A step is `ahead` if a token is in it or can come to it.
    pub fn may_apply(&self, clause: usize, ahead: &impl Fn(&str) -> bool) -> bool {
        conjuncts(&self.book.clauses[clause].applies).iter().all(|part| match part {
            Condition::Step(step, state) => {
                self.has_been(Some(step), *state)
                    || ahead(step)
                    || *state == VisitState::TimedOut && self.has_reached(step)
            }
            _ => true,
        })
    }

    /// `false` only if no run that goes on from here fails to meet the demand.
    pub fn may_break(&self, demand: usize, ahead: &impl Fn(&str) -> bool) -> bool {
        let may_reach = |step: &String| self.has_reached(step) || ahead(step);
        let (Tally { count, .. }, guard) = self.tally_of(demand);
        match &self.book.demands[demand].effect {
            Effect::Needs { .. } if !guard.is_missing() => !guard.is_true(),
            Effect::Needs { what, before } => {
                !self.is_for_good(what) && (before.is_empty() || before.iter().any(|step| ahead(step)))
            }
            Effect::Does { after, .. } => count == 0 || after.iter().any(|step| ahead(step)),
            Effect::Never(steps) => steps.iter().any(may_reach),
            Effect::NeverAutomatically(Some(step)) => may_reach(step),
            Effect::ApprovesAutomatically(step) => count > 0 || ahead(step),
            Effect::AtMost { step, times } => count > *times || ahead(step),
            Effect::Waits { seconds, .. } => self.book.demands[demand].wait.is_some_and(|it| it != (*seconds).into()),
            _ => true,
        }
    }

    /// Whether the condition is true, and will stay so.
    fn is_for_good(&self, condition: &Condition) -> bool {
        match condition {
            Condition::Step(step, state) => self.has_been(Some(step), *state),
            Condition::All(parts) => parts.iter().all(|part| self.is_for_good(part)),
            Condition::Any(parts) => parts.iter().any(|part| self.is_for_good(part)),
            _ => false,
        }
    }
}

impl Facts for Record<'_> {
    fn field(&self, name: &FieldName) -> Value {
        let Some((at, _, (source, field))) = self.watch.fields.get_full(name) else { return Value::Missing };
        let fact = self.skipped_lookups().find(|(lookup, _)| *source == Source::Reply(*lookup));
        fact.map_or_else(|| self.values[at].clone(), |(_, reply)| part_of(&reply.field("output"), field))
    }

    fn was(&self, step: Option<&str>, state: VisitState) -> Value {
        self.has_been(step, state).into()
    }

    fn ends(&self, status: RunStatus) -> Value {
        (self.status == Some(status)).into()
    }
}

impl Facts for AsLookedUp<'_, '_> {
    fn field(&self, name: &FieldName) -> Value {
        self.0.watch.fields.get_index_of(name).map_or(Value::Missing, |at| self.0.values[at].clone())
    }

    fn was(&self, step: Option<&str>, state: VisitState) -> Value {
        self.0.was(step, state)
    }

    fn ends(&self, status: RunStatus) -> Value {
        self.0.ends(status)
    }
}
