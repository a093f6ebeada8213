//! Terms, which stand for values that are not chosen yet.

use std::sync::{Arc, Mutex};

use super::Value;
use super::op::Op;
use super::schema::Schema;
use crate::expr::{Kinds, Text, digest};

/// Identifies the piece of unchosen data that a term stands for. `group` is its source, such as the replies of one
/// node, and `index` says which of that source's values it is.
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
    /// Every type tag that the term's value can have.
    pub kinds: Kinds,
    /// The schema of the data that the term stands for, if that is a *place*: a whole input or reply, or a field or
    /// item inside one. A computed term, such as `a + b`, has none.
    pub schema: Option<Arc<Schema>>,
    /// A hash of `form`. Terms with the same id are treated as the same term.
    pub id: u64,
    /// How many terms this term is made of, counting a shared one each time that it occurs.
    pub size: u32,
    /// A cache, by field name, of the fields that have been read from this term if it is an if/else chain of objects.
    /// Reading a field means reading it in every branch, which is slow for a long chain such as a large table's result.
    pub(super) fields_read: Mutex<Vec<(Text, Value)>>,
}

impl Term {
    /// A new term for a whole piece of unchosen data, such as the input or one reply. It may be any value that `schema`
    /// allows.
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
    /// A 64-bit digest that equal values share.
    pub fn digest(&self) -> u64 {
        digest(self)
    }
}
