//! FEEL as it is written.

use crate::expr::{Comparison, Kinds, Op, Relation, Text, Value};

#[derive(Debug)]
pub(super) enum Syntax {
    Literal(Value),
    Name(Text),
    Path(Box<Syntax>, Text),
    List(Vec<Syntax>),
    Context(Vec<(Text, Syntax)>),
    Negative(Box<Syntax>),
    Arithmetic(Op, Box<[Syntax; 2]>),
    Power(Box<[Syntax; 2]>),
    Relation(Relation, Box<[Syntax; 2]>),
    /// `And` or `Or`.
    Connective(Op, Vec<Syntax>),
    /// A value, and tests of which one must hold.
    In(Box<Syntax>, Vec<Syntax>),
    InstanceOf(Box<Syntax>, Kinds),
    If(Box<[Syntax; 3]>),
    Iteration(Quantifier, Vec<(Text, Syntax)>, Box<Syntax>),
    /// `list[condition]` or `list[position]`.
    Filter(Box<[Syntax; 2]>),
    Call(Text, Vec<Argument>),
    Function(Vec<Text>, Box<Syntax>),
    /// `< 5`, which is only a test.
    Bound(Relation, Box<Syntax>),
    /// `[1..5)`: how a value inside compares with each end.
    Range([Comparison; 2], Box<[Syntax; 2]>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Quantifier {
    For,
    Some,
    Every,
}

#[derive(Debug)]
pub(super) struct Argument {
    pub name: Option<Text>,
    pub value: Syntax,
}

/// A cell of a decision table.
#[derive(Debug)]
pub(super) enum Tests {
    Anything,
    AnyOf(Vec<Syntax>),
    NoneOf(Vec<Syntax>),
}
