//! The types that hold texts and numbers.

/// An immutable text that is cheap to clone.
pub type Text = arcstr::ArcStr;

/// An exact decimal number of up to 28 digits.
pub type Number = rust_decimal::Decimal;
