//! A field that varies from row to row, with its choices.

use std::sync::Arc;

use super::choice::Choice;
use super::field_place::{FieldPlace, places_in, schema_of, with_field};
use crate::explore::SearchSpace;
use crate::expr::{Kinds, Schema, Text, Value};

#[derive(Clone, Debug)]
pub struct Parameter {
    /// The field's path, joined by dots, such as `address.city`.
    pub name: String,
    /// The path at which the parameter's value appears when a row is printed as an object, such as `address`, `city`.
    pub(super) keys: Vec<Text>,
    pub(super) place: FieldPlace,
    pub(super) term: Value,
    pub(super) schema: Arc<Schema>,
    pub choices: Vec<Choice>,
    /// A list of the workflow's tests of this field, such as `amount > 500`. Values for which they all give the same
    /// results count as the same choice. It is `None` if the choices were listed by the user or the schema.
    pub(super) class_tests: Option<Value>,
}

impl Parameter {
    /// A parameter for the field `place`, with no choices yet. If the field lies inside `subject`, the object being
    /// combined, its name is relative to that (`amount`). Otherwise the name is its full path (`nodes.pay.status`).
    pub(super) fn new(space: &SearchSpace, place: FieldPlace, subject: &FieldPlace) -> Self {
        let inside = subject.keys_to(&place).filter(|keys| !keys.is_empty());
        let keys = inside.map_or_else(|| place.keys(space.workflow), <[Text]>::to_vec);
        let term = place.term(space);
        let schema = schema_of(&term).unwrap_or_else(|| Schema::one_of(vec![term.clone()]).into());
        Self { name: keys.join("."), keys, place, term, schema, choices: Vec::new(), class_tests: None }
    }

    pub(super) fn allows(&self, value: &Value) -> bool {
        if value.is_missing() { self.term.kinds().meets(Kinds::MISSING) } else { self.schema.allows(value) }
    }

    /// The results of the workflow's tests of this field, such as `amount > 500`, on `value`. Two values with equal
    /// results are in the same class: those tests cannot tell them apart.
    pub(super) fn class_of(&self, value: &Value) -> Option<Value> {
        let whole = with_field(Value::Missing, &self.place.path, value.clone());
        let results = self.class_tests.as_ref()?.substitute(&mut |_, _| whole.clone());
        Some(Value::list(results.parts().cloned().chain([value.is(Kinds::ABSENT)])))
    }

    /// Returns a function that maps a value, such as one from a saved case, to the index of one of this parameter's
    /// choices. It picks the choice that equals the value, or else a range or pattern that includes it, or else the
    /// only choice that the workflow's conditions treat the same way: under `amount > 500`, 900 counts as the choice
    /// `501`. It gives `None` if there is no such choice.
    pub(super) fn classifier(&self) -> impl Fn(&Value) -> Option<usize> {
        let classes: Vec<_> = self.choices.iter().map(|choice| self.class_of(choice.value()?)).collect();
        move |value| {
            let exact = self.choices.iter().position(|choice| choice.value() == Some(value));
            exact.or_else(|| self.choices.iter().position(|choice| choice.includes(value).is_true())).or_else(|| {
                let class = Some(self.class_of(value)?);
                let mut alike = (0..classes.len()).filter(|&at| classes[at] == class);
                let first = alike.next()?;
                alike.next().is_none().then_some(first)
            })
        }
    }
}

/// The indexes of the parameters that a term reads, or `None` if it also reads a field that is not a parameter.
pub(super) fn scope_of(term: &Value, parameters: &[Parameter]) -> Option<Vec<usize>> {
    let mut scope = Vec::new();
    for place in places_in([term]) {
        let overlaps =
            |parameter: &Parameter| parameter.place.keys_to(&place).or(place.keys_to(&parameter.place)).is_some();
        let known = scope.len();
        scope.extend((0..parameters.len()).filter(|&at| overlaps(&parameters[at])));
        if scope.len() == known {
            return None;
        }
    }
    scope.sort_unstable();
    scope.dedup();
    Some(scope)
}

/// Evaluates `term` after substituting a value for each field in it. For example, `amount > 500` with 900 for `amount`
/// gives true.
pub(super) fn evaluate_for<'a>(
    term: &Value,
    values: impl Iterator<Item = (&'a Parameter, &'a Value)> + Clone,
) -> Value {
    term.substitute(&mut |_, root| {
        let node = FieldPlace::of(root).map(|place| place.node);
        whole_of(values.clone().filter(|(parameter, _)| Some(parameter.place.node) == node))
    })
}

/// Builds an input or a mock's reply that holds these values and nothing else.
pub(super) fn whole_of<'a>(values: impl Iterator<Item = (&'a Parameter, &'a Value)>) -> Value {
    values.fold(Value::empty_object(), |whole, (parameter, value)| {
        with_field(whole, &parameter.place.path, value.clone())
    })
}
