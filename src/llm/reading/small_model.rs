//! Translates a requirement into rules with a small language model. The model does not write rules: it answers
//! multiple-choice questions whose options are the possible meanings of the sentence.

use everypath_requirements::fidelity::misreadings;
use everypath_requirements::grammar::{Forms, Slot};
use everypath_requirements::rules_file::Reading;
use everypath_requirements::wording::Lexicon;
use indexmap::IndexSet;
use serde_json::{Map, Value, json};

use super::interpretation::Interpretation;
use super::passage::{Passage, shown_field, shown_node};
use crate::llm::{ModelError, Prompts, Question};

/// Builds the multiple-choice question about a requirement for a small model, or returns `None` if no options could be
/// derived from the requirement's text.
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
    let nodes = IndexSet::<_>::from_iter(offered.nodes()).into_iter().filter_map(|id| lexicon.vocabulary.node(id));
    let values = json!({
        "text": json!(passage.requirement.text).to_string(),
        "fields": fields.map(shown_field).collect::<Vec<_>>(),
        "steps": nodes.map(shown_node).collect::<Vec<_>>(),
        "slots": slots.iter().map(|slot| json!({"name": slot.name, "options": slot.options})).collect::<Vec<_>>(),
    });
    let (system, user) =
        (prompts.render("choose.system.tera", &json!({}))?, prompts.render("choose.user.tera", &values)?);
    Ok(Some(Question { label: passage.requirement.id.clone(), system, turns: vec![user], schema }))
}

/// Turns the options that a small language model chose in a multiple-choice question into rules. If those rules do not
/// match the requirement's wording, they are dropped and the requirement is marked as untranslated.
pub(super) fn interpret(answer: &Value, passage: &Passage, lexicon: &Lexicon) -> Interpretation {
    let is_chosen = |slot: &str, option: &str| {
        answer[slot].as_array().is_some_and(|chosen| chosen.iter().any(|choice| choice == option))
    };
    filled(passage, lexicon, &is_chosen).unwrap_or_else(|| {
        Interpretation::of(Reading::Unread("the model's choices do not account for all of it".into()))
    })
}

/// Builds a requirement's rules from multiple-choice answers, where `is_chosen(question, option)` says whether an
/// option was picked. Returns `None` if the answers give no rules. If the rules do not match the requirement's wording,
/// the result holds error messages instead of rules.
pub(super) fn filled(
    passage: &Passage,
    lexicon: &Lexicon,
    is_chosen: &dyn Fn(&str, &str) -> bool,
) -> Option<Interpretation> {
    let filled = Forms::of(passage.requirement, &passage.terms, lexicon)?.filled(is_chosen)?;
    let mut misreadings = misreadings(&filled.rules, &passage.requirement.text, &passage.context(), lexicon);
    misreadings.retain(|misreading| misreading.is_certain || !filled.has_gap);
    if !misreadings.is_empty() {
        return Some(Interpretation::failed(misreadings.into_iter().map(|misreading| misreading.message).collect()));
    }
    let why =
        if filled.has_gap { "a part of the requirement made no rule" } else { "some of its words were passed over" };
    Some(Interpretation {
        left_out: filled.is_partial.then(|| why.into()),
        ..Interpretation::of(Reading::Rules(filled.rules))
    })
}
