//! What an expression can read besides its data: the context object, variables, placeholders and random values.

use everypath_core::expr::{Expr, Text};

pub trait Environment {
    /// An expression for a part of AWS's context object, which describes the current execution. The keys `State` and
    /// `Name` give `$$.State.Name`.
    fn context(&mut self, keys: &[Text]) -> Expr;

    /// The value of a workflow variable, or `Missing` if no state assigns it.
    fn variable(&self, name: &str) -> Expr;

    /// A literal text, with its `${Placeholders}` filled in.
    fn text(&mut self, literal: &str) -> Expr;

    /// The value of a placeholder that stands outside quotes, and so may be of any type.
    fn placeholder(&mut self, name: &str) -> Expr;

    /// A new random value, or the current time.
    fn draw(&mut self, draw: Draw) -> Expr;

    /// An expression that raises `States.Runtime`.
    fn runtime_error(&self, message: String) -> Expr;
}

/// A kind of value that differs from run to run on AWS, such as a random number or the time. In everypath it is the
/// same in every run, and a case can set it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Draw {
    /// A random number that is at least 0 and less than 1.
    Fraction,
    /// A random integer, given as an object from which the caller computes it. Its field `chosen` is the integer that
    /// the case sets, if any. Otherwise `fraction`, a number from 0 to 1, picks one from the caller's range.
    Integer,
    Uuid,
    /// The present moment, as text.
    Time,
}

/// The name in the `${Placeholder}` that `text` starts with.
pub fn placeholder_at(text: &str) -> Option<&str> {
    let inside = text.strip_prefix("${")?;
    let end = inside.find(|letter: char| !letter.is_alphanumeric() && !"_-.:".contains(letter))?;
    let name = &inside[..end];
    // JSONata's `${key:value}` is no placeholder, but CloudFormation's `${AWS::Region}` is.
    (end > 0 && inside[end..].starts_with('}') && !name.replace("::", "").contains(':')).then_some(name)
}
