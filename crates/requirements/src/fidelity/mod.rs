//! Whether rules say what their sentence says: nothing invented, nothing turned round, nothing left out.
//!
//! There are many right ways to write a rule, so only what no right way would do is a fault. Which side of a
//! threshold the number itself falls on is such a thing; whether the rule says `> 100` or `UNLESS <= 100` is not.

mod check;
mod numbers;
#[cfg(test)]
mod tests;

pub use check::faults;
