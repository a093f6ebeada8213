//! Reads private fields of the docx-rs library's types. They have no getters but can be serialised, so each value is
//! converted to JSON and the field is read from that.

use serde::Serialize;
use serde_json::Value;

/// The value at a JSON pointer in the serialised `part`. An empty pointer gives the whole of it.
fn value(part: &impl Serialize, pointer: &str) -> Option<Value> {
    serde_json::to_value(part).ok()?.pointer_mut(pointer).map(Value::take)
}

pub fn number(part: &impl Serialize, pointer: &str) -> Option<u32> {
    value(part, pointer)?.as_u64()?.try_into().ok()
}

pub fn text(part: &impl Serialize, pointer: &str) -> Option<String> {
    value(part, pointer)?.as_str().map(str::to_owned)
}

pub fn switch(part: &impl Serialize) -> Option<bool> {
    value(part, "")?.as_bool()
}
