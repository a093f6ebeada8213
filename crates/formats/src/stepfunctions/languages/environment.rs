//! What an expression can read besides its data: the context object, variables, placeholders and random values.

use everypath_core::expr::{Expr, Text};

pub trait Environment {
    /// The part of the context object under these keys.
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

/// A value that differs from run to run on AWS. Here it is the same each time, unless the case sets it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Draw {
    /// A random number that is at least 0 and less than 1.
    Fraction,
    /// A random integer, as an object: `chosen` is the integer that the case sets, if any, and `fraction` picks one
    /// otherwise.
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
