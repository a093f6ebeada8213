//! The types that a machine's Choice rules expect of each field.

use everypath_core::expr::{Expr, Kinds, Text};
use everypath_core::source::Yaml;
use rustc_hash::FxHashMap;

use super::Lowering;

/// The type that a Choice rule implies for the field that it tests, by the start of its operator: `NumericEquals`
/// implies a number. A type test such as `IsString` implies that the field may have any type.
const EXPECTED: [(&str, Kinds); 9] = [
    ("String", Kinds::TEXT),
    ("Timestamp", Kinds::TEXT),
    ("Numeric", Kinds::NUMBER),
    ("Boolean", Kinds::BOOL),
    ("IsNull", Kinds::NULL),
    ("IsString", Kinds::JSON),
    ("IsTimestamp", Kinds::JSON),
    ("IsNumeric", Kinds::JSON),
    ("IsBoolean", Kinds::JSON),
];

/// The kinds that the Choice rules expect of each field. Fields are keyed by the last name in their path, since one
/// field can have a different path in each state.
#[derive(Default)]
pub(super) struct ComparedTypes(FxHashMap<Text, Kinds>);

impl ComparedTypes {
    pub fn of(machine: &Yaml) -> Self {
        let (mut types, mut pending) = (Self::default(), vec![machine]);
        while let Some(part) = pending.pop() {
            types.add_rule(part);
            pending.extend(part.items().iter().chain(part.entries().iter().map(|entry| &entry.value)));
        }
        types
    }

    fn add_rule(&mut self, rule: &Yaml) {
        let Some(variable) = rule.get("Variable").and_then(Yaml::as_str) else { return };
        for operator in rule.entries() {
            let Some((_, kinds)) = EXPECTED.iter().find(|(start, _)| operator.key.starts_with(start)) else { continue };
            let other = if operator.key.ends_with("Path") { operator.value.as_str() } else { None };
            for path in [variable].into_iter().chain(other) {
                let expected = self.0.entry(last_name(path).into()).or_insert(Kinds::NONE);
                *expected = *expected | *kinds;
            }
        }
    }
}

fn last_name(path: &str) -> &str {
    path.rsplit(|letter: char| !letter.is_alphanumeric()).find(|name| !name.is_empty()).unwrap_or_default()
}

impl Lowering<'_> {
    /// Tells the solver to assume that `value`, the field at `path`, has a type that some Choice rule compares it with.
    /// For example, a field that is only ever compared with numbers is assumed to be a number. Returns `test`, a
    /// comparison of the field as `kinds`, with that assumption attached.
    pub fn expecting_type(&self, value: Expr, path: &str, kinds: Kinds, test: Expr) -> Expr {
        let written = if kinds == Kinds::DATE_TIME { Kinds::TEXT } else { kinds };
        match self.compared.0.get(last_name(path)) {
            Some(&expected) if expected != Kinds::JSON => {
                Expr::well_typed(value.is(expected | written), test, false.into())
            }
            _ => test,
        }
    }
}
