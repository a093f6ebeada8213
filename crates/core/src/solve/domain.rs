//! What a variable may still be, and the one value of it that reads best.

use super::formula::Test;
use super::lifelike_values;
use super::numbers::Numbers;
use super::texts::{NoValue, Texts};
use crate::expr::{Kinds, Number, Schema, Text, Value};

#[derive(Clone, Debug)]
pub(super) struct Domain {
    pub kinds: Kinds,
    pub numbers: Numbers,
    pub texts: Texts,
}

/// A value for a variable. Its tag says which of the number and the text counts, if either.
#[derive(Clone, Debug)]
pub(super) struct Point {
    pub kind: Kinds,
    pub number: Number,
    pub text: Text,
}

/// What a variable would like to be.
#[derive(Clone, Debug)]
pub(super) struct Taste {
    /// The type that conditions treat it as having, if they do.
    pub treated_as: Kinds,
    /// The first constant that it was compared with.
    pub compared_with: Option<Text>,
    /// The type that its name suggests.
    by_name: Kinds,
    example: Option<Value>,
    number: Number,
    grain: Number,
    text: Text,
}

impl Taste {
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
            // A field that is declared a number, and no integer, is as a rule money.
            grain: if schema.kinds.within(Kinds::NUMBER | Kinds::ABSENT) { Number::new(1, 2) } else { Number::ONE },
            text: if schema.kinds.meets(Kinds::TEXT) { lifelike_values::text(name, schema) } else { Text::default() },
        }
    }

    pub fn number_in(&self, numbers: &Numbers) -> Option<Number> {
        numbers.pick(self.number, self.grain)
    }

    pub fn text_in(&self, texts: &Texts) -> Result<Text, NoValue> {
        let example = self.example.as_ref().and_then(Value::as_str).map(Text::from);
        let compared = self.compared_with.iter().flat_map(|text| lifelike_values::other_than(text));
        texts.pick(example.into_iter().chain(compared).chain([self.text.clone()]))
    }

    fn kind_in(&self, kinds: Kinds) -> Option<Kinds> {
        let example = self.example.as_ref().map_or(Kinds::NONE, Value::kinds);
        // A field that no condition reads as a value is left out, if it can be.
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
        order.into_iter().find_map(|liked| (liked & kinds).each().next())
    }
}

impl Domain {
    pub fn of(schema: &Schema, mut kinds: Kinds) -> Self {
        if let Some(members) = &schema.members {
            kinds = kinds & members.iter().fold(Kinds::MISSING, |kinds, member| kinds | member.kinds());
        }
        let (numbers, texts) = (Numbers::of(schema), Texts::of(schema));
        for (possible, kind) in [(numbers.is_some(), Kinds::NUMBER), (texts.is_some(), Kinds::TEXT)] {
            kinds = if possible { kinds } else { kinds & !kind };
        }
        Self {
            kinds,
            numbers: numbers.unwrap_or_default(),
            texts: texts.filter(|_| kinds.meets(Kinds::TEXT)).unwrap_or_default(),
        }
    }

    /// Keeps the values for which `test` gives `truth`. `false` if surely none is left.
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

    /// What `test` gives, if it surely gives the same for every value that is left.
    pub fn decides(&self, test: &Test) -> Option<bool> {
        match test {
            Test::Kind(kinds) if self.kinds.within(*kinds) => Some(true),
            Test::Kind(kinds) => (!self.kinds.meets(*kinds)).then_some(false),
            Test::Number(test) => self.numbers.decides(*test),
            Test::Text(test) => self.texts.decides(test),
        }
    }

    pub fn pick(&self, taste: &Taste) -> Result<Point, NoValue> {
        Ok(Point {
            kind: taste.kind_in(self.kinds).ok_or(NoValue::Exists)?,
            number: taste.number_in(&self.numbers).ok_or(NoValue::Found)?,
            text: taste.text_in(&self.texts)?,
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
