//! Recognising a state that a search has been in before.
//!
//! Two states are alike if their tokens stand alike, and the data that can still decide anything is
//! the same, with the same conditions on it, up to which call of a node a reply came from. So
//! independent decisions do not multiply, and a polling loop comes back to a known state.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::relevance::{Part, Relevance};
use super::{Scene, Terrain};
use crate::expr::{Expr, Form, Kinds, Origin, Value};
use crate::workflow::{Graph, StepId};

pub struct Memo<'a> {
    terrain: &'a Terrain<'a>,
    relevance: Cow<'a, Relevance>,
    seen: FxHashSet<u64>,
    /// For where the tokens are, the indexes of the parts that can still be read.
    live: FxHashMap<Vec<StepId>, Vec<usize>>,
    places: FxHashMap<u64, Rc<Places>>,
    /// How many values and conditions have been looked at.
    pub looked_at: usize,
}

/// The places that a value reads, and the places around those, by id.
#[derive(Default)]
struct Places {
    read: FxHashSet<u64>,
    around: FxHashSet<u64>,
}

impl<'a> Memo<'a> {
    pub(super) fn new(terrain: &'a Terrain<'a>, relevance: &'a Relevance) -> Self {
        Self {
            terrain,
            relevance: Cow::Borrowed(relevance),
            seen: FxHashSet::default(),
            live: FxHashMap::default(),
            places: FxHashMap::default(),
            looked_at: 0,
        }
    }

    /// A memo to which the values of these expressions matter too, at their steps.
    pub fn minding<'e>(terrain: &'a Terrain<'a>, exprs: impl IntoIterator<Item = (StepId, &'e Expr)>) -> Self {
        let mut memo = Self::new(terrain, terrain.relevance());
        memo.relevance.to_mut().extend(terrain.workflow, exprs);
        memo
    }

    /// Whether the state is new. `extra` is what the guide adds to it.
    pub(super) fn is_new(&mut self, scene: &Scene, extra: impl Hash) -> bool {
        let state = self.digest(scene, extra, []);
        self.seen.insert(state)
    }

    /// The same for states that are alike. The guide adds `extra`, and values that it has `kept`, which may be terms.
    pub fn digest<'v>(&mut self, scene: &Scene, extra: impl Hash, kept: impl IntoIterator<Item = &'v Value>) -> u64 {
        let mut hasher = DefaultHasher::new();
        (extra, scene.solver.doubt().is_some()).hash(&mut hasher);
        let mut values: Vec<Value> = scene.machine.hash_control(&mut hasher).cloned().collect();
        let Relevance { parts, readers, .. } = &*self.relevance;
        let live = self.live.entry(scene.machine.positions().collect()).or_insert_with_key(|positions| {
            let distances = self.terrain.graph.distances_from(positions.iter().copied(), |_| true);
            (0..parts.len())
                .filter(|at| readers[*at].iter().any(|step| distances[step.0] != Graph::UNREACHABLE))
                .collect()
        });
        values.extend(live.iter().map(|at| part_of(&scene.machine.slots()[parts[*at].0.0 as usize], &parts[*at].1)));
        values.extend(kept.into_iter().cloned());

        self.looked_at += values.len();
        let mut renamed = Renaming::default();
        let mut reached = Places::default();
        for value in &values {
            renamed.digest(value).hash(&mut hasher);
            reached.gather(value, &mut FxHashSet::default());
        }
        let conditions = self.bearing_on(reached, scene.solver.conditions().collect());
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

fn part_of(value: &Value, part: &Part) -> Value {
    let mut value = value.clone();
    for key in &part.keys {
        // FEEL reads a field of each item of a list.
        if value.kinds().meets(Kinds::LIST) && !value.kinds().meets(Kinds::OBJECT) {
            return value;
        }
        value = value.field(key);
    }
    match value.kinds() {
        Kinds::OBJECT if part.tag_only => Value::empty_object(),
        Kinds::LIST if part.tag_only => Value::list([]),
        _ => value,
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
                Form::Root(Origin { group: 0, .. }) => return term.id,
                Form::Root(origin) => {
                    let met = self.roots.entry(origin.group).or_default();
                    *met += 1;
                    (origin.group, *met).hash(&mut hasher);
                }
                Form::Apply(op, _) => op.hash(&mut hasher),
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
