//! A small model fills in a form, whose schema allows only what the sentence might mean.

use everypath_requirements::fidelity::faults;
use everypath_requirements::grammar::{Forms, Slot};
use everypath_requirements::rules_file::Reading;
use everypath_requirements::wording::Lexicon;
use indexmap::IndexSet;
use serde_json::{Map, Value, json};

use super::context::{Passage, shown_field, shown_step};
use super::read::Verdict;
use crate::llm::{ModelError, Prompts, Question};

/// `None` if there is nothing to choose from.
pub(super) fn question(
    passage: &Passage,
    lexicon: &Lexicon,
    prompts: &Prompts,
) -> Result<Option<Question>, ModelError> {
    let Some(forms) = Forms::of(passage.requirement, &passage.terms, lexicon) else { return Ok(None) };
    let slots = forms.slots();
    if slots.is_empty() {
        return Ok(None);
    }
    let choices = |slot: &Slot| json!({"type": "array", "items": {"type": "string", "enum": slot.options}, "maxItems": slot.options.len()});
    let properties: Map<String, Value> = slots.iter().map(|slot| (slot.name.clone(), choices(slot))).collect();
    let schema = json!({"type": "object", "required": properties.keys().collect::<Vec<_>>(), "properties": properties, "additionalProperties": false});

    let offered = forms.offered();
    let fields =
        IndexSet::<_>::from_iter(offered.fields()).into_iter().filter_map(|name| lexicon.vocabulary.field(name));
    let steps = IndexSet::<_>::from_iter(offered.steps()).into_iter().filter_map(|id| lexicon.vocabulary.step(id));
    let values = json!({
        "text": json!(passage.requirement.text).to_string(),
        "fields": fields.map(shown_field).collect::<Vec<_>>(),
        "steps": steps.map(shown_step).collect::<Vec<_>>(),
        "slots": slots.iter().map(|slot| json!({"name": slot.name, "options": slot.options})).collect::<Vec<_>>(),
    });
    let (system, user) =
        (prompts.render("choose.system.tera", &json!({}))?, prompts.render("choose.user.tera", &values)?);
    Ok(Some(Question { label: passage.requirement.id.clone(), system, turns: vec![user], schema }))
}

/// A small model is given the benefit of no doubt.
pub(super) fn verdict(answer: &Value, passage: &Passage, lexicon: &Lexicon) -> Verdict {
    let is_chosen = |slot: &str, option: &str| {
        answer[slot].as_array().is_some_and(|chosen| chosen.iter().any(|choice| choice == option))
    };
    filled(passage, lexicon, &is_chosen)
        .unwrap_or_else(|| Verdict::of(Reading::Unread("the model's choices do not account for all of it".into())))
}

/// What the requirement's forms make with these choices. Where a part made no rule, it is no fault that its words are missing.
pub(super) fn filled(passage: &Passage, lexicon: &Lexicon, is_chosen: &dyn Fn(&str, &str) -> bool) -> Option<Verdict> {
    let filled = Forms::of(passage.requirement, &passage.terms, lexicon)?.filled(is_chosen)?;
    let mut faults = faults(&filled.rules, &passage.requirement.text, &passage.context(), lexicon);
    faults.retain(|fault| fault.is_certain || !filled.has_gap);
    if !faults.is_empty() {
        return Some(Verdict::failed(faults.into_iter().map(|fault| fault.message).collect()));
    }
    let why =
        if filled.has_gap { "a part of the requirement made no rule" } else { "some of its words were passed over" };
    Some(Verdict { left_out: filled.is_partial.then(|| why.into()), ..Verdict::of(Reading::Rules(filled.rules)) })
}
