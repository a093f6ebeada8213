//! Linear sums in exact arithmetic, and Fourier-Motzkin elimination over them.

use std::collections::{BTreeMap, BTreeSet};

use num_rational::BigRational as Ratio;
use num_traits::{One, Signed, ToPrimitive, Zero};

use super::formula::Var;
use crate::expr::Number;

/// How many inequalities elimination may hold at once.
const MAX_ROWS: usize = 2_000;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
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

    pub fn minus(self, other: &Linear) -> Self {
        self.plus_times(&-Ratio::one(), other)
    }

    pub fn times(&self, factor: &Ratio) -> Self {
        Self::default().plus_times(factor, self)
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
    fn normalised(mut self, step: &dyn Fn(Var) -> Option<Number>) -> Self {
        let strides = self.sum.terms.iter().map(|(var, coefficient)| Some((coefficient * ratio(step(*var)?)).abs()));
        if let Some(stride) =
            strides.collect::<Option<Vec<_>>>().and_then(|strides| strides.into_iter().reduce(common_divisor))
        {
            let count = &self.sum.constant / &stride;
            self.sum.constant = if self.strict { count.floor() + Ratio::one() } else { count.ceil() } * stride;
            self.strict = false;
        }
        match self.sum.terms.values().next() {
            Some(first) => Self { sum: self.sum.times(&first.abs().recip()), ..self },
            None => self,
        }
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

pub(super) fn eliminate(rows: Vec<Row>, step: &dyn Fn(Var) -> Option<Number>) -> Eliminated {
    let mut rows: BTreeSet<Row> = rows.into_iter().map(|row| row.normalised(step)).collect();
    let mut order = Vec::new();
    loop {
        let broken =
            |row: &Row| row.sum.as_constant().is_some_and(|sum| sum.is_positive() || row.strict && sum.is_zero());
        if rows.iter().any(broken) {
            return Eliminated::Impossible;
        }
        let mut signs = BTreeMap::<Var, [usize; 2]>::new();
        for (var, coefficient) in rows.iter().flat_map(|row| &row.sum.terms) {
            signs.entry(*var).or_default()[usize::from(coefficient.is_positive())] += 1;
        }
        // Variables without a step go first, so that they are chosen last and can absorb what the others leave.
        let Some((var, [below, above])) =
            signs.into_iter().min_by_key(|(var, [below, above])| (step(*var).is_some(), below * above))
        else {
            order.reverse();
            return Eliminated::Order(order);
        };
        if below * above + rows.len() > MAX_ROWS {
            return Eliminated::TooMany;
        }
        let own: Vec<Row> = rows.extract_if(.., |row| row.sum.terms.contains_key(&var)).collect();
        let (uppers, lowers): (Vec<_>, Vec<_>) = own.iter().partition(|row| row.sum.terms[&var].is_positive());
        for upper in &uppers {
            for lower in &lowers {
                let sum = upper.sum.clone().plus_times(&(-&upper.sum.terms[&var] / &lower.sum.terms[&var]), &lower.sum);
                rows.insert(Row { sum, strict: upper.strict || lower.strict }.normalised(step));
            }
        }
        order.push((var, own));
    }
}
