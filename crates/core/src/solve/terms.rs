//! Lists the terms in a value, and reads the schema and the identity of a term.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::expr::{Schema, Value};

/// Every distinct term in these values. A term comes before the terms inside it.
pub(super) fn terms_in<'a>(values: &[&'a Value]) -> Vec<&'a Value> {
    let (mut pending, mut seen, mut terms) = (values.to_vec(), FxHashSet::default(), Vec::new());
    while let Some(value) = pending.pop() {
        if let Value::Term(term) = value {
            if !seen.insert(term.id) {
                continue;
            }
            terms.push(value);
        }
        pending.extend(value.parts());
    }
    terms
}

/// The schema of a term that stands for a whole input or reply, or for a field or item inside one. `None` for any other
/// value.
pub(super) fn place_schema(value: &Value) -> Option<&Arc<Schema>> {
    match value {
        Value::Term(term) => term.schema.as_ref(),
        _ => None,
    }
}

/// A number that equal values share, by which conditions and variables are looked up.
pub(super) fn identity(value: &Value) -> u64 {
    match value {
        Value::Term(term) => term.id,
        other => other.digest(),
    }
}
