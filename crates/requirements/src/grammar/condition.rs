//! Parses an English condition: phrases about data (`the claim is over $50`) and about nodes (`the payment fails`),
//! joined by `and`, `or` and `except`.

use everypath_core::expr::Relation;

use super::Grammar;
use super::event::state_named;
use crate::rule::{Condition, FieldName, Operand, VisitState};
use crate::wording::{self, Class, EXCEPT, Phrase, Word};

/// One piece of an English condition that has been split at `and`, `or` and commas, such as `the claim is late`. It
/// holds the piece's words and the conditions parsed from them.
struct ConditionPart<'w> {
    words: &'w [Word],
    conditions: Vec<Condition>,
    /// Whether `or` joins this part to the one before.
    is_option: bool,
}

impl Grammar<'_> {
    /// The conditions that the phrase states, all of which must hold. A phrase such as `every request` states none.
    pub(super) fn condition(self, phrase: &[Word]) -> Option<Vec<Condition>> {
        if let Some(except) = phrase.place_of(EXCEPT) {
            let exception = Condition::all(self.condition(&phrase[except.end..])?)?;
            return Some(
                [self.condition(&phrase[..except.start])?, vec![Condition::Not(Box::new(exception))]].concat(),
            );
        }
        let mut parts: Vec<ConditionPart> = Vec::new();
        let (mut start, mut is_option) = (0, false);
        for words in phrase.split(|word| word.is("and or nor but ,")) {
            let end = start + words.len();
            if words.iter().any(Word::has_content) {
                let conditions = self.part(words, parts.last(), &phrase[end..])?;
                add(&mut parts, ConditionPart { words, conditions, is_option }, start > 1 && phrase[start - 2].is(","));
                is_option = false;
            }
            is_option |= phrase.get(end).is_some_and(|joint| joint.is("or nor"));
            start = end + 1;
        }
        let mut conditions = self.joined(parts, phrase.has(", or|, nor"))?;
        // In `a certificate is asked for and not supplied in time`, the first half parses as "the node completed" and
        // the second as "the node timed out". The writer means only the timeout, so "completed" is dropped when the
        // same node also has another state.
        let others = conditions.clone();
        let has_other_state = |node: &String| {
            others.iter().any(
                |other| matches!(other, Condition::Node(same, state) if same == node && *state != VisitState::Completed),
            )
        };
        conditions.retain(
            |condition| !matches!(condition, Condition::Node(node, VisitState::Completed) if has_other_state(node)),
        );
        Some(conditions)
    }

    fn part(self, words: &[Word], previous: Option<&ConditionPart>, following: &[Word]) -> Option<Vec<Condition>> {
        let earlier = previous.and_then(|part| {
            if let [.., Condition::Node(node, state)] = part.conditions.as_slice() {
                Some((node, *state))
            } else {
                None
            }
        });
        let has_verb = words.has("is|are|has|have|was|were");
        let is_listed = following.has("or") && !has_verb;
        let later_state = if is_listed { state_named(following) } else { None };
        let earlier_state = if has_verb { None } else { earlier.map(|(_, state)| state) };
        let shared = later_state.or(earlier_state);
        let simple = |words: &[Word]| {
            self.facts(words, previous.map_or(&[], |part| part.words))
                .or_else(|| Some(vec![self.event(words, shared)?]))
        };
        let with_relative_clause = || {
            let at = words.iter().position(|word| word.is("that which whose where when"))?;
            Some([self.facts(&words[..at], &[])?, simple(&words[at..])?].concat())
        };
        let of_earlier_node = || {
            let (node, state) = (self.lexicon.vocabulary.node(earlier?.0)?, state_named(words)?);
            let named = [wording::words(&node.name).as_slice(), words].concat();
            self.event(&named, Some(state)).map(|event| vec![event])
        };
        simple(words).or_else(with_relative_clause).or_else(of_earlier_node)
    }

    /// Combines the pieces of an English condition into a list of conditions that must all hold; pieces joined by `or`
    /// become one entry. Returns `None` if the grouping is ambiguous. `has_comma` says whether the text has `, or`,
    /// which shows where the alternatives divide.
    fn joined(self, mut parts: Vec<ConditionPart>, has_comma: bool) -> Option<Vec<Condition>> {
        if parts.iter().skip(1).any(|part| part.is_option && part.conditions.is_empty())
            || parts.get(1).is_some_and(|second| second.is_option) && parts[0].conditions.is_empty()
        {
            return None;
        }
        parts.retain(|part| !part.conditions.is_empty());
        let is_noun_phrase = |part: &ConditionPart| {
            part.words.iter().any(|word| self.lexicon.is_generic(word))
                && !part.words.has("is|are|has|have|was|were|does|whose|where")
        };
        let lists_cases = parts.len() > 1 && (parts.iter().all(is_noun_phrase) || share_an_enum(&parts));
        let options = parts.iter().skip(1).filter(|part| part.is_option).count();
        if options == 0 && !lists_cases {
            return Some(parts.into_iter().flat_map(|part| part.conditions).collect());
        }
        // Give up on a phrase like `no receipt or invoice`, because it is unclear whether `no` applies to the invoice
        // too.
        let is_bare_flag = |part: &ConditionPart| {
            matches!(part.conditions[..], [Condition::Compare(_, _, Operand::Boolean(true))])
                && !part.words.has("is|are|has|have|was|were|with")
        };
        if parts.windows(2).any(|pair| pair[0].words.has_a(Class::Negation) && is_bare_flag(&pair[1])) {
            return None;
        }
        let is_plain_list = options + 1 == parts.len()
            && (has_comma || parts[0].conditions.len() == 1 && parts.iter().all(|part| part.conditions.len() == 1));
        let all_events = parts.iter().all(|part| matches!(part.conditions.as_slice(), [Condition::Node(..)]));
        let alternatives = parts.into_iter().filter_map(|part| Condition::all(part.conditions));
        if lists_cases || is_plain_list || all_events { Some(vec![Condition::any(alternatives)?]) } else { None }
    }
}

/// Appends `part` to the pieces of a condition parsed so far. If it and the previous piece name values of the same enum
/// field, they are merged, so `travel and meals claims over $50` means "(travel or meals) and over $50". In `travel,
/// and meals over $50`, the comma keeps them apart.
fn add<'w>(parts: &mut Vec<ConditionPart<'w>>, mut part: ConditionPart<'w>, is_after_comma: bool) {
    if let Some(last) = parts.last_mut()
        && let Some(MemberTest { field, mut values, is_denied }) = last.conditions.last().and_then(members)
        && let Some(next) = part.conditions.first().and_then(members)
        && field == next.field
        && (is_denied || !next.is_denied)
        && !(is_after_comma && values.len() == 1 && part.conditions.len() > 1)
    {
        values.extend(next.values);
        let list = Condition::OneOf(field, values);
        last.conditions.pop();
        last.conditions.push(if is_denied { Condition::Not(Box::new(list)) } else { list });
        last.conditions.extend(part.conditions.drain(1..));
    } else {
        parts.push(part);
    }
}

/// A test that a field is one of some enum members, or that it is not.
struct MemberTest {
    field: FieldName,
    values: Vec<Operand>,
    is_denied: bool,
}

/// If the condition compares a field with text values, as `category is travel` does, returns the field, the values and
/// whether the test is negated.
fn members(condition: &Condition) -> Option<MemberTest> {
    match condition {
        Condition::Compare(Operand::Field(field), comparison, value @ Operand::Text(_)) => Some(MemberTest {
            field: field.clone(),
            values: vec![value.clone()],
            is_denied: *comparison == Relation::NotEqual,
        }),
        Condition::OneOf(field, values) => {
            Some(MemberTest { field: field.clone(), values: values.clone(), is_denied: false })
        }
        Condition::Not(inner) => members(inner).map(|test| MemberTest { is_denied: !test.is_denied, ..test }),
        _ => None,
    }
}

/// Whether every part names a member of the same enum. Such parts are alternatives even with `and` between them, as in
/// `gifts over $50 and meals over $80`.
fn share_an_enum(parts: &[ConditionPart]) -> bool {
    let field = |part: &ConditionPart| {
        part.conditions.iter().filter_map(members).find(|test| !test.is_denied).map(|test| test.field)
    };
    field(&parts[0]).is_some_and(|first| parts.iter().all(|part| field(part).as_ref() == Some(&first)))
}
