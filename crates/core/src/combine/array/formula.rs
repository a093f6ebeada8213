//! Constraints on rows, as `and` and `or` over tests that each read a few parameters.

use std::cell::Cell;

use super::row::Level;

/// A `Test` caches its predicate's answers only if the parameters that it reads have at most this many combinations of
/// choices. A test with more is called *wide*, and is evaluated every time.
const MAX_CACHED: usize = 1 << 16;

/// A condition that a row of test data must satisfy, built from simple tests with `and` (`All`) and `or` (`Any`).
pub enum Formula<'a> {
    All(Vec<Formula<'a>>),
    Any(Vec<Formula<'a>>),
    Test(Test<'a>),
}

type Predicate<'a> = Box<dyn Fn(&[Level]) -> bool + 'a>;

/// A predicate on a row that reads only some of the parameters. Its answer for each combination of their choices is
/// cached, unless there are too many combinations.
pub struct Test<'a> {
    /// Pairs of a parameter that the predicate reads and a multiplier. The cache `answers` is a multi-dimensional array
    /// stored flat: with multipliers 1 and 3, the answer for choices `a` and `b` is at index `a + 3 * b`.
    strides: Vec<(usize, usize)>,
    answers: Vec<Cell<Option<bool>>>,
    predicate: Predicate<'a>,
}

impl Test<'_> {
    fn holds(&self, row: &[Level]) -> bool {
        let offsets = self.strides.iter();
        let place: usize = offsets.map(|&(parameter, stride)| usize::from(row[parameter]) * stride).sum();
        let Some(slot) = self.answers.get(place) else {
            return (self.predicate)(row);
        };
        let answer = slot.get().unwrap_or_else(|| (self.predicate)(row));
        slot.set(Some(answer));
        answer
    }
}

impl<'a> Formula<'a> {
    /// Wraps `predicate` as a formula. `levels` is each parameter's number of choices. The predicate gets the whole row
    /// but must read only the parameters in `scope`, because its answers are cached by their choices alone.
    pub fn test(levels: &[usize], scope: &[usize], predicate: impl Fn(&[Level]) -> bool + 'a) -> Self {
        let mut strides: Vec<_> = scope.iter().map(|&parameter| (parameter, 0)).collect();
        let mut answers = Vec::new();
        if Self::is_narrow(levels, scope) {
            let mut size = 1;
            for (parameter, stride) in &mut strides {
                *stride = size;
                size *= levels[*parameter];
            }
            answers.resize(size, Cell::new(None));
        }
        Self::Test(Test { strides, answers, predicate: Box::new(predicate) })
    }

    /// Whether the parameters in `scope` have few enough combinations of choices for a test to cache its answer for
    /// each. `levels` is each parameter's number of choices.
    pub(super) fn is_narrow(levels: &[usize], scope: &[usize]) -> bool {
        let sizes = scope.iter().map(|&parameter| levels[parameter]);
        sizes.fold(1, usize::saturating_mul) <= MAX_CACHED
    }

    pub fn holds(&self, row: &[Level]) -> bool {
        match self {
            Self::All(parts) => parts.iter().all(|part| part.holds(row)),
            Self::Any(parts) => parts.iter().any(|part| part.holds(row)),
            Self::Test(test) => test.holds(row),
        }
    }

    /// Whether every test in this formula caches its answers.
    pub(super) fn is_cached(&self) -> bool {
        match self {
            Self::All(parts) | Self::Any(parts) => parts.iter().all(Self::is_cached),
            Self::Test(test) => !test.answers.is_empty(),
        }
    }

    /// The parameters that this formula reads, in ascending order.
    pub(super) fn scope(&self) -> Vec<usize> {
        let mut scope: Vec<usize> = match self {
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::scope).collect(),
            Self::Test(test) => test.strides.iter().map(|&(parameter, _)| parameter).collect(),
        };
        scope.sort_unstable();
        scope.dedup();
        scope
    }

    /// Given a row that does not satisfy this formula, adds to `blamed` some parameters of which at least one must
    /// change for the row to satisfy it.
    pub(super) fn blame(&self, row: &[Level], blamed: &mut Vec<usize>) {
        match self {
            Self::All(parts) => {
                if let Some(broken) = parts.iter().find(|part| !part.holds(row)) {
                    broken.blame(row, blamed);
                }
            }
            Self::Any(parts) => parts.iter().for_each(|part| part.blame(row, blamed)),
            Self::Test(test) => blamed.extend(test.strides.iter().map(|&(parameter, _)| parameter)),
        }
    }

    /// Splits this formula at its outermost `and`s, and appends the parts to `conjuncts`.
    pub(super) fn split(self, conjuncts: &mut Vec<Self>) {
        match self {
            Self::All(parts) => parts.into_iter().for_each(|part| part.split(conjuncts)),
            other => conjuncts.push(other),
        }
    }
}
