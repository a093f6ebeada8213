//! Parses phrases about a run's data into conditions, such as `an equipment claim of $1,000 or more` or `no receipt is
//! attached`.

use everypath_core::expr::Relation;
use rust_decimal::Decimal;

use super::Grammar;
use crate::rule::{Condition, Operand, Operator};
use crate::wording::{Class, FieldWords, Mention, Phrase, Quantity, Word};

/// A comparison of one field with a value, such as `amount > 50`, with the index of the word that it was parsed from.
struct Fact<'a> {
    field: &'a FieldWords<'a>,
    comparison: Relation,
    value: Operand,
    at: usize,
}

impl<'a> Grammar<'a> {
    /// Parses a phrase such as `a travel claim over $50` into conditions that must all hold, here `category is travel`
    /// and `amount > 50`. If the phrase does not show which field a number belongs to, the field is looked for in
    /// `nearby`, the words of the preceding phrase.
    pub(super) fn facts(self, phrase: &[Word], nearby: &[Word]) -> Option<Vec<Condition>> {
        if let Some(at) = phrase
            .iter()
            .position(|word| word.comparison.is_some() && word.quantity.is_none_or(|it| it.share().is_some()))
            && let Some(relation) = self.relation(phrase, at)
        {
            return Some(vec![relation]);
        }
        let mut left: Vec<Option<&Word>> = phrase.iter().map(Some).collect();
        let mut facts = Vec::new();
        let mentions = self.members(phrase)?;
        let about_numbers = unmentioned(phrase, &mentions);
        for mention in mentions {
            left[mention.place.clone()].fill(None);
            facts.push(Fact {
                field: mention.field,
                comparison: Relation::Equal,
                value: Operand::Text(mention.member.to_owned()),
                at: mention.place.start,
            });
        }
        for (at, word) in phrase.iter().enumerate() {
            if let (Some(quantity), Some(_)) = (word.quantity, left[at].take_if(|word| word.quantity.is_some())) {
                let comparison = word.comparison.or_else(|| {
                    (phrase.has("exactly") || phrase[..at].last().is_some_and(|verb| verb.is("is =")))
                        .then_some(Relation::Equal)
                })?;
                let (field, value) = self.number(quantity, &about_numbers).or_else(|| self.number(quantity, nearby))?;
                facts.push(Fact { field, comparison, value, at });
            }
        }
        let defined: Vec<Condition> =
            left.iter_mut().filter_map(|word| word.take_if(|word| word.meaning.is_some())?.meaning.clone()).collect();
        if !defined.is_empty() && phrase.has_a(Class::Negation) {
            return None;
        }
        let unexplained = |facts: &[Fact], word: &Word| !facts.iter().any(|fact| fact.field.has(word));
        let rest: Vec<Word> =
            left.iter().flatten().filter(|word| unexplained(&facts, word)).map(|word| (*word).clone()).collect();
        for field in self.lexicon.flags(&rest) {
            let is_own = |word: &Word| field.has(word) && !self.lexicon.is_idle(word);
            if field.description.iter().chain(&field.name).any(|stem| stem == "not" || stem == "no")
                && !phrase.has("not|no")
            {
                return None;
            }
            facts.push(Fact {
                field,
                comparison: Relation::Equal,
                value: Operand::Boolean(true),
                at: phrase.iter().rposition(is_own)?,
            });
        }
        facts.sort_by_key(|fact| fact.at);
        for (at, word) in left.iter().enumerate().filter_map(|(at, word)| Some((at, (*word)?))) {
            // Vague words such as `open` are normally skipped. But in `open requests` the word says which requests are
            // meant, so skipping it would lose a condition. Detect that here, so that parsing fails instead.
            let picks_out = word.is_a(Class::Light)
                && !word.is("submitted submits submit received")
                && !word.text.ends_with('s')
                && phrase.get(at + 1).is_some_and(|next| self.lexicon.is_generic(next));
            if !unexplained(&facts, word) && !word.is_a(Class::Negation)
                || self.lexicon.is_idle(word) && (!picks_out || self.lexicon.is_generic(word))
            {
                continue;
            }
            let is_measured = phrase[..at].iter().any(|word| word.quantity.is_some())
                || phrase.get(at + 1).is_some_and(|next| next.quantity.is_some());
            if is_measured
                && (word.text.ends_with("ed") || word.text.ends_with("ing"))
                && !self.lexicon.knows(word)
                && !word.has_class()
            {
                continue;
            }
            if !word.is_a(Class::Negation) {
                return None;
            }
            let denied = facts.iter().position(|fact| fact.at > at).or(facts.len().checked_sub(1))?;
            let is_in_name = facts[denied].field.name.contains(&word.stem);
            facts[denied].deny(is_in_name);
        }
        let pairs =
            facts.iter().enumerate().flat_map(|(index, fact)| facts[..index].iter().map(move |other| (fact, other)));
        let repeats = pairs
            .into_iter()
            .any(|(a, b)| a.field.field == b.field.field && a.comparison == b.comparison && a.value != b.value);
        let mut conditions: Vec<Condition> =
            facts.into_iter().map(|fact| Condition::Compare(fact.field.term(), fact.comparison, fact.value)).collect();
        conditions.dedup();
        conditions.extend(defined);
        (!repeats).then_some(conditions)
    }

    /// Finds the enum values that the phrase names, such as `travel` for the field `category`. Returns `None` if
    /// several fields have such a value and the phrase does not show which field is meant.
    fn members(self, phrase: &[Word]) -> Option<Vec<Mention<'a>>> {
        let mut chosen = Vec::new();
        let mut mentions = self.lexicon.mentions(self.lexicon.facts(), phrase).into_iter().peekable();
        while let Some(first) = mentions.next() {
            let place = first.place.clone();
            let candidates =
                std::iter::once(first).chain(std::iter::from_fn(|| mentions.next_if(|next| next.place == place)));
            let score = |mention: &Mention| {
                self.lexicon.overlap(mention.field, phrase) - if mention.field.is_computed { 0.5 } else { 0.0 }
            };
            chosen.push(clear_best(candidates.map(|mention| (score(&mention), mention)))?);
        }
        Some(chosen)
    }

    pub(super) fn number(self, quantity: Quantity, phrase: &[Word]) -> Option<(&'a FieldWords<'a>, Operand)> {
        let ranked =
            self.lexicon.ranked_numbers(self.lexicon.facts(), quantity, phrase).into_iter().filter(|it| it.score > 0.0);
        clear_best(ranked.map(|it| (it.score, (it.field, Operand::Number(it.value)))))
    }

    /// Reads a comparison of two fields, such as `the days requested do not exceed the remaining entitlement` or
    /// `the rent is more than half of income`.
    fn relation(self, phrase: &[Word], at: usize) -> Option<Condition> {
        let (left, right) = (self.numeric_field(&phrase[..at])?, self.numeric_field(&phrase[at + 1..])?);
        let value = phrase[at].quantity.and_then(Quantity::share).map_or(right.term(), |share| scaled(share, right));
        (left.field != right.field).then_some(Condition::Compare(left.term(), phrase[at].comparison?, value))
    }

    pub(super) fn numeric_field(self, phrase: &[Word]) -> Option<&'a FieldWords<'a>> {
        let explains = |field: &&FieldWords| phrase.iter().all(|word| field.has(word) || self.lexicon.is_idle(word));
        let fields = self.lexicon.facts().filter(|it| it.field.kind.is_numeric() && !it.is_computed).filter(explains);
        clear_best(fields.map(|field| (self.lexicon.overlap(field, phrase), field)).filter(|(score, _)| *score > 0.0))
    }
}

impl Fact<'_> {
    /// Negates this comparison because the text has a word like `no` or `not`. Does nothing if that word is part of the
    /// field's name (`is_in_name`), as `no` is in `no_show`.
    fn deny(&mut self, is_in_name: bool) {
        match &mut self.value {
            _ if is_in_name => {}
            Operand::Boolean(value) => *value = !*value,
            _ => self.comparison = self.comparison.negated(),
        }
    }
}

/// The phrase without the words that name enum values, which `mentions` locates.
pub(super) fn unmentioned(phrase: &[Word], mentions: &[Mention]) -> Vec<Word> {
    let kept = phrase.iter().enumerate().filter(|(at, _)| !mentions.iter().any(|mention| mention.place.contains(at)));
    kept.map(|(_, word)| word.clone()).collect()
}

pub(super) fn scaled(share: Decimal, field: &FieldWords) -> Operand {
    Operand::Arithmetic(Box::new(Operand::Number(share)), Operator::Multiply, Box::new(field.term()))
}

/// The candidate with the highest score, or `None` if the runner-up scores almost the same.
pub(super) fn clear_best<T>(candidates: impl Iterator<Item = (f64, T)>) -> Option<T> {
    const MARGIN: f64 = 0.04;
    let mut ranked: Vec<(f64, T)> = candidates.collect();
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (score, best) = ranked.pop()?;
    ranked.last().is_none_or(|(second, _)| score - second > MARGIN).then_some(best)
}
