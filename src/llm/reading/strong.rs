//! A capable model writes the rules itself.

use everypath_requirements::fidelity::faults;
use everypath_requirements::rule::Rule;
use everypath_requirements::rules_file::Reading;
use everypath_requirements::wording::Lexicon;
use serde::Deserialize;
use serde_json::{Value, json};

use super::context::{Passage, shown_vocabulary};
use super::read::Verdict;
use crate::llm::reply::quotable;
use crate::llm::{ModelError, Prompts, Question};

const MOST_RULES: usize = 200;

#[derive(Deserialize)]
struct Answer {
    #[serde(default)]
    notes: String,
    kind: Kind,
    #[serde(default)]
    rules: Vec<String>,
    left_out: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Rules,
    Unmatched,
    NotBehaviour,
    Inexpressible,
}

pub(super) fn question(passage: &Passage, lexicon: &Lexicon, prompts: &Prompts) -> Result<Question, ModelError> {
    let schema = json!({
        "type": "object",
        "properties": {
            "notes": {"type": "string"},
            "kind": {"type": "string", "enum": ["rules", "unmatched", "not_behaviour", "inexpressible"]},
            "rules": {"type": "array", "items": {"type": "string"}},
            "left_out": {"type": "string"},
        },
        "required": ["notes", "kind", "rules", "left_out"],
        "additionalProperties": false,
    });
    Ok(Question {
        label: passage.requirement.id.clone(),
        system: prompts.render("read.system.tera", &shown_vocabulary(lexicon.vocabulary))?,
        turns: vec![prompts.render("read.user.tera", &json!({"requirement": passage.shown().to_string()}))?],
        schema,
    })
}

pub(super) fn verdict(answer: &Value, passage: &Passage, lexicon: &Lexicon) -> Verdict {
    let answer = match Answer::deserialize(answer) {
        Ok(answer) => answer,
        Err(error) => return Verdict::failed(vec![format!("the answer is not in the form asked for: {error}")]),
    };
    let notes = quotable(&answer.notes);
    let left_out = answer.left_out.map(|part| quotable(&part)).filter(|part| !part.is_empty());
    match answer.kind {
        Kind::Rules if (1..=MOST_RULES).contains(&answer.rules.len()) => {
            checked(&answer.rules, left_out, passage, lexicon)
        }
        Kind::Rules => Verdict::failed(vec![format!("there must be from 1 to {MOST_RULES} rules")]),
        Kind::Unmatched => Verdict::of(Reading::Unmatched(notes)),
        Kind::NotBehaviour => Verdict::of(Reading::NotBehaviour(notes)),
        Kind::Inexpressible => Verdict::of(Reading::Unread(notes)),
    }
}

/// Rules that are only in doubt may show a conflict, which a person then judges, but never that the requirement holds.
fn checked(texts: &[String], left_out: Option<String>, passage: &Passage, lexicon: &Lexicon) -> Verdict {
    let mut errors = Vec::new();
    let parsed = |text: &String| {
        text.trim()
            .trim_end_matches('.')
            .parse::<Rule>()
            .map_err(|error| errors.push(format!("{error} in: {text}")))
            .ok()
    };
    let rules: Vec<Rule> = texts.iter().filter_map(parsed).collect();
    if !errors.is_empty() {
        return Verdict::failed(errors);
    }
    let faults = faults(&rules, &passage.requirement.text, &passage.context(), lexicon);
    let objections: Vec<String> = faults.iter().map(|fault| fault.message.clone()).collect();
    if faults.iter().any(|fault| fault.is_certain) {
        return Verdict::failed(objections);
    }
    Verdict {
        reading: Reading::Rules(rules),
        left_out: left_out.or_else(|| objections.first().map(|doubt| quotable(doubt))),
        objections,
    }
}
