//! Makes the product of two variables a variable of its own. If one factor has few possible values, the product is
//! defined exactly, with a case for each value.

use super::formula::{Formula, NumberTest};
use super::linear::{Linear, ratio};
use super::var::Var;
use super::variables::{Variables, ranged};
use crate::expr::Number;

/// A product of two variables is solved exactly if one of them has at most this many possible values. Otherwise it can
/// only be satisfied by trying values.
const MAX_VALUES: usize = 128;
/// How many products of two variables may result from multiplying out two sums: `(a + b) * (c + d)` has four. With
/// more, the multiplication is treated as opaque.
const MAX_PRODUCTS: usize = 16;

impl Variables {
    /// Multiplies out two linear sums, with a helper variable for each product of two variables, so that the result is
    /// linear again. Returns `None` if that takes more than `MAX_PRODUCTS` such products.
    pub fn product(&mut self, a: &Linear, b: &Linear) -> Option<Linear> {
        if a.terms.len() * b.terms.len() > MAX_PRODUCTS {
            return None;
        }
        let mut product = b.times(&a.constant);
        for (left, factor) in &a.terms {
            product = product.plus_times(&(factor * &b.constant), &Linear::variable(*left));
            for (right, other) in &b.terms {
                let both = self.product_of([*left.min(right), *left.max(right)]);
                product = product.plus_times(&(factor * other), &Linear::variable(both));
            }
        }
        Some(product)
    }

    fn product_of(&mut self, factors: [Var; 2]) -> Var {
        let [a, b] = factors.map(|factor| &self[factor].domain.numbers);
        let lows = a.low.zip(b.low).filter(|(a, b)| a.value.min(b.value) >= Number::ZERO);
        let range =
            [lows, lows.and(a.high.zip(b.high))].map(|ends| ends.and_then(|(a, b)| a.value.checked_mul(b.value)));
        let [a, b] = factors;
        let schema = ranged(range, self.preferred_value(a).saturating_mul(self.preferred_value(b)));
        self.derived(("product", factors), schema, |it, product| {
            let few =
                [(a, b), (b, a)].into_iter().filter_map(|(own, other)| Some((it.values(own, MAX_VALUES)?, own, other)));
            let Some((values, own, other)) = few.min_by_key(|(values, ..)| values.len()) else {
                it[product].inexact = true;
                return Vec::new();
            };
            let case = |value: Number| {
                let error = Linear::variable(product).plus_times(&-ratio(value), &Linear::variable(other));
                Formula::all([Formula::number(own, NumberTest::Is(value)), Formula::sign(&error, None)])
            };
            vec![Formula::any(values.into_iter().map(case))]
        })
    }
}
