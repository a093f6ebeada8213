//! The dummy answers that Tale gives for a language model or an agent when a test has no mock for it.

use everypath_core::expr::{Expr, Function, Kinds, Value};

/// The dummy answer of a language model that has an `outputSchema`: a minimal value that fits the schema.
pub(super) fn stub(schema: &Value) -> Value {
    if let Some(first) = schema.field("enum").as_list().and_then(<[Value]>::first) {
        return first.clone();
    }
    let types = schema.field("type");
    match types.parts().next().unwrap_or(&types).as_str() {
        Some("string") => "mock".into(),
        Some("number" | "integer") => 0.into(),
        Some("boolean") => Value::FALSE,
        Some("null") => Value::Null,
        Some("array") => {
            Value::list(Some(schema.field("items")).filter(|items| !items.is_missing()).map(|items| stub(&items)))
        }
        _ => {
            let (required, properties) = (schema.field("required"), schema.field("properties"));
            Value::object(required.parts().filter_map(Value::as_str).map(|key| (key, stub(&properties.field(key)))))
        }
    }
}

/// An expression for the dummy text that Tale answers when a model or an agent has no mock, such as
/// `MOCK_LLM_RESPONSE[...]`. `request` has a `model` and a `prompt`, and `kind` is `LLM` or `AGENT`.
pub(super) fn text(kind: &'static str, request: Expr) -> Expr {
    let answer = move |operands: &[Value]| {
        let [model, prompt] = ["model", "prompt"].map(|key| operands[0].field(key));
        let [model, prompt] = [&model, &prompt].map(|text| text.as_str().unwrap_or_default());
        let collapsed: Vec<u16> =
            prompt.split_whitespace().collect::<Vec<_>>().join(" ").encode_utf16().take(70).collect();
        format!("MOCK_{kind}_RESPONSE[{model}:{}]: {}", tag(prompt), String::from_utf16_lossy(&collapsed)).into()
    };
    Expr::call(Function::new(format!("the {kind} stand-in"), Kinds::TEXT, answer), [request])
}

/// A short hash of the prompt, which Tale puts in its dummy answers: the FNV-1a hash modulo 100,000, written in
/// base 36.
fn tag(prompt: &str) -> String {
    let hash =
        prompt.encode_utf16().fold(0x811c_9dc5_u32, |hash, unit| (hash ^ u32::from(unit)).wrapping_mul(0x0100_0193));
    let places = std::iter::successors(Some(hash % 100_000), |rest| Some(rest / 36).filter(|rest| *rest > 0));
    let digits: Vec<char> = places.filter_map(|rest| char::from_digit(rest % 36, 36)).collect();
    digits.into_iter().rev().collect()
}
