//! Checks that rules say what their sentence says: nothing invented, nothing turned round, nothing left out.
//!
//! There are many right ways to write a rule, so only what none of them would do is reported. Putting a threshold's own
//! value on the wrong side is reported; writing `UNLESS <= 100` for `> 100` is not.

mod check;
mod numbers;
#[cfg(test)]
mod tests;

pub use check::misreadings;
