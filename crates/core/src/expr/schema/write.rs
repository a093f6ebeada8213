//! A schema as JSON Schema, without its examples.

use serde::{Serialize, Serializer};

use super::{Bound, Schema};
use crate::expr::{Kinds, Number, Value};

impl Serialize for Schema {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        written(self).serialize(serializer)
    }
}

fn written(schema: &Schema) -> Value {
    let bound = |bound: Option<Bound>, exclusive| {
        bound.filter(|bound| bound.exclusive == exclusive).map(|bound| Value::from(bound.value))
    };
    let length = |length: Option<usize>, kinds| length.filter(|_| schema.kinds.meets(kinds)).map(Value::from);
    let least = Some(schema.min_length).filter(|&length| length > 0);
    let properties = schema.fields.iter().map(|(key, field)| (key.clone(), written(&field.schema)));
    let required: Vec<Value> = schema.fields.iter().filter(|(_, it)| it.required).map(|(key, _)| key.into()).collect();
    let keywords = [
        ("description", schema.description.clone().map(Value::from)),
        ("type", types(schema)),
        ("enum", schema.members.clone().map(Value::list)),
        ("minimum", bound(schema.minimum, false)),
        ("exclusiveMinimum", bound(schema.minimum, true)),
        ("maximum", bound(schema.maximum, false)),
        ("exclusiveMaximum", bound(schema.maximum, true)),
        ("multipleOf", schema.step.filter(|_| !is_integer(schema)).map(Value::from)),
        ("minLength", length(least, Kinds::TEXT)),
        ("maxLength", length(schema.max_length, Kinds::TEXT)),
        ("minItems", length(least, Kinds::LIST)),
        ("maxItems", length(schema.max_length, Kinds::LIST)),
        ("pattern", schema.pattern.as_ref().map(|pattern| pattern.source().into())),
        ("format", schema.format.clone().map(Value::from)),
        ("items", schema.items.as_deref().map(written)),
        ("properties", (!schema.fields.is_empty()).then(|| Value::object(properties))),
        ("required", (!required.is_empty()).then(|| Value::list(required))),
        ("additionalProperties", (schema.closed && !schema.guessed).then(|| false.into())),
        ("$comment", schema.guessed.then(|| "inferred: the workflow declares nothing".into())),
    ];
    Value::object(keywords.into_iter().filter_map(|(keyword, value)| Some((keyword, value?))))
}

fn is_integer(schema: &Schema) -> bool {
    schema.step == Some(Number::from(1))
}

/// `None` if any will do.
fn types(schema: &Schema) -> Option<Value> {
    let all = [
        (Kinds::NUMBER, if is_integer(schema) { "integer" } else { "number" }),
        (Kinds::TEXT | Kinds::TIME, "string"),
        (Kinds::BOOL, "boolean"),
        (Kinds::LIST, "array"),
        (Kinds::OBJECT, "object"),
        (Kinds::NULL, "null"),
    ];
    let mut met: Vec<Value> =
        all.iter().filter(|(kinds, _)| schema.kinds.meets(*kinds)).map(|&(_, word)| word.into()).collect();
    match met.len() {
        0 | 1 => met.pop(),
        count => (count < all.len()).then(|| Value::list(met)),
    }
}
