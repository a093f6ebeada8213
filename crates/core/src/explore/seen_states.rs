//! Recognising a state that a search has been in before.
//!
//! Two states are alike if their tokens stand alike, and the data that can still decide anything is
//! the same, with the same conditions on it, up to which call of a node a reply came from. So
//! independent decisions do not multiply, and a polling loop comes back to a known state.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::relevance::Relevance;
use super::{SearchSpace, Solver};
use crate::engine::Machine;
use crate::expr::{Op, TermForm, TermOrigin, Value};

pub(super) struct Memo<'a> {
    space: &'a SearchSpace<'a>,
    pub relevance: &'a Relevance,
    /// Each state, with the lowest cost at which a run has come to it.
    seen: FxHashMap<u64, u64>,
    places: FxHashMap<u64, Rc<Places>>,
    /// How many values and conditions have been looked at.
    looked_at: usize,
}

/// The places that a value reads, and the places around those, by id.
#[derive(Default)]
struct Places {
    read: FxHashSet<u64>,
    around: FxHashSet<u64>,
}

impl<'a> Memo<'a> {
    pub fn new(space: &'a SearchSpace<'a>, relevance: &'a Relevance) -> Self {
        Self { space, relevance, seen: FxHashMap::default(), places: FxHashMap::default(), looked_at: 0 }
    }

    /// Its work so far, in units that each take about as long as a step.
    pub fn effort(&self) -> usize {
        self.looked_at / 16
    }

    pub fn has_seen(&self, state: u64, cost: u64) -> bool {
        self.seen.get(&state).is_some_and(|lowest| *lowest <= cost)
    }

    pub fn note(&mut self, state: u64, cost: u64) {
        self.seen.entry(state).and_modify(|lowest| *lowest = cost.min(*lowest)).or_insert(cost);
    }

    /// The same for states that are alike in the first so many of their `conditions`. `hasher` and `kept` have what the guide adds.
    pub fn digest(
        &mut self,
        machine: &Machine,
        solver: &Solver,
        conditions: usize,
        mut hasher: DefaultHasher,
        kept: &[Value],
    ) -> u64 {
        solver.doubt().is_some().hash(&mut hasher);
        let mut values = machine.hash_control(&mut hasher);
        let live = self.relevance.live_at(self.space, machine.positions());
        values.extend(live.map(|(slot, part)| part.of(&machine.slots()[slot.0 as usize])));
        values.extend_from_slice(kept);
        self.looked_at += values.len();
        let mut renamed = Renaming::default();
        let mut reached = Places::default();
        for value in &values {
            renamed.digest(value).hash(&mut hasher);
            reached.gather(value, &mut FxHashSet::default());
        }
        let conditions = self.bearing_on(reached, solver.conditions().take(conditions).collect());
        conditions
            .into_iter()
            .map(|condition| renamed.digest(condition))
            .collect::<std::collections::BTreeSet<_>>()
            .hash(&mut hasher);
        hasher.finish()
    }

    /// The conditions that share a place with `reached`, however indirectly.
    fn bearing_on<'v>(&mut self, mut reached: Places, mut others: Vec<&'v Value>) -> Vec<&'v Value> {
        let mut bearing = Vec::new();
        loop {
            let before = bearing.len();
            self.looked_at += others.len();
            others.retain(|condition| {
                let Value::Term(term) = condition else { return false };
                let own = self.places.entry(term.id).or_insert_with(|| {
                    let mut places = Places::default();
                    places.gather(condition, &mut FxHashSet::default());
                    places.into()
                });
                let touches =
                    own.read.iter().any(|place| reached.read.contains(place) || reached.around.contains(place))
                        || own.around.iter().any(|place| reached.read.contains(place));
                if touches {
                    reached.read.extend(&own.read);
                    reached.around.extend(&own.around);
                    bearing.push(*condition);
                }
                !touches
            });
            if bearing.len() == before {
                return bearing;
            }
        }
    }
}

impl Places {
    fn gather(&mut self, value: &Value, seen: &mut FxHashSet<u64>) {
        match value {
            Value::Term(term) if !seen.insert(term.id) => {}
            Value::Term(term) if term.schema.is_some() => {
                self.read.insert(term.id);
                let outer = std::iter::successors(value.parts().next(), |place| place.parts().next());
                self.around
                    .extend(outer.filter_map(|place| if let Value::Term(term) = place { Some(term.id) } else { None }));
            }
            // To the solver, an item at an unknown position has nothing to do with its list.
            _ if let Some((Op::Index, [list, index])) = value.as_application()
                && list.is_term()
                && SearchSpace::reads_a_computed_value(index) =>
            {
                self.gather(index, seen)
            }
            _ => value.parts().for_each(|part| self.gather(part, seen)),
        }
    }
}

/// Digests in which the roots of each group are numbered as they are met.
#[derive(Default)]
struct Renaming {
    roots: FxHashMap<u32, usize>,
    known: FxHashMap<u64, u64>,
}

impl Renaming {
    fn digest(&mut self, value: &Value) -> u64 {
        let mut hasher = DefaultHasher::new();
        match value {
            Value::Term(term) if let Some(known) = self.known.get(&term.id) => return *known,
            Value::Term(term) => match &term.form {
                TermForm::Root(TermOrigin { group: 0, .. }) => return term.id,
                TermForm::Root(origin) => {
                    let met = self.roots.entry(origin.group).or_default();
                    *met += 1;
                    (origin.group, *met).hash(&mut hasher);
                }
                TermForm::Apply(op, _) => op.hash(&mut hasher),
            },
            Value::Object(fields) => fields.keys().for_each(|key| key.hash(&mut hasher)),
            Value::List(items) => items.len().hash(&mut hasher),
            _ => return value.digest(),
        }
        value.parts().for_each(|part| self.digest(part).hash(&mut hasher));
        if let Value::Term(term) = value {
            self.known.insert(term.id, hasher.finish());
        }
        hasher.finish()
    }
}
