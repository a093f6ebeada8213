//! Linear sums in exact arithmetic, and Fourier-Motzkin elimination over them.

use std::collections::{BTreeMap, BTreeSet};

pub(super) use num_rational::BigRational as Ratio;
use num_traits::{One, Signed, ToPrimitive, Zero};

use super::formula::Var;
use super::variables::Variables;
use crate::expr::Number;

/// How many inequalities elimination may hold at once.
const MAX_ROWS: usize = 2_000;
/// A decimal with more places than this was not written by a person.
pub(super) const SHORT_PLACES: u32 = 15;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Linear {
    /// No coefficient is zero.
    pub terms: BTreeMap<Var, Ratio>,
    pub constant: Ratio,
}

pub(super) fn ratio(number: Number) -> Ratio {
    Ratio::new(number.mantissa().into(), 10_i128.pow(number.scale()).into())
}

/// The decimal that equals `value`, if there is one.
pub(super) fn exactly(value: &Ratio) -> Option<Number> {
    let quotient = Number::try_from_i128_with_scale(value.numer().to_i128()?, 0)
        .ok()?
        .checked_div(Number::try_from_i128_with_scale(value.denom().to_i128()?, 0).ok()?)?;
    (ratio(quotient) == *value).then_some(quotient)
}

/// Whether it is a decimal of ordinary length.
pub(super) fn is_short(value: &Ratio) -> bool {
    value.denom().to_i64().is_some_and(|denominator| 10_i64.pow(SHORT_PLACES) % denominator == 0)
}

/// The nearest decimal of nine places above or below `value`.
pub(super) fn rounded(value: &Ratio, up: bool) -> Option<Number> {
    let scaled = value * Ratio::from_integer(1_000_000_000.into());
    Number::try_from_i128_with_scale(if up { scaled.ceil() } else { scaled.floor() }.to_integer().to_i128()?, 9).ok()
}

impl Linear {
    pub fn variable(var: Var) -> Self {
        Self { terms: [(var, Ratio::one())].into(), constant: Ratio::zero() }
    }

    pub fn number(number: Number) -> Self {
        Self { terms: BTreeMap::new(), constant: ratio(number) }
    }

    pub fn as_constant(&self) -> Option<&Ratio> {
        self.terms.is_empty().then_some(&self.constant)
    }

    /// `self + factor * other`.
    pub fn plus_times(mut self, factor: &Ratio, other: &Linear) -> Self {
        for (var, coefficient) in &other.terms {
            *self.terms.entry(*var).or_default() += factor * coefficient;
        }
        self.terms.retain(|_, coefficient| !coefficient.is_zero());
        self.constant += factor * &other.constant;
        self
    }

    pub fn plus(mut self, constant: impl Into<Number>) -> Self {
        self.constant += ratio(constant.into());
        self
    }

    pub fn minus(self, other: &Linear) -> Self {
        self.plus_times(&-Ratio::one(), other)
    }

    pub fn times(&self, factor: &Ratio) -> Self {
        Self::default().plus_times(factor, self)
    }

    /// The sum where one variable has this value.
    pub fn with(&self, var: Var, value: Number) -> Self {
        self.given(|other| (other == var).then_some(value))
    }

    /// The sum with each variable that has a value replaced by it.
    pub fn given(&self, value: impl Fn(Var) -> Option<Number>) -> Self {
        let mut rest = Self { terms: BTreeMap::new(), constant: self.constant.clone() };
        for (var, coefficient) in &self.terms {
            match value(*var) {
                Some(number) => rest.constant += coefficient * ratio(number),
                None => _ = rest.terms.insert(*var, coefficient.clone()),
            }
        }
        rest
    }
}

/// `sum <= 0`, or `sum < 0` if strict.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Row {
    pub sum: Linear,
    pub strict: bool,
}

impl Row {
    /// The same inequality in a canonical scale. If all its variables move in steps, so does its
    /// sum, and the constant is rounded to match.
    fn normalised(mut self, variables: &Variables) -> Self {
        if let Some(stride) = self.strides(variables).and_then(|strides| strides.into_iter().reduce(common_divisor)) {
            let count = &self.sum.constant / &stride;
            self.sum.constant = if self.strict { count.floor() + Ratio::one() } else { count.ceil() } * stride;
            self.strict = false;
        }
        match self.sum.terms.values().next() {
            Some(first) => Self { sum: self.sum.times(&first.abs().recip()), ..self },
            None => self,
        }
    }

    /// How far one step of each variable moves the sum, if they all move in steps.
    fn strides(&self, variables: &Variables) -> Option<Vec<Ratio>> {
        self.sum
            .terms
            .iter()
            .map(|(var, coefficient)| Some((coefficient * ratio(variables.step(*var)?)).abs()))
            .collect()
    }
}

fn common_divisor(mut a: Ratio, mut b: Ratio) -> Ratio {
    while !b.is_zero() {
        (a, b) = (b.clone(), a % b);
    }
    a
}

pub(super) enum Eliminated {
    /// Variables in the order in which to choose them, each with its rows over itself and those before it.
    Order(Vec<(Var, Vec<Row>)>),
    Impossible,
    TooMany,
}

pub(super) fn eliminate(rows: Vec<Row>, variables: &Variables) -> Eliminated {
    let mut rows: BTreeSet<Row> = rows.into_iter().map(|row| row.normalised(variables)).collect();
    let mut order = Vec::new();
    loop {
        let broken =
            |row: &Row| row.sum.as_constant().is_some_and(|sum| sum.is_positive() || row.strict && sum.is_zero());
        if rows.iter().any(broken) {
            return Eliminated::Impossible;
        }
        let Some((var, pairs)) = next_to_eliminate(&rows, variables) else {
            order.reverse();
            return Eliminated::Order(order);
        };
        if pairs + rows.len() > MAX_ROWS {
            return Eliminated::TooMany;
        }
        let own: Vec<Row> = rows.extract_if(.., |row| row.sum.terms.contains_key(&var)).collect();
        let (uppers, lowers): (Vec<_>, Vec<_>) = own.iter().partition(|row| row.sum.terms[&var].is_positive());
        for upper in &uppers {
            for lower in &lowers {
                let sum = upper.sum.clone().plus_times(&(-&upper.sum.terms[&var] / &lower.sum.terms[&var]), &lower.sum);
                rows.insert(Row { sum, strict: upper.strict || lower.strict }.normalised(variables));
            }
        }
        order.push((var, own));
        rows = tightest(rows);
    }
}

/// A variable, and how many rows its elimination makes. What goes first is chosen last, and has to absorb what the
/// others leave. So those without a step go first, and then those that move in the finest strides.
fn next_to_eliminate(rows: &BTreeSet<Row>, variables: &Variables) -> Option<(Var, usize)> {
    // For each variable, its lower and upper rows, and whether it has one of each in which another moves more finely.
    let mut sides = BTreeMap::<Var, ([usize; 2], [bool; 2])>::new();
    for row in rows {
        let strides = if row.sum.terms.len() > 1 { row.strides(variables).unwrap_or_default() } else { Vec::new() };
        let finest = strides.iter().min();
        for (at, (var, coefficient)) in row.sum.terms.iter().enumerate() {
            let ((counts, coarse), side) = (sides.entry(*var).or_default(), usize::from(coefficient.is_positive()));
            counts[side] += 1;
            coarse[side] |= strides.get(at) > finest;
        }
    }
    let ranked = sides.into_iter().map(|(var, ([below, above], coarse))| {
        let has_step = variables.step(var).is_some();
        let is_put_off = if has_step { coarse == [true; 2] } else { !variables[var].is_derived() };
        (has_step, is_put_off, below * above, var)
    });
    ranked.min().map(|(_, _, pairs, var)| (var, pairs))
}

/// Without the rows that another of the same terms implies.
fn tightest(rows: BTreeSet<Row>) -> BTreeSet<Row> {
    let mut rows: Vec<Row> = rows.into_iter().rev().collect();
    rows.dedup_by(|looser, kept| looser.sum.terms == kept.sum.terms);
    rows.into_iter().collect()
}
