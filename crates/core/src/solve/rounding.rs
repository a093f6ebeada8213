//! Lowers rounding. The result is a new variable that is a multiple of the rounding unit, with formulas that tie it to
//! the unrounded number: `r = floor(x)` is an integer with `r <= x < r + 1`.

use super::amount::Amount;
use super::formula::Formula;
use super::linear::{Linear, Ratio, exactly, ratio};
use super::variables::{Variables, stepped};
use crate::expr::Comparison::{AtLeast, AtMost, Greater, Less};
use crate::expr::{Number, Rounding};

impl Variables {
    /// The result of rounding `amount` to a multiple of `unit`, which must be positive. A `unit` of 0.01 rounds to
    /// cents.
    pub fn rounded(&mut self, amount: &Amount, rounding: Rounding, unit: Number) -> Linear {
        let size = ratio(unit);
        if amount.is_exact() && self.is_multiple(&amount.exact, &size) {
            return amount.exact.clone();
        }
        let multiple = |count: Ratio| exactly(&(count * &size));
        // If computing the amount involves rounding to 28 digits, the engine's result may lie just outside the
        // mathematically possible range, as 0.999…9 does for `1 / 3 * 3`. So the range of the rounded result is widened
        // by one `unit` at each end.
        let margin = ratio(u8::from(!amount.is_exact()).into());
        let [low, high] = self.range(&amount.exact);
        let low = low.and_then(|low| multiple((low / &size).floor() - &margin));
        let high = high.and_then(|high| multiple((high / &size).ceil() + &margin));
        let preferred = self.preferred(&amount.exact) / &size;
        let preferred = multiple(match rounding {
            Rounding::Floor | Rounding::TowardZero => preferred.floor(),
            Rounding::Ceiling | Rounding::AwayFromZero => preferred.ceil(),
            _ => preferred.round(),
        });
        let schema = stepped(unit, [low, high], preferred.unwrap_or_default());
        Linear::variable(self.derived((amount, rounding, unit), schema, |it, result| {
            it.rounds_to(amount, rounding, unit, &Linear::variable(result))
        }))
    }

    fn is_multiple(&self, sum: &Linear, size: &Ratio) -> bool {
        let divides = |part: &Ratio| (part / size).is_integer();
        divides(&sum.constant)
            && sum
                .terms
                .iter()
                .all(|(var, factor)| self.step(*var).is_some_and(|step| divides(&(factor * ratio(step)))))
    }

    fn rounds_to(&mut self, amount: &Amount, rounding: Rounding, unit: Number, result: &Linear) -> Vec<Formula> {
        let sign = |comparison| Formula::sign(result, Some(comparison));
        let (zero, half) = (Number::ZERO, unit / Number::TWO);
        // The modes that round to the nearest value differ only in where an exact half goes. For a result of 3 and a
        // unit of 1, the first of these two formulas says whether 2.5 rounds to 3, and the second whether 3.5 does.
        let halves = match rounding {
            Rounding::HalfAwayFromZero => Some([sign(Greater), sign(Less)]),
            Rounding::HalfTowardZero => Some([sign(AtMost), sign(AtLeast)]),
            Rounding::HalfCeiling => Some([true, false].map(Formula::constant)),
            Rounding::HalfEven => {
                let schema = stepped(unit.saturating_add(unit), [None, None], zero);
                let even = self.derived(("even", result), schema, |_, _| Vec::new());
                let is_even = Formula::sign(&result.clone().minus(&Linear::variable(even)), None);
                Some([is_even.clone(), is_even])
            }
            _ => None,
        };
        let mut is =
            |comparison, offset: Number| self.relate(amount, Some(comparison), &result.clone().plus(offset).into());
        match (rounding, halves) {
            (_, Some([takes_lower, takes_upper])) => vec![
                is(AtLeast, -half),
                is(AtMost, half),
                Formula::any([is(Greater, -half), takes_lower]),
                Formula::any([is(Less, half), takes_upper]),
            ],
            (Rounding::Floor, _) => vec![is(AtLeast, zero), is(Less, unit)],
            (Rounding::Ceiling, _) => vec![is(Greater, -unit), is(AtMost, zero)],
            _ => {
                let [down, up] = if rounding == Rounding::TowardZero { [AtLeast, AtMost] } else { [Less, Greater] };
                vec![
                    is(Greater, -unit),
                    is(Less, unit),
                    Formula::any([is(AtMost, zero), sign(down)]),
                    Formula::any([is(AtLeast, zero), sign(up)]),
                ]
            }
        }
    }
}
