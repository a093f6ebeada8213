//! Builds whole JSON values from the values that were chosen for variables.

use std::collections::BTreeMap;

use super::domain::Point;
use super::terms::place_schema;
use super::var::Var;
use super::variables::Variables;
use crate::expr::{Encoding, Kinds, Op, TermForm, TermOrigin, Time, Unit, Value, apply};

/// The most items that a generated list has. A list that should be longer is cut off here.
const MAX_ITEMS: usize = 10_000;
/// How many values a generated list may hold in all, counting nested ones as [`bulk`] does. Once it is past this size,
/// no more items are added.
const MAX_BULK: usize = 200_000;

/// The concrete data that the solver has found: a value for each whole piece of unchosen data, such as the input or a
/// node's reply.
#[derive(Clone, Debug, Default)]
pub struct Solution(BTreeMap<TermOrigin, Value>);

impl Solution {
    /// Evaluates a value that holds terms on this solution's data. An input or reply that the solution lacks counts as
    /// `Missing`.
    pub fn value_of(&self, value: &Value) -> Value {
        let root = |origin| self.0.get(&origin).cloned().unwrap_or_default();
        match value {
            Value::Term(term) if let TermForm::Root(origin) = term.form => root(origin),
            _ => value.substitute(&mut |origin, _| root(origin)),
        }
    }

    /// Sets the part of an input or reply that the term `place` refers to, such as `input.lines[0].sku`. The objects
    /// and lists around it are created where they are lacking.
    pub(super) fn write(&mut self, place: &Value, value: Value) {
        let Value::Term(term) = place else { return };
        let (op, operands) = match &term.form {
            TermForm::Root(origin) => {
                self.0.insert(*origin, value);
                return;
            }
            TermForm::Apply(op, operands) => (op, operands),
        };
        let outer = self.value_of(&operands[0]);
        let changed = match op {
            Op::Field(key) => apply(&Op::With(key.clone()), &[outer, value]),
            Op::Decode(encoding) => encode(*encoding, &value),
            _ => {
                let at = operands
                    .get(1)
                    .and_then(Value::as_number)
                    .and_then(|at| usize::try_from(at).ok())
                    .unwrap_or(0)
                    .min(MAX_ITEMS);
                let mut items = outer.as_list().unwrap_or_default().to_vec();
                items.resize(items.len().max(at + 1), value.clone());
                items[at] = value;
                Value::list(items)
            }
        };
        self.write(&operands[0], changed);
    }
}

fn encode(encoding: Encoding, value: &Value) -> Value {
    match (encoding, value) {
        (Encoding::Time(_), Value::Time(_)) => value.as_saved(),
        _ => value.to_string().into(),
    }
}

pub(super) struct SolutionBuilder<'a> {
    pub variables: &'a mut Variables,
    /// The value that the solver has picked for each variable, by the variable's index. It is `None` for a variable
    /// that no condition mentions.
    pub points: &'a [Option<Point>],
}

impl SolutionBuilder<'_> {
    pub fn add(&mut self, solution: &mut Solution, root: &Value) {
        if let Value::Term(term) = root
            && let TermForm::Root(origin) = term.form
        {
            solution.0.entry(origin).or_insert_with(|| self.place(root));
        }
    }

    fn place(&mut self, place: &Value) -> Value {
        place_schema(place).map_or(Value::Missing, |schema| {
            let var = self.variables.place(place, schema);
            self.present(var)
        })
    }

    fn chosen(&self, var: Var) -> Option<&Point> {
        self.points.get(var.0)?.as_ref()
    }

    /// Builds the JSON value for the input, reply, field or item that `var` stands for. It is `Missing` only if the
    /// solver has chosen that, or no other value is possible.
    fn present(&mut self, var: Var) -> Value {
        let point = self.chosen(var).cloned().or_else(|| self.variables.usual(var).cloned()).and_then(|point| {
            if point.kind != Kinds::MISSING || self.chosen(var).is_some() {
                return Some(point);
            }
            let variable = &self.variables[var];
            let mut domain = variable.domain.clone();
            domain.kinds = domain.kinds & !Kinds::MISSING;
            domain.pick(&variable.preference).ok()
        });
        let Some(point) = point else { return Value::Missing };
        match point.kind {
            Kinds::TEXT => self.spelled(var).unwrap_or(Value::Text(point.text)),
            Kinds::OBJECT | Kinds::LIST => {
                let schema = self.variables[var].schema.clone();
                let like = |value: &&Value| value.kinds() == point.kind;
                match schema.members.iter().flatten().find(like) {
                    Some(member) => member.clone(),
                    None if point.kind == Kinds::OBJECT => self.object(var, schema.examples.iter().find(like)),
                    None => self.list(var),
                }
            }
            _ => scalar(&point),
        }
    }

    /// If a condition parses the text of `var` as JSON, a number or a time, this returns a text that parses to the
    /// value which the solver has chosen for the result.
    fn spelled(&mut self, var: Var) -> Option<Value> {
        let (inner, encoding) = self.variables[var].inside.iter().find_map(|&inner| {
            match self.variables[inner].term.as_application()? {
                (Op::Decode(encoding), _) if self.chosen(inner)?.kind != encoding.undecodable() => {
                    Some((inner, *encoding))
                }
                _ => None,
            }
        })?;
        let decoded = self.present(inner);
        let own =
            self.chosen(var).map(|point| Value::from(&point.text)).filter(|text| encoding.decode(text) == decoded);
        own.or_else(|| Some(encode(encoding, &decoded)))
    }

    fn object(&mut self, var: Var, example: Option<&Value>) -> Value {
        let schema = self.variables[var].schema.clone();
        if !std::mem::replace(&mut self.variables[var].has_required_fields, true) {
            for (key, field) in schema.fields.iter().filter(|(_, field)| field.required) {
                self.variables.place(&self.variables[var].term.field(key), &field.schema);
            }
        }
        let mut fields = example.and_then(Value::as_object).cloned().unwrap_or_default();
        for at in 0..self.variables[var].inside.len() {
            let inner = self.variables[var].inside[at];
            let Some((Op::Field(key), _)) = self.variables[inner].term.as_application() else { continue };
            let key = key.clone();
            let required = || schema.fields.get(&key).is_some_and(|field| field.required);
            if self.chosen(inner).is_some() || required() {
                match self.present(inner) {
                    Value::Missing => fields.shift_remove(&key),
                    value => fields.insert(key, value),
                };
            }
        }
        if !schema.fields.is_empty() {
            fields.sort_by_cached_key(|key, _| schema.fields.get_index_of(key).unwrap_or(usize::MAX));
        }
        Value::Object(fields.into())
    }

    fn list(&mut self, var: Var) -> Value {
        let length = self.variables.length(var);
        let length = self.present(length).as_number().and_then(|length| usize::try_from(length).ok()).unwrap_or(0);
        let list = self.variables[var].term.clone();
        let mut items: Vec<Value> = Vec::new();
        let mut total = 0;
        for at in 0..length.min(MAX_ITEMS) {
            total += items.last().map_or(0, bulk);
            if total > MAX_BULK {
                break;
            }
            let item = apply(&Op::Index, &[list.clone(), at.into()]);
            // An item that no condition mentions is made a copy of the first item. The first may have been chosen to
            // satisfy a condition, so a copy is likelier to suit the workflow than a default value.
            let unread = self.variables.find(&item).is_none_or(|item| self.chosen(item).is_none());
            let value = match items.first() {
                Some(first) if unread => first.clone(),
                _ => self.place(&item),
            };
            items.push(value);
        }
        Value::list(items)
    }
}

/// A rough measure of a value's size: 1 for the value and for each value nested in it, plus 1 for every 32 bytes of
/// text.
fn bulk(value: &Value) -> usize {
    1 + value.as_str().map_or(0, |text| text.len() / 32) + value.parts().map(bulk).sum::<usize>()
}

/// Converts the solver's value for a variable to a [`Value`]. It must not be a list or an object.
pub(super) fn scalar(point: &Point) -> Value {
    match point.kind {
        Kinds::NULL => Value::Null,
        Kinds::TRUE | Kinds::FALSE => (point.kind == Kinds::TRUE).into(),
        Kinds::NUMBER => point.number.into(),
        Kinds::TEXT => (&point.text).into(),
        kind => Unit::ALL
            .into_iter()
            .find(|unit| unit.kind() == kind)
            .map_or(Value::Missing, |unit| Time::new(unit, point.number).into()),
    }
}
