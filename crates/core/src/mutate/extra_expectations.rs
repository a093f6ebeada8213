//! Makes extra expectations for a case whose usual ones do not detect a mutant, because the two runs differ only in an
//! intermediate value, such as the result of a table, or in an error message.

use crate::case::{Expect, ExpectedFailure};
use crate::engine::Run;
use crate::expr::Value;
use crate::workflow::Workflow;

/// Returns stricter versions of a case's expectations, `pinned`, for when those do not detect a mutant. Each version
/// adds one check, of a node's input or output or of the error message, taken from the `original` run in the hope that
/// the mutant's run, `changed`, fails it.
pub(super) fn stricter_expectations<'a>(
    workflow: &'a Workflow,
    pinned: &'a Expect,
    original: &'a Run,
    changed: &'a Run,
) -> impl Iterator<Item = Expect> {
    let visits =
        original.visits.iter().filter_map(|visit| original.last_visit(visit.node).zip(changed.last_visit(visit.node)));
    let conditions = visits.flat_map(move |(own, other)| {
        let parts = [("output", &own.output, &other.output), ("input", &own.input, &other.input)];
        let differing = parts.into_iter().filter(|(_, own, other)| own != other);
        differing
            .map(move |(part, value, other)| condition(format!("nodes.{}.{part}", workflow[own.node].id), value, other))
    });
    let with_condition = |condition: String| Expect { conditions: vec![condition], ..pinned.clone() };
    let with_message = pinned.failure.iter().zip(original.failure()).map(|(expected, failure)| {
        let message = failure.message.as_str().map(Into::into);
        Expect { failure: Some(ExpectedFailure { message, ..expected.clone() }), ..pinned.clone() }
    });
    conditions.map(with_condition).chain(with_message)
}

/// Writes a condition, in the FEEL expression language, that is true if the variable `name` holds `value` and false if
/// it holds `other`. For objects it tests just one field that differs, as in `nodes.price.output.total = 90`.
fn condition(name: String, value: &Value, other: &Value) -> String {
    let is_plain =
        |key: &str| key.starts_with(char::is_alphabetic) && key.chars().all(|it| it.is_alphanumeric() || it == '_');
    let mut keys =
        value.as_object().zip(other.as_object()).into_iter().flat_map(|(own, other)| own.keys().chain(other.keys()));
    match (keys.find(|key| is_plain(key) && value.field(key) != other.field(key)), value) {
        (Some(key), _) => condition(format!("{name}.{key}"), &value.field(key), &other.field(key)),
        (None, Value::Missing) => format!("{name} = null"),
        (None, Value::Time(_)) => format!("string({name}) = {}", value.as_saved()),
        (None, _) => format!("{name} = {}", value.as_saved()),
    }
}
