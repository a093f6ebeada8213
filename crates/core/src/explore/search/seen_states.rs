//! Recognises a state that a search has been in before, so that the search need not explore it again. Two states count
//! as equal if their tokens are at the same steps, and the data that can still affect the run has the same values and
//! conditions. Data that no later step reads is ignored, so runs that differ only in past, unrelated decisions are
//! explored once. Whether a reply came from a node's first or a later call is ignored too, so a polling loop returns to
//! a known state.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::engine::Machine;
use crate::explore::space::relevance::Relevance;
use crate::explore::{SearchSpace, Solver};
use crate::expr::{Op, TermForm, TermOrigin, Value};

pub(super) struct SeenStates<'a> {
    space: &'a SearchSpace<'a>,
    pub relevance: &'a Relevance,
    /// The hash of each state that the search has been in, with the lowest cost (see `Guide::cost`) at which a run has
    /// reached it.
    seen: FxHashMap<u64, u64>,
    /// A cache of the input and reply fields that each of the solver's conditions reads, keyed by the id of the
    /// condition's term.
    places: FxHashMap<u64, Rc<DataRead>>,
    /// How many values and conditions have been examined while comparing states. This work is charged to the search's
    /// budget.
    looked_at: usize,
}

/// The input and reply fields that a value reads, as term ids. For `order.total`, `read` has that field, and `around`
/// has the objects that contain it, such as `order`.
#[derive(Default)]
struct DataRead {
    read: FxHashSet<u64>,
    around: FxHashSet<u64>,
}

impl<'a> SeenStates<'a> {
    pub fn new(space: &'a SearchSpace<'a>, relevance: &'a Relevance) -> Self {
        Self { space, relevance, seen: FxHashMap::default(), places: FxHashMap::default(), looked_at: 0 }
    }

    /// The work of comparing states so far, in units that each take about as long as a step.
    pub fn effort(&self) -> usize {
        self.looked_at / 16
    }

    pub fn has_seen(&self, state: u64, cost: u64) -> bool {
        self.seen.get(&state).is_some_and(|lowest| *lowest <= cost)
    }

    pub fn note(&mut self, state: u64, cost: u64) {
        self.seen.entry(state).and_modify(|lowest| *lowest = cost.min(*lowest)).or_insert(cost);
    }

    /// Hashes the current state, so that two states from which runs can do the same things get the same hash. Only the
    /// solver's first `conditions` conditions are included. `hasher` and `kept` hold what the guide remembers of the
    /// run.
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
        let mut reached = DataRead::default();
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

    /// Returns the conditions in `others` that can constrain the fields in `reached`, directly or through other
    /// conditions. For example, if `reached` has `a`, then `a < b` and `b < 5` are returned, but `c = 1` is not.
    fn bearing_on<'v>(&mut self, mut reached: DataRead, mut others: Vec<&'v Value>) -> Vec<&'v Value> {
        let mut bearing = Vec::new();
        loop {
            let before = bearing.len();
            self.looked_at += others.len();
            others.retain(|condition| {
                let Value::Term(term) = condition else { return false };
                let own = self.places.entry(term.id).or_insert_with(|| {
                    let mut places = DataRead::default();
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

impl DataRead {
    fn gather(&mut self, value: &Value, seen: &mut FxHashSet<u64>) {
        match value {
            Value::Term(term) if !seen.insert(term.id) => {}
            Value::Term(term) if term.schema.is_some() => {
                self.read.insert(term.id);
                let outer = std::iter::successors(value.parts().next(), |place| place.parts().next());
                self.around
                    .extend(outer.filter_map(|place| if let Value::Term(term) = place { Some(term.id) } else { None }));
            }
            // For `list[i]` where `i` is an unknown computed value, the solver treats the item as unrelated to the
            // list. So only the index counts as read.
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

/// Hashes values in a way that ignores which call of a node a reply came from. The replies are renumbered in the order
/// in which they are met, so the second and third passes of a polling loop can get the same hash.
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
