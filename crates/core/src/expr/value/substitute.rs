//! Computes what a value that holds terms becomes for given data, by filling in its root terms (those that stand for a
//! whole input or reply).

use rustc_hash::FxHashMap;

use super::Value;
use super::fold::apply;
use super::op::Op;
use super::term::{TermForm, TermOrigin};

impl Value {
    /// Replaces each root term (one that stands for a whole input or reply) in this value with what `root` returns for
    /// it, and computes the result.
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
            // Only large terms and function calls are cached, since caching a small term costs more than computing it
            // again.
            if term.size > 8 || matches!(term.form, TermForm::Apply(Op::Call(_), _)) {
                done.insert(term.id, result.clone());
            }
            result
        }
        walk(self, root, &mut FxHashMap::default())
    }
}
