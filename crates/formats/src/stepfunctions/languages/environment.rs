//! What an expression can read besides its state's data: AWS's context object (`$$`), workflow variables, `${Name}`
//! placeholders that are filled in at deployment, random values and the time.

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
    /// A random integer. Its range is known only to the caller, so the value is an object with two fields. `chosen` is
    /// the integer that the test case asks for, if any. `fraction` is a number from 0 to 1, which the caller otherwise
    /// scales to its range.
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
    // A single colon means that this is JSONata code, such as `${key:value}`, and not a placeholder. A double colon is
    // allowed, as in CloudFormation's `${AWS::Region}`.
    (end > 0 && inside[end..].starts_with('}') && !name.replace("::", "").contains(':')).then_some(name)
}
