//! Values that are not chosen yet.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::{Kinds, Op, Schema, Text, Value, apply};

/// Where unchosen data comes from: the `index`th value of a group, such as the replies of one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TermOrigin {
    pub group: u32,
    pub index: u32,
}

#[derive(Debug)]
pub enum TermForm {
    Root(TermOrigin),
    Apply(Op, Vec<Value>),
}

#[derive(Debug)]
pub struct Term {
    pub form: TermForm,
    /// No value that it stands for has another tag.
    pub kinds: Kinds,
    /// Present if the term is a *place*: a root, or a field or item of a place.
    pub schema: Option<Arc<Schema>>,
    /// A digest of the form. Terms with the same id are the same term.
    pub id: u64,
    /// How many terms it is made of, counting shared ones each time.
    pub size: u32,
    /// The fields that have been read of a choice among many objects, such as a large table's result.
    pub(super) fields_read: Mutex<Vec<(Text, Value)>>,
}

impl Term {
    /// Any value that `schema` allows.
    pub fn root(origin: TermOrigin, schema: Arc<Schema>) -> Value {
        let (id, kinds) = (digest(origin), schema.kinds);
        Value::Term(Arc::new(Self {
            form: TermForm::Root(origin),
            kinds,
            schema: Some(schema),
            id,
            size: 1,
            fields_read: Mutex::default(),
        }))
    }

    pub(super) fn application(op: &Op, operands: Vec<Value>, kinds: Kinds, schema: Option<Arc<Schema>>) -> Value {
        let id = digest((op, &operands));
        let size = operands.iter().map(size).fold(1, u32::saturating_add);
        Value::Term(Arc::new(Self {
            form: TermForm::Apply(op.clone(), operands),
            kinds,
            schema,
            id,
            size,
            fields_read: Mutex::default(),
        }))
    }
}

fn size(value: &Value) -> u32 {
    match value {
        Value::Term(term) => term.size,
        _ => value.parts().map(size).fold(0, u32::saturating_add),
    }
}

impl PartialEq for Term {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Term {}

impl Value {
    /// The value that this stands for, given the value of each root.
    pub fn substitute(&self, root: &mut dyn FnMut(TermOrigin, &Value) -> Value) -> Value {
        fn walk(
            value: &Value,
            root: &mut dyn FnMut(TermOrigin, &Value) -> Value,
            done: &mut FxHashMap<u64, Value>,
        ) -> Value {
            let Value::Term(term) = value else {
                return value.map_parts(|part| walk(part, root, done));
            };
            if let Some(known) = done.get(&term.id) {
                return known.clone();
            }
            let result = match &term.form {
                TermForm::Root(origin) => root(*origin, value),
                TermForm::Apply(op, operands) => {
                    apply(op, &operands.iter().map(|operand| walk(operand, root, done)).collect::<Vec<_>>())
                }
            };
            // Remembering a small term costs more than working it out again.
            done.extend(
                (term.size > 8 || matches!(term.form, TermForm::Apply(Op::Call(_), _)))
                    .then(|| (term.id, result.clone())),
            );
            result
        }
        walk(self, root, &mut FxHashMap::default())
    }

    /// A 64-bit digest that equal values share.
    pub fn digest(&self) -> u64 {
        digest(self)
    }
}

/// Digests stand in for equality, so this is a hash with full avalanche and not the fastest one.
pub fn digest(content: impl Hash) -> u64 {
    let mut hasher = std::hash::DefaultHasher::new();
    content.hash(&mut hasher);
    hasher.finish()
}
