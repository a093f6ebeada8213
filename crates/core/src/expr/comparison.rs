//! The comparison operators, and how to negate or mirror them.

use std::cmp::Ordering;

/// One of the operators `<`, `<=`, `>` and `>=`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Comparison {
    pub fn accepts(self, ordering: Ordering) -> bool {
        match self {
            Self::Less => ordering.is_lt(),
            Self::AtMost => ordering.is_le(),
            Self::Greater => ordering.is_gt(),
            Self::AtLeast => ordering.is_ge(),
        }
    }

    /// The comparison that holds where this one does not.
    pub fn negated(self) -> Self {
        match self {
            Self::Less => Self::AtLeast,
            Self::AtMost => Self::Greater,
            Self::Greater => Self::AtMost,
            Self::AtLeast => Self::Less,
        }
    }

    /// The operator that says the same when the two operands are swapped: `<` gives `>`, since `a < b` means `b > a`.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::AtMost => Self::AtLeast,
            Self::Greater => Self::Less,
            Self::AtLeast => Self::AtMost,
        }
    }

    /// This comparison with or without its "or equal" part: `<` and `<=` both give `<=` if `accepts` is true, and `<`
    /// if not.
    pub fn accepting_equal(self, accepts: bool) -> Self {
        if self.accepts(Ordering::Equal) == accepts { self } else { self.negated().mirrored() }
    }

    pub fn symbol(self) -> &'static str {
        match self {
            Self::Less => "<",
            Self::AtMost => "<=",
            Self::Greater => ">",
            Self::AtLeast => ">=",
        }
    }
}

/// A test for equality, or a comparison by order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Equal,
    NotEqual,
    Order(Comparison),
}

impl Relation {
    pub const LESS: Self = Self::Order(Comparison::Less);
    pub const AT_MOST: Self = Self::Order(Comparison::AtMost);
    pub const GREATER: Self = Self::Order(Comparison::Greater);
    pub const AT_LEAST: Self = Self::Order(Comparison::AtLeast);
    pub const ALL: [Self; 6] = [Self::Equal, Self::NotEqual, Self::LESS, Self::AT_MOST, Self::GREATER, Self::AT_LEAST];

    pub fn symbol(self) -> &'static str {
        match self {
            Self::Equal => "=",
            Self::NotEqual => "!=",
            Self::Order(comparison) => comparison.symbol(),
        }
    }

    /// The relation that holds where this one does not.
    pub fn negated(self) -> Self {
        match self {
            Self::Equal => Self::NotEqual,
            Self::NotEqual => Self::Equal,
            Self::Order(comparison) => Self::Order(comparison.negated()),
        }
    }

    /// The relation that says the same when the two operands are swapped: `<` gives `>`, and `=` stays as it is.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Equal | Self::NotEqual => self,
            Self::Order(comparison) => Self::Order(comparison.mirrored()),
        }
    }
}
