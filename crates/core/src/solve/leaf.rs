//! A *leaf* is a term with no `if` left in it: a known value, a variable, a sum or a text's length. For example, `if c
//! then x else 0` has the leaves `x` and `0`. This file builds the formulas that compare leaves.

use super::amount::Amount;
use super::formula::{Atom, Formula, NumberTest, OrderOrEqual, TextTest};
use super::linear::Linear;
use super::var::Var;
use super::variables::Variables;
use crate::expr::{Comparison, Kinds, Number, Value};

#[derive(Clone)]
pub(super) enum Leaf {
    /// A value that is not a term, though it may be a list or an object that holds terms.
    Known(Value),
    Var {
        var: Var,
        missing_is_null: bool,
    },
    /// A number or a time that results from arithmetic, such as `2x + 1`. `kind` says which type it has, such as number
    /// or date.
    Sum {
        amount: Amount,
        kind: Kinds,
        zone: Zone,
    },
    TextLength(Var),
}

pub(super) const NUMERIC: Kinds = Kinds::NUMBER.or(Kinds::TIME);

/// The offset from UTC that a time is written with.
#[derive(Clone, Copy)]
pub(super) enum Zone {
    /// A fixed offset, in minutes east of UTC.
    East(i16),
    /// The unknown offset that this variable's time is written with.
    Of(Var),
}

impl Zone {
    pub const UTC: Self = Self::East(0);
}

impl Leaf {
    pub fn var(var: Var) -> Self {
        Self::Var { var, missing_is_null: false }
    }

    pub fn number(amount: Amount) -> Self {
        Self::Sum { amount, kind: Kinds::NUMBER, zone: Zone::UTC }
    }

    pub fn or_null(self) -> Self {
        match self {
            Self::Known(Value::Missing) => Self::Known(Value::Null),
            Self::Var { var, .. } => Self::Var { var, missing_is_null: true },
            other => other,
        }
    }

    pub fn kinds(&self, variables: &Variables) -> Kinds {
        match self {
            Self::Known(value) => value.kinds(),
            Self::Var { var, missing_is_null } => match variables[*var].domain.kinds {
                kinds if *missing_is_null && kinds.meets(Kinds::MISSING) => kinds & !Kinds::MISSING | Kinds::NULL,
                kinds => kinds,
            },
            Self::Sum { kind, .. } => *kind,
            Self::TextLength(_) => Kinds::NUMBER,
        }
    }

    pub fn is(&self, kinds: Kinds, variables: &Variables) -> Formula {
        match self {
            Self::Var { var, missing_is_null: false } => variables.kind(*var, kinds),
            Self::Var { var, .. } => variables
                .kind(*var, if kinds.meets(Kinds::NULL) { kinds | Kinds::MISSING } else { kinds & !Kinds::MISSING }),
            _ => Formula::constant(self.kinds(variables).within(kinds)),
        }
    }

    /// This value as a calculated number, assuming that it is a number or a time. `None` for the length of a text,
    /// which the solver cannot calculate with.
    pub fn as_amount(&self) -> Option<Amount> {
        match self {
            Self::Var { var, .. } => Some(Linear::variable(*var).into()),
            Self::Sum { amount, .. } => Some(amount.clone()),
            _ => self.as_number().map(|number| Linear::number(number).into()),
        }
    }

    /// The offset from UTC that this value is written with, assuming that it is a time of the type `kind`.
    pub fn zone(&self, kind: Kinds) -> Zone {
        match self {
            Self::Known(Value::Time(time)) => Zone::East(time.offset.unwrap_or(0)),
            Self::Var { var, .. } if kind.meets(Kinds::DATE_TIME | Kinds::CLOCK) => Zone::Of(*var),
            Self::Sum { zone, .. } => *zone,
            _ => Zone::UTC,
        }
    }

    fn as_number(&self) -> Option<Number> {
        match self {
            Self::Known(Value::Time(time)) => Some(time.amount),
            Self::Known(value) => value.as_number(),
            _ => None,
        }
    }

    /// Builds the formula "this value and `other` both have the type `kind`, and compare as `relation` says", where a
    /// `relation` of `None` means equal. Returns `None` if no formula can say that exactly, as for two lists.
    pub fn relates(
        &self,
        relation: OrderOrEqual,
        other: &Leaf,
        kind: Kinds,
        variables: &mut Variables,
    ) -> Option<Formula> {
        if matches!(self, Self::Known(_)) && !matches!(other, Self::Known(_)) {
            return other.relates(relation.map(Comparison::mirrored), self, kind, variables);
        }
        let constant = match other {
            Self::Known(Value::Text(text)) if relation.is_none() => Some(text),
            _ => None,
        };
        let one_type = (self.kinds(variables) & other.kinds(variables) & !Kinds::ABSENT).as_types() == kind.as_types();
        for side in [self, other] {
            if let Self::Var { var, .. } = side
                && (one_type || kind == Kinds::NUMBER && relation.is_some())
            {
                variables.treat_as(*var, kind, constant);
            }
        }
        let contents = match kind {
            Kinds::TEXT => self.relate_texts(relation, other)?,
            _ if kind.within(NUMERIC) => self.relate_numbers(relation, other, variables)?,
            _ if kind.within(Kinds::CONTAINER) => return None,
            _ => Formula::constant(true),
        };
        Some(Formula::all([contents, self.is(kind, variables), other.is(kind, variables)]))
    }

    fn relate_texts(&self, relation: OrderOrEqual, other: &Leaf) -> Option<Formula> {
        let test = |text: &crate::expr::Text| {
            relation
                .map_or_else(|| TextTest::Is(text.clone()), |comparison| TextTest::Compare(comparison, text.clone()))
        };
        match (self, other) {
            (Self::Known(Value::Text(a)), Self::Known(Value::Text(b))) => Some(Formula::constant(test(b).passes(a))),
            (Self::Var { var, .. }, Self::Known(Value::Text(text))) => Some(Formula::text(*var, test(text))),
            (Self::Var { var: a, .. }, Self::Var { var: b, .. }) if a == b => {
                Some(Formula::constant(test(&"".into()).passes("")))
            }
            (Self::Var { var: a, .. }, Self::Var { var: b, .. }) if relation.is_none() => {
                Some(Formula::atom(Atom::SameText(*a, *b)))
            }
            _ => None,
        }
    }

    fn relate_numbers(&self, relation: OrderOrEqual, other: &Leaf, variables: &mut Variables) -> Option<Formula> {
        Some(match (self, other.as_number()) {
            (Self::Var { var, .. }, Some(number)) => Formula::number(*var, NumberTest::of(relation, number)),
            (Self::TextLength(var), Some(number)) => length_test(*var, relation, number),
            _ => variables.relate(&self.as_amount()?, relation, &other.as_amount()?),
        })
    }
}

fn length_test(var: Var, relation: OrderOrEqual, number: Number) -> Formula {
    let longer_than = |length: Number| match usize::try_from(length) {
        Ok(length) => Formula::text(var, TextTest::LongerThan(length)),
        Err(_) => Formula::constant(length.is_sign_negative()),
    };
    let (greater, at_least) = (longer_than(number.floor()), longer_than(number.ceil().saturating_sub(Number::ONE)));
    match relation {
        Some(Comparison::Greater) => greater,
        Some(Comparison::AtMost) => !greater,
        Some(Comparison::AtLeast) => at_least,
        Some(Comparison::Less) => !at_least,
        None => Formula::all([at_least, !greater]),
    }
}
