use serde_json::json;

use super::{Flaw, Schema};
use crate::expr::Value;

fn value(json: serde_json::Value) -> Value {
    serde_json::from_value(json).unwrap()
}

fn in_lines(flaws: &[Flaw]) -> String {
    let line = |flaw: &Flaw| format!("{} {}; {}", flaw.place(), flaw.message, flaw.help.as_deref().unwrap_or("-"));
    flaws.iter().map(line).collect::<Vec<_>>().join("\n")
}

fn sound(json: serde_json::Value) -> Schema {
    let mut flaws = Vec::new();
    let schema = Schema::read(&value(json), &mut flaws);
    assert_eq!(in_lines(&flaws), "");
    schema
}

#[test]
fn every_flaw_of_a_value_is_found_at_once() {
    let schema = sound(json!({
        "type": "object", "additionalProperties": false, "required": ["amount"],
        "properties": {
            "amount": { "type": "number" },
            "category": { "enum": ["travel", "meals"] },
            "day": { "type": "string", "format": "date" },
            "lines": { "type": "array", "maxItems": 1, "items": { "type": "integer", "exclusiveMinimum": 0 } }
        }
    }));
    let flaws = schema.check(&value(json!({ "amuont": 1, "category": "travle", "day": "1/2", "lines": [-0.5, "2"] })));
    insta::assert_snapshot!(in_lines(&flaws), @r#"
    amuont is not a known field; did you mean `amount`?
    category must be one of "travel", "meals", not "travle"; did you mean `travel`?
    day must be a date like 2026-01-31, not "1/2"; -
    lines must have at most 1 item, not 2; -
    lines[0] must be more than 0, not -0.5; -
    lines[0] must be a whole number, not -0.5; -
    lines[1] must be a number, not "2"; leave out the quotes: 2
    amount is missing; -
    "#);
}

#[test]
fn a_keyword_that_is_wrong_or_not_modelled_is_named() {
    let mut flaws = Vec::new();
    let fields = json!({
        "a": { "type": "strng" }, "b": { "uniqueItems": true, "minimun": 1 }, "c": { "minimum": 2, "maximum": 1 },
        "d": { "$ref": "#/properties/d" }
    });
    Schema::read(&value(json!({ "properties": fields })), &mut flaws);
    let places: Vec<_> = flaws.iter().map(|flaw| flaw.place().replace("properties.", "")).collect();
    assert_eq!(places, ["a.type", "b.uniqueItems", "b.minimun", "c", "d.$ref"]);
}

#[test]
fn references_and_nullable_unions_are_followed() {
    let schema = sound(json!({
        "$defs": { "size": { "type": "integer", "multipleOf": 2.5 } },
        "anyOf": [{ "$ref": "#/$defs/size" }, { "type": "null" }]
    }));
    let allowed = [json!(5), json!(null), json!(2.5), json!("5")].map(|json| schema.allows(&value(json)));
    assert_eq!(allowed, [true, true, false, false]);
}
