//! What undeclared data looks like, as far as the scripts that read it show.

use std::sync::Arc;

use everypath_core::expr::{Field, Kinds, Schema, Text, Value};
use indexmap::IndexMap;

use super::calls::SEQUENCE;

/// Shapes can contain themselves, so a schema stops at this depth.
const MAX_DEPTH: usize = 8;

/// One value of [`Shapes`]. Values that flow into each other share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape(usize);

#[derive(Debug, Default)]
pub struct Shapes(Vec<Evidence>);

#[derive(Debug, Default)]
struct Evidence {
    kinds: Option<Kinds>,
    fields: IndexMap<Text, Shape>,
    item: Option<Shape>,
    examples: Vec<Value>,
    /// Code asks whether it is truthy.
    tested: bool,
    /// Code puts it in a text.
    shown: bool,
    /// Code has a way to go on without it.
    nullable: bool,
    /// Code reads its length, which it does of lists more often than of texts.
    measured: bool,
}

impl Shapes {
    pub fn unknown(&mut self) -> Shape {
        self.0.push(Evidence::default());
        Shape(self.0.len() - 1)
    }

    pub fn record(&mut self, fields: impl IntoIterator<Item = (Text, Shape)>) -> Shape {
        let fields = fields.into_iter().collect();
        self.0.push(Evidence { kinds: Some(Kinds::OBJECT), fields, ..Evidence::default() });
        Shape(self.0.len() - 1)
    }

    pub fn list(&mut self, item: Option<Shape>) -> Shape {
        self.0.push(Evidence { kinds: Some(Kinds::LIST), item, ..Evidence::default() });
        Shape(self.0.len() - 1)
    }

    pub fn field(&mut self, owner: Shape, key: &str) -> Shape {
        if let Some(known) = self.0[owner.0].fields.get(key) {
            return *known;
        }
        let field = self.unknown();
        self.set_field(owner, key, field);
        field
    }

    pub fn set_field(&mut self, owner: Shape, key: &str, field: Shape) {
        self.expect(owner, Kinds::OBJECT);
        self.0[owner.0].fields.insert(key.into(), field);
    }

    pub(super) fn fields(&self, owner: Shape) -> Vec<(Text, Shape)> {
        self.0[owner.0].fields.clone().into_iter().collect()
    }

    pub fn item(&mut self, list: Shape) -> Shape {
        let item = self.0[list.0].item.unwrap_or_else(|| self.unknown());
        self.hold(list, item);
        item
    }

    /// Makes this the item of a list that has none yet.
    pub(super) fn hold(&mut self, list: Shape, item: Shape) {
        self.expect(list, Kinds::LIST);
        self.0[list.0].item.get_or_insert(item);
    }

    /// Notes that a value has one of these tags, unless that contradicts what was noted first.
    pub(super) fn expect(&mut self, shape: Shape, kinds: Kinds) {
        let known = self.0[shape.0].kinds.get_or_insert(kinds);
        if known.meets(kinds) {
            *known = *known & kinds;
        }
    }

    pub(super) fn kinds(&self, shape: Shape) -> Option<Kinds> {
        self.0[shape.0].kinds
    }

    pub(super) fn test(&mut self, shape: Shape) {
        self.0[shape.0].tested = true;
    }

    pub fn show(&mut self, shape: Shape) {
        self.0[shape.0].shown = true;
    }

    pub(super) fn measure(&mut self, shape: Shape) {
        self.expect(shape, SEQUENCE);
        self.0[shape.0].measured = true;
    }

    pub(super) fn allow_null(&mut self, shape: Shape) {
        self.0[shape.0].nullable = true;
    }

    /// Notes a value that it has had. Fields that no script reads are passed over.
    pub fn learn(&mut self, shape: Shape, example: &Value) {
        match example {
            Value::Missing => return,
            Value::Null => return self.allow_null(shape),
            Value::Object(fields) => {
                for (key, field) in self.fields(shape) {
                    self.learn(field, fields.get(&key).unwrap_or(&Value::Missing));
                }
            }
            Value::List(items) => {
                if let Some(item) = self.0[shape.0].item {
                    items.iter().for_each(|example| self.learn(item, example));
                }
            }
            _ => self.0[shape.0].examples.push(example.clone()),
        }
        let (kinds, known) = (example.kinds().as_types(), &mut self.0[shape.0].kinds);
        *known =
            Some(known.filter(|known| !known.meets(kinds) || *known != SEQUENCE).map_or(kinds, |known| known | kinds));
    }

    /// A guess at the value: it has every field that a script reads, of the type that its use suggests.
    pub fn schema(&self, shape: Shape) -> Schema {
        self.guess(shape, &mut Vec::new())
    }

    fn guess(&self, shape: Shape, around: &mut Vec<Shape>) -> Schema {
        let evidence = &self.0[shape.0];
        if around.len() == MAX_DEPTH || around.contains(&shape) {
            return Schema::of(Kinds::JSON);
        }
        let kinds = match evidence.kinds {
            Some(SEQUENCE) if evidence.measured => Kinds::LIST,
            Some(SEQUENCE) => Kinds::TEXT,
            Some(kinds) => kinds,
            None if around.is_empty() => return Schema::of(Kinds::JSON),
            None if evidence.tested && !evidence.shown => Kinds::BOOL,
            None => Kinds::TEXT,
        };
        let nullable = evidence.nullable || evidence.tested && kinds != Kinds::BOOL;
        let mut schema = Schema::of(if nullable { kinds | Kinds::NULL } else { kinds });
        schema.examples = evidence.examples.iter().filter(|example| example.kinds().within(kinds)).cloned().collect();
        around.push(shape);
        if kinds.meets(Kinds::OBJECT) {
            let fields =
                evidence.fields.iter().map(|(key, field)| (key.clone(), Field::required(self.guess(*field, around))));
            schema.fields = fields.collect();
        }
        if kinds.meets(Kinds::LIST) {
            schema.items =
                Some(Arc::new(evidence.item.map_or_else(|| Schema::of(Kinds::TEXT), |item| self.guess(item, around))));
        }
        around.pop();
        schema
    }
}
