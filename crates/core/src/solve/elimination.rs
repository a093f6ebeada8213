//! Decides whether linear inequalities can hold together, by Fourier-Motzkin elimination.

use std::collections::{BTreeMap, BTreeSet};

use num_traits::{One, Signed, Zero};

use super::linear::{Linear, Ratio, ratio};
use super::var::Var;
use super::variables::Variables;

/// How many inequalities the elimination may hold at once. With more, it gives up without an answer.
const MAX_ROWS: usize = 2_000;

/// The inequality `sum <= 0`, or `sum < 0` if it is strict.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Row {
    pub sum: Linear,
    pub strict: bool,
}

impl Row {
    /// The same inequality, scaled so that its first coefficient is 1 or -1. If each variable is a multiple of some
    /// step, the constant is tightened to match: for an integer `x`, `x < 2.5` becomes `x <= 2`.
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

    /// For each variable, the smallest change that it can make to the sum: 3 for `3x` if `x` is an integer. Returns
    /// `None` if a variable may be any decimal, since it then has no smallest change.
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
    /// The variables in the order in which to choose their values. Each comes with the inequalities that mention only
    /// itself and the variables before it.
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

/// Picks the variable to eliminate next, and returns it with the number of new inequalities that eliminating it makes.
/// Values are later chosen in the reverse order, so a variable that is eliminated early must fit into whatever narrow
/// range the others leave. Variables that can be any decimal fit most easily and so go first, followed by those that
/// change the sum in the smallest steps.
fn next_to_eliminate(rows: &BTreeSet<Row>, variables: &Variables) -> Option<(Var, usize)> {
    // Maps each variable to two pairs, both in the order `[lower bounds, upper bounds]`. The first pair counts the
    // inequalities that bound the variable. The second says whether one of those has another variable that changes the
    // sum in smaller steps, as `y` does compared with `x` in `10x + y <= 5` for integers.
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

/// Of the inequalities that differ only in their constant, keeps the strictest: `x + y <= 3` makes `x + y <= 5`
/// redundant.
fn tightest(rows: BTreeSet<Row>) -> BTreeSet<Row> {
    let mut rows: Vec<Row> = rows.into_iter().rev().collect();
    rows.dedup_by(|looser, kept| looser.sum.terms == kept.sum.terms);
    rows.into_iter().collect()
}
