//! The numbers that a variable may still take.

use std::collections::BTreeSet;

use super::formula::NumberTest;
use crate::expr::{Bound, Comparison, Number, Schema};

#[derive(Clone, Debug, Default)]
pub(super) struct NumberDomain {
    /// The lower bound. If the number must be a multiple of `step`, this bound and the upper one are kept as inclusive
    /// multiples of it, so `x > 2.5` for an integer is stored as `x >= 3`.
    pub low: Option<Bound>,
    pub high: Option<Bound>,
    pub step: Option<Number>,
    except: Vec<Number>,
    /// If the schema lists the allowed values (`enum`), those of them that are still possible.
    only: Option<Vec<Number>>,
}

impl NumberDomain {
    /// The numbers that a schema allows, or `None` if it allows no number.
    pub fn of(schema: &Schema) -> Option<Self> {
        let only =
            schema.members.as_ref().map(|members| members.iter().filter_map(|member| member.as_number()).collect());
        let mut numbers = Self { step: schema.step.filter(|step| *step > Number::ZERO), only, ..Self::default() };
        let limits = [
            (schema.minimum, Comparison::AtLeast, Comparison::Greater),
            (schema.maximum, Comparison::AtMost, Comparison::Less),
        ];
        for (bound, inclusive, exclusive) in limits {
            if let Some(bound) = bound {
                numbers.narrow(
                    NumberTest::Compare(if bound.exclusive { exclusive } else { inclusive }, bound.value),
                    true,
                );
            }
        }
        numbers.tighten().then_some(numbers)
    }

    /// Keeps the numbers for which `test` gives `truth`, and says whether any is left.
    pub fn narrow(&mut self, test: NumberTest, truth: bool) -> bool {
        match test {
            NumberTest::Is(value) if truth => {
                self.raise(Bound { value, exclusive: false });
                self.lower(Bound { value, exclusive: false });
            }
            NumberTest::Is(value) => self.except.push(value),
            NumberTest::Compare(comparison, value) => match if truth { comparison } else { comparison.negated() } {
                Comparison::Greater => self.raise(Bound { value, exclusive: true }),
                Comparison::AtLeast => self.raise(Bound { value, exclusive: false }),
                Comparison::Less => self.lower(Bound { value, exclusive: true }),
                Comparison::AtMost => self.lower(Bound { value, exclusive: false }),
            },
        }
        self.tighten()
    }

    fn raise(&mut self, bound: Bound) {
        if self.low.is_none_or(|low| (bound.value, bound.exclusive) > (low.value, low.exclusive)) {
            self.low = Some(bound);
        }
    }

    fn lower(&mut self, bound: Bound) {
        if self.high.is_none_or(|high| (bound.value, !bound.exclusive) < (high.value, !high.exclusive)) {
            self.high = Some(bound);
        }
    }

    /// Moves the bounds inwards to the nearest allowed values, and says whether any value is left.
    fn tighten(&mut self) -> bool {
        if let Some(mut members) = self.only.take() {
            members.retain(|member| self.contains(*member));
            let inclusive = |value: &Number| Bound { value: *value, exclusive: false };
            (self.low, self.high) = (members.iter().min().map(inclusive), members.iter().max().map(inclusive));
            return !self.only.insert(members).is_empty();
        }
        if let Some(step) = self.step {
            let inclusive = |value| Bound { value, exclusive: false };
            self.low = self.low.map(|low| self.inwards(low, step).map_or(low, inclusive));
            self.high = self.high.map(|high| self.inwards(high, -step).map_or(high, inclusive));
        }
        match (self.low, self.high) {
            (Some(low), Some(high)) => low.value < high.value || low.value == high.value && self.contains(low.value),
            _ => true,
        }
    }

    /// The allowed multiple of `step` that is nearest to `bound`, skipping numbers that have been excluded. A positive
    /// `step` searches upwards from a lower bound, and a negative one downwards from an upper bound.
    fn inwards(&self, bound: Bound, step: Number) -> Option<Number> {
        let mut value = bound.value.checked_div(step)?.ceil().checked_mul(step)?;
        while bound.exclusive && value == bound.value || self.except.contains(&value) {
            value = value.checked_add(step).filter(|next| *next != value)?;
        }
        Some(value)
    }

    pub fn contains(&self, value: Number) -> bool {
        self.low.is_none_or(|low| value > low.value || value == low.value && !low.exclusive)
            && self.high.is_none_or(|high| value < high.value || value == high.value && !high.exclusive)
            && self.step.is_none_or(|step| value.checked_rem(step).is_some_and(|rest| rest.is_zero()))
            && !self.except.contains(&value)
            && self.only.as_ref().is_none_or(|members| members.contains(&value))
    }

    /// Every number that is left, or `None` if there are more than `most`.
    pub fn values(&self, most: usize) -> Option<Vec<Number>> {
        let values: Vec<Number> = match &self.only {
            Some(members) => members.iter().copied().collect::<BTreeSet<_>>().into_iter().collect(),
            None => {
                let (low, high, step) = (self.low?.value, self.high?.value, self.step?);
                let steps =
                    usize::try_from(high.checked_sub(low)?.checked_div(step)?).ok().filter(|steps| *steps < most)?;
                (0..=steps).map(|count| low + step * Number::from(count)).collect()
            }
        };
        (values.len() <= most).then_some(values)
    }

    pub fn single(&self) -> Option<Number> {
        self.low.zip(self.high).filter(|(low, high)| low.value == high.value).map(|(low, _)| low.value)
    }

    /// Returns `Some(true)` if every number that is still allowed passes `test`, `Some(false)` if none does, and
    /// otherwise `None`.
    pub fn decides(&self, test: NumberTest) -> Option<bool> {
        if let Some(only) = self.single() {
            return Some(test.passes(only));
        }
        let (comparison, value) = match test {
            NumberTest::Is(value) => return (!self.contains(value)).then_some(false),
            NumberTest::Compare(comparison, value) => (comparison, value),
        };
        let upwards = matches!(comparison, Comparison::Greater | Comparison::AtLeast);
        let at_edge = |bound: Bound, beyond: bool| {
            (bound.value == value && bound.exclusive) || test.passes(bound.value) == beyond
        };
        if self.low.is_some_and(|low| at_edge(low, upwards)) {
            Some(upwards)
        } else {
            self.high.filter(|high| at_edge(*high, !upwards)).map(|_| !upwards)
        }
    }

    /// Picks `preferred` if it is allowed, and otherwise the nearest allowed number, as a multiple of `preferred_step`
    /// if possible.
    pub fn pick(&self, preferred: Number, preferred_step: Number) -> Option<Number> {
        if self.contains(preferred) {
            return Some(preferred);
        }
        if let Some(members) = &self.only {
            return members.first().copied();
        }
        let start = Bound { value: preferred, exclusive: false };
        let up = self.low.filter(|low| low.value >= preferred).unwrap_or(start);
        let down = self.high.filter(|high| high.value <= preferred).unwrap_or(start);
        let finer = std::iter::successors(Some(preferred_step), |step| step.checked_div(Number::TEN)).take(20);
        let steps = self.step.into_iter().chain(finer.take_while(|_| self.step.is_none()));
        let stepped = steps.flat_map(|step| [self.inwards(up, step), self.inwards(down, -step)]).flatten();
        [up.value, down.value]
            .into_iter()
            .chain(stepped)
            .find(|value| self.contains(*value))
            .map(|value| value.normalize())
    }
}
