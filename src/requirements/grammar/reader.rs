//! A whole requirement, in its place in the document.

use super::Grammar;
use super::event::time_limit;
use super::statement::needs;
use crate::requirements::Requirement;
use crate::requirements::rule::{Condition, Effect, Rule, StepState};
use crate::requirements::vocabulary::{Home, Vocabulary};
use crate::requirements::wording::{Lexicon, Phrase, Word, without_asides, words};

/// Longer statements are not plainly worded, and the ways to split them multiply.
const MOST_WORDS: usize = 60;

/// The requirement's rules, if the grammar accounts for all of it.
pub(crate) fn read(requirement: &Requirement, lexicon: &Lexicon) -> Option<Vec<Rule>> {
    let grammar = Grammar(lexicon);
    let own = without_asides(&words(&requirement.text));
    let lead_in = requirement.lead_in.as_deref().map(words).unwrap_or_default();
    let continues_lead_in = lead_in.last().is_some_and(|word| word.is(":"))
        && lead_in.opening("as a|as an|as the").is_none()
        && !own.has("shall|must");
    let rules = match requirement.tables.as_slice() {
        _ if lead_in.has("all of|both of|all the following") => None,
        _ if continues_lead_in && lead_in.has("shall|must|if|when") => {
            grammar.statements(&[&lead_in[..lead_in.len() - 1], &own].concat())
        }
        [table] => grammar.table(&own, table).or_else(|| grammar.statements(&own)),
        _ => grammar.statements(&own),
    }?;
    let setting = [words(requirement.headings.last().map_or("", String::as_str)), lead_in].concat();
    (!is_narrowed_by(&setting, &rules, lexicon)).then_some(rules)
}

/// Under the heading `Sick leave`, a sentence about `a request` may mean sick leave alone.
pub(super) fn is_narrowed_by(setting: &[Word], rules: &[Rule], lexicon: &Lexicon) -> bool {
    let inputs = lexicon.facts().filter(|it| it.field.home == Home::Input);
    let is_free = |name| {
        rules.iter().any(|rule| {
            !rule.fields().contains(&name)
                && !is_triggered(rule, lexicon.vocabulary)
                && !matches!(rule.effects[0], Effect::Waits { .. })
        })
    };
    lexicon.mentions(inputs, setting).iter().any(|mention| is_free(&mention.field.field.name))
}

impl Grammar<'_> {
    fn statements(self, words: &[Word]) -> Option<Vec<Rule>> {
        let mut rules: Vec<Rule> = Vec::new();
        for statement in words.split(|word| word.is(". ;")).filter(|statement| !statement.is_empty()) {
            if statement.len() > MOST_WORDS {
                return None;
            }
            let rule = self
                .statement(statement)
                .filter(|rule| rules.first().is_none_or(|first| stands_alone(statement, rule, first)))?;
            rules.push(settled(rule, self.0.vocabulary)?);
        }
        rules.extend(time_limit(words, &rules));
        (!rules.is_empty()).then_some(rules)
    }
}

/// A later statement may take the first one's cases for granted, unless it names the same enums or an event.
pub(super) fn stands_alone(statement: &[Word], rule: &Rule, first: &Rule) -> bool {
    let is_listed = |(atom, _): &(&Condition, bool)| {
        matches!(
            atom,
            Condition::OneOf(..)
                | Condition::Compare(
                    _,
                    _,
                    crate::requirements::rule::Term::Text(_) | crate::requirements::rule::Term::Boolean(_)
                )
        )
    };
    let mut enums = first.when.iter().flat_map(Condition::atoms).filter(is_listed).flat_map(|(atom, _)| atom.fields());
    let has_event = rule.when.iter().any(|when| !when.steps().is_empty());
    let is_limit = matches!(rule.effects[0], Effect::AtMost { .. });
    has_event
        || is_limit
        || rule.when.is_some()
            && statement.opening("it|they|such|these|those").is_none()
            && enums.all(|field| rule.fields().contains(&field))
}

/// Whether the rule's condition is about something that happens in the run, rather than its input.
fn is_triggered(rule: &Rule, vocabulary: &Vocabulary) -> bool {
    let is_event = |(atom, _): (&Condition, bool)| match atom {
        Condition::Step(..) | Condition::AnyStep(_) | Condition::RunEnds(_) => true,
        other => {
            other.fields().iter().any(|name| vocabulary.field(name).is_some_and(|field| field.home != Home::Input))
        }
    };
    rule.when.iter().flat_map(Condition::atoms).any(is_event)
}

/// The cautious form of a rule from a reader that may not have understood the rest of the document.
///
/// `Large orders go to the CFO` does not speak of orders that another requirement turns away first, so it is asked only
/// of runs that succeed. A rule that would end or forbid something in every run has surely lost its condition.
pub(super) fn settled(mut rule: Rule, vocabulary: &Vocabulary) -> Option<Rule> {
    let (is_triggered, is_bare) = (is_triggered(&rule, vocabulary), rule.applies().is_none());
    for effect in &mut rule.effects {
        match effect {
            Effect::Does { steps, .. } if !is_triggered => *effect = needs(steps, StepState::Reached, Vec::new())?,
            Effect::Needs { .. } | Effect::AtMost { .. } | Effect::NeverAutomatically(Some(_)) => {}
            _ if is_bare => return None,
            _ => {}
        }
    }
    Some(rule)
}
