//! The rounding modes, and how each rounds a number to decimal places.

use rust_decimal::{MathematicalOps, RoundingStrategy};

use super::Number;

/// A rounding mode. The modes that begin with `Half` round to the nearest value, and differ in where a tie goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    Floor,
    Ceiling,
    TowardZero,
    AwayFromZero,
    HalfEven,
    HalfTowardZero,
    HalfAwayFromZero,
    /// A tie is rounded upwards, as in JavaScript's `Math.round`.
    HalfCeiling,
}

impl Rounding {
    /// Rounds a number to `places` decimal places. Negative places round to tens, hundreds and so on.
    pub fn to_places(self, number: Number, places: i64) -> Option<Number> {
        let strategy = match self {
            Self::Floor => RoundingStrategy::ToNegativeInfinity,
            Self::Ceiling => RoundingStrategy::ToPositiveInfinity,
            Self::TowardZero => RoundingStrategy::ToZero,
            Self::AwayFromZero => RoundingStrategy::AwayFromZero,
            Self::HalfEven => RoundingStrategy::MidpointNearestEven,
            Self::HalfTowardZero => RoundingStrategy::MidpointTowardZero,
            Self::HalfCeiling if number.is_sign_negative() => RoundingStrategy::MidpointTowardZero,
            Self::HalfAwayFromZero | Self::HalfCeiling => RoundingStrategy::MidpointAwayFromZero,
        };
        if let Ok(places) = u32::try_from(places) {
            return Some(number.round_dp_with_strategy(places, strategy));
        }
        let unit = Number::TEN.checked_powi(places.checked_neg()?)?;
        number.checked_div(unit)?.round_dp_with_strategy(0, strategy).checked_mul(unit)
    }
}
