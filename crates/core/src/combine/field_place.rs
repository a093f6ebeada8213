//! Where in a case a parameter's value goes: a field of the input, or of one node's mock.

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use crate::case::Setting;
use crate::explore::{AllowedData, SearchSpace};
use crate::expr::{Encoding, Kinds, Op, Schema, TermForm, Text, Unit, Value, apply};
use crate::workflow::{NodeId, Workflow};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FieldPlace {
    /// The node whose mock holds the field, or `None` for the input.
    pub node: Option<NodeId>,
    pub path: Vec<Text>,
}

impl FieldPlace {
    pub const INPUT: Self = Self { node: None, path: Vec::new() };

    pub fn in_mock(node: NodeId, key: &str) -> Self {
        Self { node: Some(node), path: vec![key.into()] }
    }

    pub fn child(&self, key: &Text) -> Self {
        Self { node: self.node, path: self.path.iter().chain([key]).cloned().collect() }
    }

    /// The keys that lead from this field down to `inner`: from `order` to `order.address.city` they are `address` and
    /// `city`. Returns `None` unless `inner` is this field or lies inside it.
    pub fn keys_to<'a>(&self, inner: &'a FieldPlace) -> Option<&'a [Text]> {
        if self.node == inner.node { inner.path.strip_prefix(&self.path[..]) } else { None }
    }

    /// The full path of this field as expressions write it, split at the dots. For the status of the node `pay`, it is
    /// `["nodes", "pay", "status"]`.
    pub fn keys(&self, workflow: &Workflow) -> Vec<Text> {
        let home =
            self.node.map_or_else(|| vec!["input".into()], |node| vec!["nodes".into(), workflow[node].id.clone()]);
        [home, self.path.clone()].concat()
    }

    /// The term that stands for this field's value during a search. A node may be called several times, so for a field
    /// of a mock, the reply to the first call is used.
    pub fn term(&self, space: &SearchSpace) -> Value {
        self.within(self.node.map_or_else(|| space.input.clone(), |node| space.reply(node, 0, AllowedData::Usual)))
    }

    /// The field of the input or of a mock that `term` stands for, or `None` if it is anything else, such as a sum or a
    /// constant.
    pub fn of(term: &Value) -> Option<Self> {
        let Value::Term(term) = term else { return None };
        match &term.form {
            TermForm::Root(SearchSpace::INPUT) => Some(Self::INPUT),
            TermForm::Root(origin) => Some(Self { node: Some(SearchSpace::replier(*origin)?), path: Vec::new() }),
            TermForm::Apply(Op::Field(key), operands) => Some(Self::of(&operands[0])?.child(key)),
            _ => None,
        }
    }

    /// Picks this field out of a whole input or reply.
    pub fn within(&self, whole: Value) -> Value {
        self.path.iter().fold(whole, |value, key| value.field(key))
    }

    /// The value of this field in a case, taken from a node's first mock. It is `None` if the node has no mock.
    pub fn value_in(&self, workflow: &Workflow, setting: &Setting) -> Option<Value> {
        let whole = match self.node {
            None => setting.input.clone(),
            Some(node) => setting.mocks.get(&workflow[node].id)?.for_call(0)?.reply(),
        };
        Some(self.within(whole))
    }
}

/// Returns `whole` with `value` at the end of `path`. A `Missing` value removes the field.
pub fn with_field(whole: Value, path: &[Text], value: Value) -> Value {
    let Some((key, rest)) = path.split_first() else {
        return value;
    };
    let inner = with_field(whole.field(key), rest, value);
    apply(&Op::With(key.clone()), &[whole, inner])
}

pub fn schema_of(term: &Value) -> Option<Arc<Schema>> {
    match term {
        Value::Term(term) => term.schema.clone(),
        _ => None,
    }
}

/// Builds the condition, for the solver, that the field `place` equals `value`. Objects and lists are compared part by
/// part, because the solver has a separate variable for each part. For a text such as `"42"`, the condition also says
/// that the field parses to the number 42, in case the workflow parses it.
pub fn has_value(place: &Value, value: &Value) -> Value {
    match value {
        _ if !place.is_term() => place.same(value),
        Value::Object(fields) => {
            let declared = schema_of(place);
            let keys: IndexSet<_> =
                fields.keys().chain(declared.iter().flat_map(|schema| schema.fields.keys())).collect();
            let parts = keys.into_iter().map(|key| has_value(&place.field(key), &value.field(key)));
            Value::all([place.is(Kinds::OBJECT)].into_iter().chain(parts))
        }
        Value::List(items) => {
            let length = apply(&Op::Length, std::slice::from_ref(place)).same(&items.len().into());
            let parts = items
                .iter()
                .enumerate()
                .map(|(at, item)| has_value(&apply(&Op::Index, &[place.clone(), at.into()]), item));
            Value::all([place.is(Kinds::LIST), length].into_iter().chain(parts))
        }
        Value::Text(_) => {
            let encodings = [Encoding::Number, Encoding::Json].into_iter().chain(Unit::ALL.map(Encoding::Time));
            let decoded = encodings.map(|encoding| (encoding, encoding.decode(value)));
            let meanings = decoded.filter(|(_, meaning)| !meaning.kinds().within(Kinds::ABSENT));
            let parts = meanings.map(|(encoding, meaning)| {
                has_value(&apply(&Op::Decode(encoding), std::slice::from_ref(place)), &meaning)
            });
            Value::all([place.same(value)].into_iter().chain(parts))
        }
        _ => place.same(value),
    }
}

/// Calls `visit` once on each term in `values`, and descends into the term if `visit` returns `true`.
pub fn visit_terms<'a>(values: impl IntoIterator<Item = &'a Value>, mut visit: impl FnMut(&'a Value) -> bool) {
    let mut pending: Vec<&Value> = values.into_iter().collect();
    pending.reverse();
    let mut seen = FxHashSet::default();
    while let Some(value) = pending.pop() {
        let enter = match value {
            Value::Term(term) => seen.insert(term.id) && visit(value),
            _ => true,
        };
        if enter {
            let first = pending.len();
            pending.extend(value.parts());
            pending[first..].reverse();
        }
    }
}

/// The fields of the input and of the mocks that `values` depend on, in order of first appearance.
pub fn places_in<'a>(values: impl IntoIterator<Item = &'a Value>) -> IndexSet<FieldPlace> {
    let mut places = IndexSet::new();
    visit_terms(values, |term| FieldPlace::of(term).map(|place| places.insert(place)).is_none());
    places
}
