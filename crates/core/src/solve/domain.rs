//! The values that a solver variable may still take, and the choice of one that looks like real data, such as the
//! schema's example.

use super::formula::Test;
use super::lifelike_values;
use super::no_value::NoValue;
use super::number_domain::NumberDomain;
use super::text_domain::TextDomain;
use crate::expr::{Kinds, Number, Schema, Text, Value};

#[derive(Clone, Debug)]
pub(super) struct Domain {
    pub kinds: Kinds,
    pub numbers: NumberDomain,
    pub texts: TextDomain,
}

/// A value for one of the solver's variables. It always has both a number and a text, and the type tag `kind` says
/// which of them is the value, if either.
#[derive(Clone, Debug)]
pub(super) struct Point {
    pub kind: Kinds,
    pub number: Number,
    pub text: Text,
}

/// The hints by which a variable's value is picked when the conditions allow several, such as the schema's example and
/// what the field's name suggests.
#[derive(Clone, Debug)]
pub(super) struct Preference {
    /// The type that a condition expects of the variable, such as number for `x > 5`. It is empty if no condition has
    /// implied a type.
    pub treated_as: Kinds,
    /// The first constant text that a condition tests the variable against, such as `"approved"`. If the variable must
    /// differ from it, an opposite such as `"rejected"` is preferred.
    pub compared_with: Option<Text>,
    /// The type that the variable's name suggests.
    by_name: Kinds,
    example: Option<Value>,
    number: Number,
    preferred_step: Number,
    text: Text,
}

impl Preference {
    pub fn of(name: &str, schema: &Schema) -> Self {
        Self {
            treated_as: Kinds::NONE,
            compared_with: None,
            by_name: if schema.kinds.as_types().each().count() > 3 { lifelike_values::kind(name) } else { Kinds::NONE },
            example: schema.examples.first().or(schema.members.as_ref().and_then(|members| members.first())).cloned(),
            number: if schema.kinds.meets(Kinds::NUMBER | Kinds::TIME) {
                lifelike_values::number(name, schema)
            } else {
                Number::ZERO
            },
            // A field that can only be a number often holds money. So unless its schema sets `multipleOf` or makes it
            // an integer, multiples of 0.01 are preferred, and `x > 500` gets 500.01.
            preferred_step: if schema.kinds.within(Kinds::NUMBER | Kinds::ABSENT) {
                Number::new(1, 2)
            } else {
                Number::ONE
            },
            text: if schema.kinds.meets(Kinds::TEXT) { lifelike_values::text(name, schema) } else { Text::default() },
        }
    }

    pub fn number_in(&self, numbers: &NumberDomain) -> Option<Number> {
        numbers.pick(self.number, self.preferred_step)
    }

    pub fn text_in(&self, texts: &TextDomain) -> Result<Text, NoValue> {
        let example = self.example.as_ref().and_then(Value::as_str).map(Text::from);
        let compared = self.compared_with.iter().flat_map(|text| lifelike_values::other_than(text));
        texts.pick(example.into_iter().chain(compared).chain([self.text.clone()]))
    }

    fn kind_in(&self, kinds: Kinds) -> Option<Kinds> {
        let example = self.example.as_ref().map_or(Kinds::NONE, Value::kinds);
        // An optional field is left out of the data unless some condition uses it as a particular type, such as a
        // number.
        let left_out =
            if self.treated_as.is_empty() || example == Kinds::MISSING { Kinds::MISSING } else { Kinds::NONE };
        let order = [
            left_out,
            self.treated_as & example,
            self.treated_as,
            example,
            self.by_name,
            Kinds::TEXT,
            !Kinds::ABSENT,
            Kinds::ABSENT,
        ];
        order.into_iter().find_map(|preferred| (preferred & kinds).each().next())
    }
}

impl Domain {
    pub fn of(schema: &Schema, mut kinds: Kinds) -> Self {
        if let Some(members) = &schema.members {
            kinds = kinds & members.iter().fold(Kinds::MISSING, |kinds, member| kinds | member.kinds());
        }
        let (numbers, texts) = (NumberDomain::of(schema), TextDomain::of(schema));
        for (possible, kind) in [(numbers.is_some(), Kinds::NUMBER), (texts.is_some(), Kinds::TEXT)] {
            kinds = if possible { kinds } else { kinds & !kind };
        }
        Self {
            kinds,
            numbers: numbers.unwrap_or_default(),
            texts: if kinds.meets(Kinds::TEXT) { texts.unwrap_or_default() } else { TextDomain::default() },
        }
    }

    /// Keeps the values for which `test` gives `truth`. Returns `false` if surely no value is left.
    pub fn narrow(&mut self, test: &Test, truth: bool) -> bool {
        match test {
            Test::Kind(kinds) => {
                self.kinds = self.kinds & if truth { *kinds } else { !*kinds };
                !self.kinds.is_empty()
            }
            Test::Number(test) => self.numbers.narrow(*test, truth),
            Test::Text(test) => self.texts.narrow(test, truth),
        }
    }

    /// Returns `Some(true)` if every value that is still allowed passes `test`, `Some(false)` if none does, and `None`
    /// if that varies or is not known.
    pub fn decides(&self, test: &Test) -> Option<bool> {
        match test {
            Test::Kind(kinds) if self.kinds.within(*kinds) => Some(true),
            Test::Kind(kinds) => (!self.kinds.meets(*kinds)).then_some(false),
            Test::Number(test) => self.numbers.decides(*test),
            Test::Text(test) => self.texts.decides(test),
        }
    }

    pub fn pick(&self, preference: &Preference) -> Result<Point, NoValue> {
        Ok(Point {
            kind: preference.kind_in(self.kinds).ok_or(NoValue::Impossible)?,
            number: preference.number_in(&self.numbers).ok_or(NoValue::NotFound)?,
            text: preference.text_in(&self.texts)?,
        })
    }
}

impl Point {
    pub fn passes(&self, test: &Test) -> bool {
        match test {
            Test::Kind(kinds) => self.kind.within(*kinds),
            Test::Number(test) => test.passes(self.number),
            Test::Text(test) => test.passes(&self.text),
        }
    }
}
