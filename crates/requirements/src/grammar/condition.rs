//! Facts and events joined by `and`, `or` and `except`.

use everypath_core::expr::Relation;

use super::Grammar;
use super::event::state_named;
use crate::rule::{Condition, FieldName, Operand, VisitState};
use crate::wording::{self, Class, EXCEPT, Phrase, Word};

/// The words between two joints, and what they say.
struct Part<'w> {
    words: &'w [Word],
    conditions: Vec<Condition>,
    /// The joint before it is `or`.
    is_option: bool,
}

impl Grammar<'_> {
    /// What the phrase says, all of which holds at once. `Every request` says nothing.
    pub(super) fn condition(self, phrase: &[Word]) -> Option<Vec<Condition>> {
        if let Some(except) = phrase.place_of(EXCEPT) {
            let exception = Condition::all(self.condition(&phrase[except.end..])?)?;
            return Some(
                [self.condition(&phrase[..except.start])?, vec![Condition::Not(Box::new(exception))]].concat(),
            );
        }
        let mut parts: Vec<Part> = Vec::new();
        let (mut start, mut is_option) = (0, false);
        for words in phrase.split(|word| word.is("and or nor but ,")) {
            let end = start + words.len();
            if words.iter().any(Word::has_content) {
                let conditions = self.part(words, parts.last(), &phrase[end..])?;
                add(&mut parts, Part { words, conditions, is_option }, start > 1 && phrase[start - 2].is(","));
                is_option = false;
            }
            is_option |= phrase.get(end).is_some_and(|joint| joint.is("or nor"));
            start = end + 1;
        }
        let mut conditions = self.joined(parts, phrase.has(", or|, nor"))?;
        // A certificate that `is asked for and not supplied` has only timed out.
        let others = conditions.clone();
        let has_other_state = |step: &String| {
            others.iter().any(
                |other| matches!(other, Condition::Step(same, state) if same == step && *state != VisitState::Completed),
            )
        };
        conditions.retain(
            |condition| !matches!(condition, Condition::Step(step, VisitState::Completed) if has_other_state(step)),
        );
        Some(conditions)
    }

    fn part(self, words: &[Word], previous: Option<&Part>, following: &[Word]) -> Option<Vec<Condition>> {
        let earlier = previous.and_then(|part| {
            if let [.., Condition::Step(step, state)] = part.conditions.as_slice() {
                Some((step, *state))
            } else {
                None
            }
        });
        let is_listed = following.has("or") && !words.has("is|are|has|have|was|were");
        let shared = is_listed
            .then(|| state_named(following))
            .flatten()
            .or(earlier.filter(|_| !words.has("is|are|has|have|was|were")).map(|(_, state)| state));
        let simple = |words: &[Word]| {
            self.facts(words, previous.map_or(&[], |part| part.words))
                .or_else(|| Some(vec![self.event(words, shared)?]))
        };
        let with_relative_clause = || {
            let at = words.iter().position(|word| word.is("that which whose where when"))?;
            Some([self.facts(&words[..at], &[])?, simple(&words[at..])?].concat())
        };
        let of_earlier_step = || {
            let (step, state) = (self.0.vocabulary.step(earlier?.0)?, state_named(words)?);
            let named = [wording::words(&step.name).as_slice(), words].concat();
            self.event(&named, Some(state)).map(|event| vec![event])
        };
        simple(words).or_else(with_relative_clause).or_else(of_earlier_step)
    }

    /// Where `and` and `or` mix, only a comma tells how they group.
    fn joined(self, mut parts: Vec<Part>, has_comma: bool) -> Option<Vec<Condition>> {
        if parts.iter().skip(1).any(|part| part.is_option && part.conditions.is_empty())
            || parts.get(1).is_some_and(|second| second.is_option) && parts[0].conditions.is_empty()
        {
            return None;
        }
        parts.retain(|part| !part.conditions.is_empty());
        let is_noun_phrase = |part: &Part| {
            part.words.iter().any(|word| self.0.is_generic(word))
                && !part.words.has("is|are|has|have|was|were|does|whose|where")
        };
        let lists_cases = parts.len() > 1 && (parts.iter().all(is_noun_phrase) || share_an_enum(&parts));
        let options = parts.iter().skip(1).filter(|part| part.is_option).count();
        if options == 0 && !lists_cases {
            return Some(parts.into_iter().flat_map(|part| part.conditions).collect());
        }
        // In `no receipt or invoice` the denial may reach over the `or`.
        let is_bare_flag = |part: &Part| {
            matches!(part.conditions[..], [Condition::Compare(_, _, Operand::Boolean(true))])
                && !part.words.has("is|are|has|have|was|were|with")
        };
        if parts.windows(2).any(|pair| pair[0].words.has_a(Class::Negation) && is_bare_flag(&pair[1])) {
            return None;
        }
        let is_plain_list = options + 1 == parts.len()
            && (has_comma || parts[0].conditions.len() == 1 && parts.iter().all(|part| part.conditions.len() == 1));
        let all_events = parts.iter().all(|part| matches!(part.conditions.as_slice(), [Condition::Step(..)]));
        let alternatives = parts.into_iter().filter_map(|part| Condition::all(part.conditions));
        Some(vec![Condition::any(alternatives).filter(|_| lists_cases || is_plain_list || all_events)?])
    }
}

/// `travel and meals claims over $50` is one part: neighbouring members of one field become a list.
/// After `, and` a member with conditions of its own is a case apart.
fn add<'w>(parts: &mut Vec<Part<'w>>, mut part: Part<'w>, is_after_comma: bool) {
    if let Some(last) = parts.last_mut()
        && let (Some((field, mut values, is_denied)), Some((next_field, more, is_next_denied))) =
            (last.conditions.last().and_then(members), part.conditions.first().and_then(members))
        && field == next_field
        && (is_denied || !is_next_denied)
        && !(is_after_comma && values.len() == 1 && part.conditions.len() > 1)
    {
        values.extend(more);
        let list = Condition::OneOf(field, values);
        last.conditions.pop();
        last.conditions.push(if is_denied { Condition::Not(Box::new(list)) } else { list });
        last.conditions.extend(part.conditions.drain(1..));
    } else {
        parts.push(part);
    }
}

/// The field, its members, and whether they are denied.
fn members(condition: &Condition) -> Option<(FieldName, Vec<Operand>, bool)> {
    match condition {
        Condition::Compare(Operand::Field(field), comparison, value @ Operand::Text(_)) => {
            Some((field.clone(), vec![value.clone()], *comparison == Relation::NotEqual))
        }
        Condition::OneOf(field, values) => Some((field.clone(), values.clone(), false)),
        Condition::Not(inner) => members(inner).map(|(field, values, is_denied)| (field, values, !is_denied)),
        _ => None,
    }
}

/// `gifts over $50 and meals over $80` cannot both hold, so they are two cases.
fn share_an_enum(parts: &[Part]) -> bool {
    let field = |part: &Part| {
        part.conditions.iter().filter_map(members).find(|(.., is_denied)| !is_denied).map(|(field, ..)| field)
    };
    field(&parts[0]).is_some_and(|first| parts.iter().all(|part| field(part).as_ref() == Some(&first)))
}
