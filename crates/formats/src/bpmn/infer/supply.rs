//! The variables of some processes: their shapes, and where drafts take each from.

use everypath_core::expr::{Field, Kinds, Schema, Text};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use super::super::model::{BpmnModel, ItemId};
use super::demand::Demand;
use super::history::History;
use super::planner::plan;
use super::shape::{Shape, Sort};
use super::uses::{Summary, needs_of, uses};

/// How often demands are passed back through mappings, which is the longest chain of them that is followed.
const ROUNDS: usize = 6;

pub(in super::super) struct Supply {
    pub(super) shapes: IndexMap<Text, Shape>,
    /// What each element's mock gives. A process stands for the input.
    pub(super) given: FxHashMap<ItemId, IndexSet<Text>>,
    /// Of those, the ones that it need not give.
    pub(super) spare: FxHashSet<(ItemId, Text)>,
    /// What forms and decisions say of variables.
    declared: FxHashMap<Text, Schema>,
    /// Every variable that anything reads.
    pub read: IndexSet<Text>,
    ranks: FxHashMap<ItemId, usize>,
}

impl Supply {
    pub fn of(model: &BpmnModel, processes: &[ItemId], decisions: &FxHashMap<ItemId, Summary>) -> Self {
        let history = History::of(model);
        let is_ours = |id: &ItemId| model.ancestry(*id).any(|outer| processes.contains(&outer));
        let ours = history.order.iter().copied().filter(is_ours);
        let uses: Vec<_> = ours.map(|id| (id, uses(model, &model[id], decisions.get(&id)))).collect();
        let mut read = IndexSet::new();
        for it in uses.iter().flat_map(|(_, uses)| uses) {
            it.expr.clone().resolve(&mut |path| {
                read.extend(path.first().filter(|name| !name.starts_with('#')).cloned());
                None
            });
        }
        let (mut demand, mut needs) = (Demand::default(), Vec::new());
        for _ in 0..ROUNDS {
            let before = demand.shapes.clone();
            needs = uses.iter().rev().map(|(id, uses)| (*id, needs_of(uses, &mut demand))).collect();
            if demand.shapes == before {
                break;
            }
        }
        needs.reverse();
        let forms = model.items.iter().flat_map(|item| &item.data.declared);
        let typed = uses.iter().filter_map(|(id, _)| decisions.get(id)).flat_map(|decision| &decision.types);
        let simple = typed.filter(|(_, schema)| !schema.kinds.meets(Kinds::CONTAINER));
        let simple = simple.map(|(name, schema)| {
            (name.clone(), Schema { kinds: schema.kinds & !Kinds::NULL, ..Schema::clone(schema) })
        });
        let declared =
            simple.chain(forms.filter_map(|field| Some((field.name.clone(), field.schema.clone()?)))).collect();
        let ranks = history.order.iter().copied().zip(0..).collect();
        let supply = Self {
            shapes: demand.shapes,
            given: FxHashMap::default(),
            spare: FxHashSet::default(),
            declared,
            read,
            ranks,
        };
        plan(supply, model, &history, decisions, &needs)
    }

    /// An element comes after those that lead to it, unless they are in one loop.
    pub fn rank(&self, id: ItemId) -> usize {
        self.ranks[&id]
    }

    pub fn gives_any(&self, id: ItemId) -> bool {
        self.given.contains_key(&id)
    }

    /// The variables that drafts take from an element: those that are needed, and the rest of its form.
    pub fn fields(&self, model: &BpmnModel, id: ItemId) -> IndexMap<Text, Field> {
        let given = self.given.get(&id).into_iter().flatten().map(|name| {
            let field = self.field(name);
            (name.clone(), Field { required: field.required && !self.spare.contains(&(id, name.clone())), ..field })
        });
        let mut fields: IndexMap<_, _> = given.collect();
        for form in &model[id].data.declared {
            if let Some(schema) = &form.schema {
                fields.entry(form.name.clone()).or_insert_with(|| Field::optional(schema.clone()));
            }
        }
        fields
    }

    /// A form's field has the last word, unless the conditions take it for something else.
    pub fn field(&self, name: &str) -> Field {
        let shape = self.shapes.get(name).cloned().unwrap_or_default();
        let inferred = shape.field();
        let fits = |form: &&Schema| shape.sort <= Sort::PerhapsList || form.kinds == inferred.schema.kinds;
        let Some(form) = self.declared.get(name).filter(fits) else { return inferred };
        let members = form.members.clone().or_else(|| inferred.schema.members.clone());
        Field {
            schema: Schema { members, guessed: form.members.is_none() && inferred.schema.guessed, ..form.clone() }
                .into(),
            ..inferred
        }
    }
}
