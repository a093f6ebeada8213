//! Decides whether parallel tokens share data that can affect where a run goes.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::explore::space::relevance::{Relevance, ValuePart};
use crate::explore::{AllowedData, SearchSpace};
use crate::expr::{Concrete, Expr, Op, Slot, Value, evaluate};
use crate::workflow::{Action, GateId, Graph, JoinPolicy, StepId, Workflow};

/// The parts of slots that some steps read and write.
#[derive(Default)]
pub(super) struct Accesses {
    reads: FxHashMap<Slot, Vec<ValuePart>>,
    writes: FxHashMap<Slot, Vec<ValuePart>>,
}

impl Accesses {
    fn add(&mut self, other: &Self) {
        for (own, others) in [(&mut self.reads, &other.reads), (&mut self.writes, &other.writes)] {
            others.iter().for_each(|(slot, parts)| own.entry(*slot).or_default().extend(parts.iter().cloned()));
        }
    }

    /// Whether these steps write to any of the data in `others`. Only the slots for which `counts` returns true are
    /// compared.
    fn changes(&self, others: &FxHashMap<Slot, Vec<ValuePart>>, counts: impl Fn(Slot) -> bool) -> bool {
        self.writes.iter().filter(|(slot, _)| counts(**slot)).any(|(slot, written)| {
            others.get(slot).is_some_and(|parts| written.iter().any(|own| parts.iter().any(|part| own.affects(part))))
        })
    }
}

pub(super) struct Interference<'a> {
    space: &'a SearchSpace<'a>,
    relevance: &'a Relevance,
    data: AllowedData,
    /// For each slot, a placeholder for any value that it could hold. Evaluating an assignment on these shows which
    /// fields the assignment changes.
    any_slots: Vec<Value>,
    by_step: FxHashMap<StepId, Rc<Accesses>>,
    beside: FxHashMap<Vec<StepId>, Rc<Accesses>>,
}

impl<'a> Interference<'a> {
    pub fn new(space: &'a SearchSpace<'a>, relevance: &'a Relevance, data: AllowedData) -> Self {
        Self {
            space,
            relevance,
            data,
            any_slots: Vec::new(),
            by_step: FxHashMap::default(),
            beside: FxHashMap::default(),
        }
    }

    /// Whether a step writes what the other tokens read or write, or reads what they write.
    pub fn clashes(&mut self, step: StepId, others: &Accesses) -> bool {
        let own = self.accesses(step);
        own.changes(&others.reads, |_| true)
            || own.changes(&others.writes, |_| true)
            || others.changes(&own.reads, |_| true)
    }

    /// Returns the data that other tokens can read and write while one token waits at the step `sleeper`. `others` and
    /// `waiting` hold the steps at which those other tokens now are.
    pub fn beside(&mut self, sleeper: StepId, others: &[StepId], waiting: &[StepId]) -> Rc<Accesses> {
        let key = [&[sleeper], others, waiting].concat();
        if let Some(known) = self.beside.get(&key) {
            return known.clone();
        }
        let steps = self.steps_without(sleeper, key[1..].to_vec());
        let accesses = Rc::new(self.accesses_of(steps));
        self.beside.insert(key, accesses.clone());
        accesses
    }

    /// Whether one item of a parallel `Each` step (a loop over a list) can write data that another item reads while
    /// both are running. If not, the search can run the items one after another.
    pub fn among_items(&mut self, step: StepId) -> bool {
        let workflow = self.space.workflow;
        let Action::Each(each) = &workflow[step].action else { return false };
        let Some(overlap) = &each.overlap else { return false };
        let body = self.space.steps_inside(step);

        let works = body.iter().filter(|step| matches!(workflow[**step].action, Action::Work { .. })).count();
        let accesses = self.accesses_of(body);
        works > 1 && accesses.changes(&accesses.reads, |slot| !overlap.locals.contains(&slot))
    }

    /// The steps that other tokens can reach from `pending` while one token stays at the step `sleeper`. They cannot
    /// pass a join, or the end of a scope, that has to wait for that token.
    fn steps_without(&self, sleeper: StepId, mut pending: Vec<StepId>) -> FxHashSet<StepId> {
        let (workflow, graph) = (self.space.workflow, &self.space.graph);
        let from_sleeper = graph.distances_from([sleeper], |_| true);
        let is_awaited =
            |gate: GateId| self.space.joins_of(gate).any(|step| from_sleeper[step.0] != Graph::UNREACHABLE);
        let exits = self.space.exits_around(sleeper);
        let (mut reached, mut ports) = (FxHashSet::default(), FxHashMap::<GateId, FxHashSet<usize>>::default());
        while let Some(step) = pending.pop() {
            if exits.contains(&step) || !reached.insert(step) {
                continue;
            }
            if let Action::Join { gate, port } = workflow[step].action {
                let ports = ports.entry(gate).or_default();
                ports.insert(port);
                if ports.len() < workflow[gate].ports
                    && (workflow[gate].waits == JoinPolicy::ForEver || is_awaited(gate))
                {
                    continue;
                }
            }
            pending.extend(graph.successors(step));
        }
        reached
    }

    fn accesses_of(&mut self, steps: impl IntoIterator<Item = StepId>) -> Accesses {
        let mut accesses = Accesses::default();
        steps.into_iter().for_each(|step| accesses.add(&self.accesses(step)));
        accesses
    }

    fn accesses(&mut self, step: StepId) -> Rc<Accesses> {
        if let Some(known) = self.by_step.get(&step) {
            return known.clone();
        }
        let (relevance, action) = (self.relevance, &self.space.workflow[step].action);
        let (mut reads, mut writes) = (Vec::new(), Vec::new());
        if let Action::Assign(values) = action {
            // Only the fields that an assignment changes count as written. For example, one that copies an object and
            // replaces its `total` writes only `total`.
            for (slot, expr) in values {
                reads.extend(Relevance::read_by(expr, None));
                for part in self.changed_parts(*slot, expr) {
                    reads.extend(Relevance::read_by(expr, Some(&part)));
                    writes.push((*slot, part));
                }
            }
            reads.extend(relevance.read_for_a_guide(step));
        } else {
            reads.extend(relevance.read_at(step));
            writes.extend(
                action
                    .writes()
                    .into_iter()
                    .flat_map(|slot| relevance.parts_of(slot).map(move |part| (slot, part.clone()))),
            );
        }
        // The slot that holds the latest error does not count as shared, since a token reads the error that it has
        // raised before any other token runs.
        let by_slot = |parts: Vec<(Slot, ValuePart)>| {
            let mut map = FxHashMap::<Slot, Vec<ValuePart>>::default();
            parts
                .into_iter()
                .filter(|(slot, _)| *slot != Workflow::ERROR)
                .for_each(|(slot, part)| map.entry(slot).or_default().push(part));
            map
        };
        let accesses = Rc::new(Accesses { reads: by_slot(reads), writes: by_slot(writes) });
        self.by_step.insert(step, accesses.clone());
        accesses
    }

    /// The fields of a slot that assigning `expr` to it may change, among those that can affect where a run goes.
    fn changed_parts(&mut self, slot: Slot, expr: &Expr) -> Vec<ValuePart> {
        let mut parts: Vec<ValuePart> = self.relevance.parts_of(slot).cloned().collect();
        if parts.is_empty() {
            return parts;
        }
        if self.any_slots.is_empty() {
            self.any_slots = self.space.any_slots(self.data);
        }
        if let Ok(new) = evaluate(expr, &self.any_slots, &mut Concrete) {
            let old = &self.any_slots[slot.0 as usize];
            let stays_an_object = matches!(new.as_application(), Some((Op::With(_) | Op::Merge, _)));
            parts.retain(|part| {
                !(stays_an_object && part.tag_only && part.keys.is_empty()) && part.of(&new) != part.of(old)
            });
        }
        parts
    }
}
