//! A small model fills in a form, whose schema allows only what the sentence might mean.

use indexmap::IndexSet;
use serde_json::{Map, Value, json};

use super::context::{Passage, shown_field, shown_step};
use super::read::Verdict;
use crate::llm::{ModelError, Prompts, Question};
use crate::requirements::fidelity::faults;
use crate::requirements::grammar::{Form, Slot, rules_from};
use crate::requirements::rule::Rule;
use crate::requirements::rules_file::Reading;
use crate::requirements::wording::Lexicon;

/// A slot's key in the answer: `if` for the first statement, `if2` for the second.
fn key(form: usize, slot: &str) -> String {
    if form == 0 { slot.to_owned() } else { format!("{slot}{}", form + 1) }
}

/// `None` if there is nothing to choose from.
pub(super) fn question(
    passage: &Passage,
    lexicon: &Lexicon,
    prompts: &Prompts,
) -> Result<Option<Question>, ModelError> {
    let forms = Form::of(passage.requirement, lexicon);
    if forms.first().is_none_or(Option::is_none) {
        return Ok(None);
    }
    let of_form = |(index, form): (usize, &Option<Form>)| {
        form.iter().flat_map(Form::slots).map(|slot| (key(index, slot.name), slot)).collect::<Vec<_>>()
    };
    let slots: Vec<(String, Slot)> = forms.iter().enumerate().flat_map(of_form).collect();
    let choices = |slot: &Slot| json!({"type": "array", "items": {"type": "string", "enum": slot.options}, "maxItems": slot.options.len()});
    let properties: Map<String, Value> = slots.iter().map(|(key, slot)| (key.clone(), choices(slot))).collect();
    let schema = json!({"type": "object", "required": properties.keys().collect::<Vec<_>>(), "properties": properties, "additionalProperties": false});

    let offered: Vec<Rule> = forms.iter().flatten().map(Form::as_one_rule).collect();
    let fields: IndexSet<_> = offered.iter().flat_map(Rule::fields).collect();
    let steps: IndexSet<_> = offered.iter().flat_map(Rule::steps).collect();
    let values = json!({
        "text": json!(passage.requirement.text).to_string(),
        "fields": fields.into_iter().filter_map(|name| lexicon.vocabulary.field(name)).map(shown_field).collect::<Vec<_>>(),
        "steps": steps.into_iter().filter_map(|id| lexicon.vocabulary.step(id)).map(shown_step).collect::<Vec<_>>(),
        "slots": slots.iter().map(|(key, slot)| json!({"name": key, "clause": slot.clause, "options": slot.options})).collect::<Vec<_>>(),
    });
    let (system, user) =
        (prompts.render("choose.system.tera", &json!({}))?, prompts.render("choose.user.tera", &values)?);
    Ok(Some(Question { label: passage.requirement.id.clone(), system, turns: vec![user], schema }))
}

/// A small model is given the benefit of no doubt.
pub(super) fn verdict(answer: &Value, passage: &Passage, lexicon: &Lexicon) -> Verdict {
    let is_chosen = |form: usize, slot: &str, option: &str| {
        answer[key(form, slot)].as_array().is_some_and(|chosen| chosen.iter().any(|choice| choice == option))
    };
    let requirement = passage.requirement;
    let Some((rules, is_whole)) = rules_from(&Form::of(requirement, lexicon), requirement, lexicon, &is_chosen) else {
        return Verdict::of(Reading::Unread("the model's choices make no rule".into()));
    };
    let faults = faults(&rules, &requirement.text, "", lexicon);
    if !faults.is_empty() {
        return Verdict::failed(faults.into_iter().map(|fault| fault.message).collect());
    }
    Verdict {
        left_out: (!is_whole).then(|| "a part of the requirement made no rule".into()),
        ..Verdict::of(Reading::Rules(rules))
    }
}
