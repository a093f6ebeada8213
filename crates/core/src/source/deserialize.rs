//! Deserializes a [`Yaml`] tree into any serde type, with errors in users' words and on the right line.

use std::fmt::Display;

use serde::de::value::BorrowedStrDeserializer;
use serde::de::{self, DeserializeSeed, Expected, Unexpected, Visitor};
use serde::{Deserialize, forward_to_deserialize_any};

use super::{Body, Entry, Line, Problem, Yaml, suggest};

impl Yaml {
    /// Deserializes this value. A number or a boolean is accepted as text, and a single value as a list of one item.
    pub fn read<'a, T: Deserialize<'a>>(&'a self) -> Result<T, Problem> {
        T::deserialize(YamlDeserializer(self)).map_err(|error| *error.at(self.line).0)
    }

    /// Deserializes this map into the struct `T`, and returns `None` if that fails. Errors are added to `problems`,
    /// including one for each key that is neither a field of `T` nor listed in `others`.
    pub fn read_struct<'a, T: Deserialize<'a>>(&'a self, others: &[&str], problems: &mut Vec<Problem>) -> Option<T> {
        let mut own: &[&str] = &[];
        _ = T::deserialize(FieldNameRecorder(&mut own));
        problems.extend(self.unknown_keys(&[own, others].concat()));
        self.read().map_err(|problem| problems.push(problem)).ok()
    }
}

/// A fake deserializer that is used to find out a struct's field names. Serde passes it the names, which it records
/// before returning an error.
struct FieldNameRecorder<'k>(&'k mut &'static [&'static str]);

impl<'de> de::Deserializer<'de> for FieldNameRecorder<'_> {
    type Error = de::value::Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
        Err(de::Error::custom(""))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        *self.0 = keys;
        self.deserialize_any(visitor)
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{}", .0.message)]
struct Error(Box<Problem>);

impl Error {
    /// Sets the error's line unless it has one already. Each enclosing value calls this as the error is returned
    /// through it, so the error keeps the line of the innermost value, where it arose.
    fn at(mut self, line: Line) -> Self {
        if self.0.line == 0 {
            self.0.line = line;
        }
        self
    }

    fn unknown(what: &str, word: &str, known: &[&str]) -> Self {
        Self(Problem::error(format!("unknown {what} `{word}`")).help(suggest(word, known)).into())
    }
}

impl de::Error for Error {
    fn custom<T: Display>(message: T) -> Self {
        Self(Problem::error(message.to_string()).into())
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        let found = match found {
            Unexpected::Unit => "nothing".to_owned(),
            Unexpected::Seq => "a list".to_owned(),
            Unexpected::Map => "a map".to_owned(),
            Unexpected::Str(text) => format!("the text {text:?}"),
            other => other.to_string(),
        };
        let expected = expected.to_string();
        let expected = match expected.as_str() {
            "a string" => "text",
            "a sequence" => "a list",
            "a boolean" => "true or false",
            "u8" | "u16" | "u32" | "u64" | "usize" => "a whole number from 0",
            "i32" | "i64" => "a whole number",
            "f64" => "a number",
            other if other.starts_with("struct ") => "a map of keys and values",
            other => other,
        };
        Self::custom(format!("expected {expected}, found {found}"))
    }

    fn invalid_value(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::invalid_type(found, expected)
    }

    fn unknown_variant(word: &str, known: &'static [&'static str]) -> Self {
        Self::unknown("value", word, known)
    }

    fn unknown_field(key: &str, known: &'static [&'static str]) -> Self {
        Self::unknown("key", key, known)
    }

    fn missing_field(key: &'static str) -> Self {
        Self::custom(format!("the key `{key}` is missing"))
    }
}

struct YamlDeserializer<'de>(&'de Yaml);

impl<'de> de::Deserializer<'de> for YamlDeserializer<'de> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match &self.0.body {
            Body::Null => visitor.visit_unit(),
            Body::Bool(truth) => visitor.visit_bool(*truth),
            Body::Number(digits) => match (digits.parse(), digits.parse()) {
                (Ok(signed), _) => visitor.visit_i64(signed),
                (_, Ok(unsigned)) => visitor.visit_u64(unsigned),
                _ => visitor.visit_f64(digits.parse().map_err(de::Error::custom)?),
            },
            Body::Text(text) => visitor.visit_borrowed_str(text),
            Body::List(items) => visitor.visit_seq(ItemAccess(items.iter())),
            Body::Map(entries) => visitor.visit_map(EntryAccess(entries)),
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.0.as_str() {
            Some(text) => visitor.visit_borrowed_str(text),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.0.body {
            Body::Null | Body::List(_) => visitor.visit_seq(ItemAccess(self.0.items().iter())),
            _ => visitor.visit_seq(ItemAccess(std::slice::from_ref(self.0).iter())),
        }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.0.body {
            Body::Null => visitor.visit_map(EntryAccess(&[])),
            Body::List(_) => Err(de::Error::invalid_type(Unexpected::Seq, &visitor)),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Error> {
        self.deserialize_map(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, words: &[&str], visitor: V) -> Result<V::Value, Error> {
        match (self.0.as_str(), self.0.entries()) {
            (Some(word), _) => visitor.visit_enum(BorrowedStrDeserializer::new(word)),
            (_, entry @ [_]) => visitor.visit_enum(de::value::MapAccessDeserializer::new(EntryAccess(entry))),
            _ => Err(de::Error::custom(suggest("", words))),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char bytes byte_buf unit unit_struct tuple tuple_struct identifier
    }
}

struct ItemAccess<'de>(std::slice::Iter<'de, Yaml>);

impl<'de> de::SeqAccess<'de> for ItemAccess<'de> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        self.0
            .next()
            .map(|item| seed.deserialize(YamlDeserializer(item)).map_err(|error| error.at(item.line)))
            .transpose()
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.0.len())
    }
}

/// Hands the entries of a YAML map to serde one at a time. It holds those whose values are still to be read.
struct EntryAccess<'de>(&'de [Entry]);

impl<'de> de::MapAccess<'de> for EntryAccess<'de> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        let Some(entry) = self.0.first() else { return Ok(None) };
        seed.deserialize(BorrowedStrDeserializer::<Error>::new(&entry.key))
            .map(Some)
            .map_err(|error| error.at(entry.line))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        let entry = self.0.split_off_first().ok_or_else(|| <Error as de::Error>::custom("a value has no key"))?;
        seed.deserialize(YamlDeserializer(&entry.value)).map_err(|mut error| {
            if error.0.line == 0 {
                error.0.message = format!("`{}`: {}", entry.key, error.0.message);
            }
            error.at(entry.line)
        })
    }
}
