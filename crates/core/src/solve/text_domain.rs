//! The texts that a variable may still take.

use std::cell::RefCell;
use std::collections::VecDeque;

use regex_automata::hybrid::dfa::DFA;
use regex_automata::util::start;
use rustc_hash::{FxHashMap, FxHashSet};

use super::formula::TextTest;
use super::no_value::NoValue;
use crate::expr::{Comparison, Schema, Text};

/// How many combined states of the regular expressions' automata are visited in search of a text that fits them all.
/// After that, the solver gives up without an answer.
const MAX_STATES: usize = 20_000;
/// The longest text that the solver generates to meet a minimum length. If a longer one is needed, it gives up without
/// an answer.
const MAX_LENGTH: usize = 100_000;

const MAX_SPELLED: usize = 10_000;

thread_local! {
    /// A cache of the text that was generated for each set of requirements, such as patterns and lengths. Building
    /// automata is slow, and a search asks for the same text many times.
    static SPELLED: RefCell<FxHashMap<String, Result<Text, NoValue>>> = RefCell::default();
}

#[derive(Clone, Debug, Default)]
pub(super) struct TextDomain {
    /// The texts that are still possible, if they can be listed, as for an `enum`. Once there is such a list, `tests`
    /// is empty.
    only: Option<Vec<Text>>,
    tests: Vec<(TextTest, bool)>,
}

impl TextDomain {
    /// The texts that a schema allows, or `None` if it allows no text.
    pub fn of(schema: &Schema) -> Option<Self> {
        let only: Option<Vec<Text>> = schema
            .members
            .as_ref()
            .map(|members| members.iter().filter_map(|member| member.as_str().map(Text::from)).collect());
        let mut texts = Self { only, tests: Vec::new() };
        let longer = schema.min_length.checked_sub(1).map(|length| (TextTest::LongerThan(length), true));
        let shorter = schema.max_length.map(|length| (TextTest::LongerThan(length), false));
        let pattern = schema.pattern.clone().map(|pattern| (TextTest::Matches(pattern), true));
        let possible = [longer, shorter, pattern].into_iter().flatten().all(|(test, truth)| texts.narrow(&test, truth));
        (possible && texts.only.as_ref().is_none_or(|members| !members.is_empty())).then_some(texts)
    }

    /// Keeps the texts for which `test` gives `truth`. Returns `false` if surely no text is left.
    pub fn narrow(&mut self, test: &TextTest, truth: bool) -> bool {
        if let (TextTest::Is(text), true, None) = (test, truth, &self.only) {
            self.only = Some(self.contains(text).then(|| text.clone()).into_iter().collect());
            self.tests.clear();
        }
        let Some(members) = &mut self.only else {
            self.tests.push((test.clone(), truth));
            return true;
        };
        members.retain(|member| test.passes(member) == truth);
        !members.is_empty()
    }

    pub fn intersect(&mut self, other: &TextDomain) -> bool {
        let Some(members) = &other.only else {
            return other.tests.iter().all(|(test, truth)| self.narrow(test, *truth));
        };
        let shared: Vec<Text> = members.iter().filter(|member| self.contains(member)).cloned().collect();
        *self = Self { only: Some(shared), tests: Vec::new() };
        self.only.as_ref().is_some_and(|members| !members.is_empty())
    }

    pub fn contains(&self, text: &str) -> bool {
        self.only.as_ref().is_none_or(|members| members.iter().any(|member| member == text))
            && self.tests.iter().all(|(test, truth)| test.passes(text) == *truth)
    }

    /// Returns `Some(true)` if every text that is still allowed passes `test`, `Some(false)` if none does, and `None`
    /// if that varies or is not known.
    pub fn decides(&self, test: &TextTest) -> Option<bool> {
        match (&self.only, test) {
            (Some(members), _) => {
                let first = test.passes(members.first()?);
                members[1..].iter().all(|member| test.passes(member) == first).then_some(first)
            }
            (None, TextTest::Is(text)) => (!self.contains(text)).then_some(false),
            _ => None,
        }
    }

    /// Picks the first allowed text among `preferred`, or else generates an allowed text.
    pub fn pick(&self, preferred: impl Iterator<Item = Text>) -> Result<Text, NoValue> {
        let mut seeds = Vec::new();
        for text in preferred {
            if self.contains(&text) {
                return Ok(text);
            }
            seeds.push(text);
        }
        if let Some(members) = &self.only {
            return members.first().cloned().ok_or(NoValue::Impossible);
        }
        let (shortest, longest) = self.lengths();
        if shortest > longest || self.order_is_empty() {
            return Err(NoValue::Impossible);
        }
        if shortest > MAX_LENGTH {
            return Err(NoValue::NotFound);
        }
        let fitted = |text: &Text| {
            text.chars()
                .chain(std::iter::repeat('x'))
                .take(text.chars().count().clamp(shortest, longest))
                .collect::<String>()
        };
        let neighbours = self.bounds().flat_map(|(_, bound)| neighbours(bound));
        let numbered = (2..self.tests.len() + 3).filter_map(|count| Some(format!("{}-{count}", seeds.last()?)));
        let mut tries = seeds.iter().map(fitted).chain(neighbours).chain(numbered);
        match tries.find(|text| self.contains(text)) {
            Some(text) => Ok(text.into()),
            None => {
                let key = format!("{:?}", self.tests);
                let known = SPELLED.with_borrow(|spelled| spelled.get(&key).cloned());
                known.unwrap_or_else(|| {
                    let spelling = self.spell(shortest, longest);
                    SPELLED.with_borrow_mut(|spelled| {
                        if spelled.len() < MAX_SPELLED {
                            spelled.insert(key, spelling.clone());
                        }
                    });
                    spelling
                })
            }
        }
    }

    fn lengths(&self) -> (usize, usize) {
        self.tests.iter().fold((0, usize::MAX), |(shortest, longest), test| match test {
            (TextTest::LongerThan(length), true) => (shortest.max(length.saturating_add(1)), longest),
            (TextTest::LongerThan(length), false) => (shortest, longest.min(*length)),
            _ => (shortest, longest),
        })
    }

    fn bounds(&self) -> impl Iterator<Item = (Comparison, &Text)> {
        self.tests.iter().filter_map(|(test, truth)| match test {
            TextTest::Compare(comparison, bound) => {
                Some((if *truth { *comparison } else { comparison.negated() }, bound))
            }
            _ => None,
        })
    }

    fn order_is_empty(&self) -> bool {
        let is_low = |comparison| matches!(comparison, Comparison::Greater | Comparison::AtLeast);
        let low = self
            .bounds()
            .filter(|(comparison, _)| is_low(*comparison))
            .map(|(_, bound)| bound.as_str())
            .max()
            .unwrap_or("");
        let high = self.bounds().filter(|(comparison, _)| !is_low(*comparison)).map(|(_, bound)| bound.as_str()).min();
        high.is_some_and(|high| high < low || high == low && !self.contains(low))
    }

    /// Finds the shortest text that passes every test, by walking the product of the patterns' automata.
    fn spell(&self, shortest: usize, longest: usize) -> Result<Text, NoValue> {
        let mut automata = Vec::new();
        for (test, truth) in &self.tests {
            let source = match test {
                TextTest::Matches(pattern) => pattern.source().to_owned(),
                TextTest::Is(text) => format!(r"\A{}\z", regex::escape(text)),
                _ => continue,
            };
            // The regex automaton builds its states on demand, and normally discards them all when its cache is full.
            // The search below keeps the ids of those states, so the automaton is configured to return an error
            // instead.
            let config =
                DFA::config().minimum_cache_clear_count(Some(0)).cache_capacity(32 << 20).unicode_word_boundary(true);
            let dfa = DFA::builder()
                .configure(config)
                .build(&format!(r"\A(?s:.*)(?:{source})(?s:.*)\z"))
                .map_err(|_| NoValue::NotFound)?;
            automata.push((dfa.create_cache(), dfa, *truth));
        }
        let anchored = start::Config::new().anchored(regex_automata::Anchored::Yes);
        let starts =
            automata.iter_mut().map(|(cache, dfa, _)| dfa.start_state(cache, &anchored).map_err(|_| NoValue::NotFound));
        let mut pending = VecDeque::from([(starts.collect::<Result<Vec<_>, _>>()?, Vec::new(), 0)]);
        let (mut seen, mut exact) = (FxHashSet::default(), true);
        let readable = (b'a'..=b'z').chain(b'1'..=b'9').chain([b'0']).chain(b'A'..=b'Z').chain(b' '..=b'~');
        let bytes: indexmap::IndexSet<u8> = readable.chain(0..=u8::MAX).collect();
        while let Some((states, text, length)) = pending.pop_front() {
            let mut accepted = length >= shortest;
            for ((cache, dfa, truth), state) in automata.iter_mut().zip(&states) {
                accepted &= dfa.next_eoi_state(cache, *state).map_err(|_| NoValue::NotFound)?.is_match() == *truth;
            }
            if accepted {
                match std::str::from_utf8(&text) {
                    Ok(text) if self.contains(text) => return Ok(text.into()),
                    _ => exact = false,
                }
            }
            'bytes: for &byte in &bytes {
                let length = length + usize::from(byte & 0xC0 != 0x80);
                let mut next = Vec::with_capacity(states.len());
                for ((cache, dfa, truth), state) in automata.iter_mut().zip(&states) {
                    let state = dfa.next_state(cache, *state, byte).map_err(|_| NoValue::NotFound)?;
                    exact &= !state.is_quit();
                    if state.is_quit() || state.is_dead() && *truth {
                        continue 'bytes;
                    }
                    next.push(state);
                }
                if length <= longest && seen.insert((next.clone(), length.min(shortest))) {
                    pending.push_back((next, [text.as_slice(), &[byte]].concat(), length));
                }
            }
            if seen.len() > MAX_STATES {
                return Err(NoValue::NotFound);
            }
        }
        Err(if exact && self.bounds().next().is_none() { NoValue::Impossible } else { NoValue::NotFound })
    }
}

/// Texts at and next to `bound` in alphabetical order.
fn neighbours(bound: &str) -> impl Iterator<Item = String> {
    let mut stem = bound.to_owned();
    let last = stem.pop().map_or(0, u32::from);
    let shifted = [last + 1, last.saturating_sub(1)]
        .map(|code| char::from_u32(code).filter(char::is_ascii_graphic).map(|last| format!("{stem}{last}")));
    shifted.into_iter().flatten().chain([
        bound.to_owned(),
        format!("{bound}a"),
        stem,
        format!("{bound} "),
        String::new(),
    ])
}
