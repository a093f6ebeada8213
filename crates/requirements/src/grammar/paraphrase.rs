//! Rewrites phrases into ones that the grammar knows, and drops remarks that demand nothing.

use super::Grammar;
use super::statement::marker;
use crate::wording::{Class, Phrase, Unit, Word, words};

const PARAPHRASES: [(&str, &str); 9] = [
    (
        "are not eligible and|is not eligible and|are ineligible and|is ineligible and|are not accepted and|is not accepted and",
        "",
    ),
    ("go before|goes before|be put before|be brought before|be put in front of", "go to"),
    (
        "shall under no circumstances|shall in no event|shall in no case|shall on no account|shall at no time|must under no circumstances|must on no account|must at no time",
        "shall never",
    ),
    (
        "is not permitted to|are not permitted to|is not allowed to|are not allowed to|is not to|are not to|is prohibited from|are prohibited from",
        "shall not",
    ),
    ("are required to|is obliged to|are obliged to|is responsible for|ought to|undertakes to", "shall"),
    (
        "without manual review|without human review|without manual intervention|without human intervention|without human involvement|without anyone being asked|without anyone looking at it",
        "automatically",
    ),
    ("as soon as|each time|every time|on condition that|in the event a|in the event the|in circumstances where", "if"),
    ("in the case of|in cases of", "for"),
    (", so it|, and so it|, which means it", "; it"),
];

pub(super) fn paraphrased(mut text: Vec<Word>) -> Vec<Word> {
    for (options, plain) in PARAPHRASES {
        while let Some(place) = text.place_of(options) {
            text.splice(place, words(plain));
        }
    }
    if let Some(so) =
        text.place_of(", so a|, so an|, so any|, so anything|, so all|, so every|, so the|, so they|, so we")
    {
        text.splice(so.start..so.end - 1, words(";"));
    }
    text
}

/// Rewrites `the owner has 3 days to reply, failing which` as `if the owner does not reply in 3 days`.
pub(super) fn with_missed_deadline(text: Vec<Word>) -> Vec<Word> {
    let rewritten = || {
        let joint = text.place_of("failing which|failing that|after which|after that|otherwise|or else|if not ,")?;
        let end = text[..joint.start].iter().rposition(Word::has_content)? + 1;
        let start = text[..end].iter().rposition(|word| word.is(". ;")).map_or(0, |stop| stop + 1);
        let duty = &text[start..end];
        let time = duty.iter().position(|word| word.quantity.is_some_and(|it| matches!(it.unit, Unit::Seconds(_))))?;
        let is_limit = duty[time].quantity?.is_deadline
            || duty[time + 1..].opening("to|in which to").is_some()
            || time + 1 == duty.len() && duty.has("has|have|gets|get");
        let is_auxiliary = |word: &Word| word.is("shall must will has have gets get is are given allowed");
        let verb = duty[..time].iter().position(is_auxiliary)?;
        let is_plain = !duty.has_a(Class::Negation) && (0..duty.len()).all(|at| marker(&duty[at..]).is_none());
        let act: Vec<Word> =
            duty[verb..].iter().filter(|word| !is_auxiliary(word) && !word.is("which")).cloned().collect();
        let rest = &text[joint.end..];
        let rest = &rest[rest.opening(",").unwrap_or(0)..];
        (is_limit && is_plain).then(|| {
            [&text[..start], &words("if"), &duty[..verb], &words("does not"), &act, &words(","), rest].concat()
        })
    };
    rewritten().unwrap_or(text)
}

impl Grammar<'_> {
    /// Removes explanations and citations, such as `to keep costs down` or `(see the handbook)`, unless they name
    /// something in the workflow.
    pub(super) fn drop_reasons(self, text: &mut Vec<Word>) {
        const OPENINGS: &str =
            "because|in line with|in accordance with|pursuant to|as required by|as set out in|as described in|so as to";
        const AFTER_A_PAUSE: &str = "since|see|per|as per|under|according to|to be eligible|to qualify|to keep|to avoid|to protect|to reduce|to comply|to save|to limit|to help|to meet|for clarity|in practice|as a rule";
        let mut at = 0;
        while at < text.len() {
            let rest = &text[at..];
            let is_after_pause = at == 0 || text[at - 1].is(", . ; (");
            let length = rest.iter().position(|word| word.is(", . ; : )")).unwrap_or(rest.len());
            let says_more = |word: &Word| {
                word.comparison.is_some() && word.quantity.is_some()
                    || word.meaning.is_some()
                    || word.is("shall must if unless when")
                    || self.lexicon.is_particular(word) && self.lexicon.knows(word)
            };
            let opening_after_pause = if is_after_pause { rest.opening(AFTER_A_PAUSE) } else { None };
            if let Some(opening) = rest.opening(OPENINGS).or(opening_after_pause)
                && !rest[opening..length].iter().any(says_more)
            {
                let start = at - usize::from(at > 0 && text[at - 1].is("("));
                let is_closed = rest.get(length).is_some_and(|word| word.is(")") || is_after_pause && word.is(","));
                text.drain(start..at + length + usize::from(is_closed));
                at = start;
            } else {
                at += 1;
            }
        }
    }
}
