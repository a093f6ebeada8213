//! What the uses of a value say about it.

use everypath_core::expr::{Field, Kinds, Schema, Text, Unit, Value};
use indexmap::{IndexMap, IndexSet};

/// How deep fields and items are followed.
const MAX_DEPTH: usize = 4;

/// Where uses disagree, the later of these wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Sort {
    #[default]
    Unknown,
    /// It is added or ordered, as a text or a time could be too.
    PerhapsNumber,
    /// It has a length, as a text does too.
    PerhapsList,
    Text,
    Number,
    Date,
    DateTime,
    Clock,
    Duration,
    Bool,
    Object,
    List,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Shape {
    pub sort: Sort,
    /// Something tests whether it is there.
    pub optional: bool,
    /// The texts that it is compared with.
    pub texts: IndexSet<Text>,
    /// Something looks inside it, so it is more than one of a few words.
    pub free_text: bool,
    pub fields: IndexMap<Text, Shape>,
    pub item: Option<Box<Shape>>,
}

impl From<Sort> for Shape {
    fn from(sort: Sort) -> Self {
        Self { sort, ..Self::default() }
    }
}

impl Shape {
    pub fn optional() -> Self {
        Self { optional: true, ..Self::default() }
    }

    pub fn free_text() -> Self {
        Self { free_text: true, ..Sort::Text.into() }
    }

    pub fn time(unit: Unit) -> Self {
        Self::from(match unit {
            Unit::Date => Sort::Date,
            Unit::DateTime => Sort::DateTime,
            Unit::Clock => Sort::Clock,
            Unit::Duration | Unit::Months => Sort::Duration,
        })
    }

    pub fn list_of(item: Self) -> Self {
        Self { item: Some(item.into()), ..Sort::List.into() }
    }

    pub fn with_field(key: &Text, field: Self) -> Self {
        Self { optional: field.optional, fields: [(key.clone(), field)].into(), ..Sort::Object.into() }
    }

    /// Of what is compared with this value.
    pub fn like(value: &Value) -> Self {
        match value {
            Value::Missing | Value::Null => Self::optional(),
            Value::Bool(_) => Sort::Bool.into(),
            Value::Number(_) => Sort::Number.into(),
            Value::Text(text) if text.is_empty() => Self::free_text(),
            Value::Text(text) => Self { texts: [text.clone()].into(), ..Sort::Text.into() },
            Value::Time(time) => Self::time(time.unit),
            Value::List(items) => Self::list_of(items.iter().fold(Self::default(), |all, it| all.and(&Self::like(it)))),
            Value::Object(_) | Value::Term(_) => Self::default(),
        }
    }

    pub fn item(&self) -> Self {
        self.item.as_deref().cloned().unwrap_or_default()
    }

    pub fn and(mut self, other: &Self) -> Self {
        self.absorb(other);
        self
    }

    pub fn absorb(&mut self, other: &Self) {
        self.absorb_to(other, MAX_DEPTH);
    }

    fn absorb_to(&mut self, other: &Self, depth: usize) {
        self.sort = self.sort.max(other.sort);
        self.optional |= other.optional;
        self.free_text |= other.free_text;
        self.texts.extend(other.texts.iter().cloned());
        let Some(depth) = depth.checked_sub(1) else { return };
        for (key, field) in &other.fields {
            self.fields.entry(key.clone()).or_default().absorb_to(field, depth);
        }
        if let Some(item) = &other.item {
            self.item.get_or_insert_default().absorb_to(item, depth);
        }
    }

    pub fn is_number(&self) -> bool {
        matches!(self.sort, Sort::Number | Sort::PerhapsNumber)
    }

    pub fn field(&self) -> Field {
        Field { schema: self.schema().into(), required: !self.optional }
    }

    fn schema(&self) -> Schema {
        let spelling = |format: &str| Schema { format: Some(format.into()), ..Schema::of(Kinds::TEXT) };
        match self.sort {
            Sort::Text if !self.texts.is_empty() && !self.free_text => {
                let texts = self.texts.iter().map(Value::from).chain(self.another_text().map(Value::from));
                Schema { guessed: true, ..Schema::one_of(texts.collect()) }
            }
            Sort::Unknown | Sort::Text => Schema::of(Kinds::TEXT),
            Sort::PerhapsNumber | Sort::Number => Schema::of(Kinds::NUMBER),
            Sort::Date => spelling("date"),
            Sort::DateTime => spelling("date-time"),
            Sort::Clock => spelling("time"),
            Sort::Duration => spelling("duration"),
            Sort::Bool => Schema::of(Kinds::BOOL),
            Sort::Object => Schema::record(self.fields.iter().map(|(key, field)| (key, field.field()))),
            Sort::PerhapsList | Sort::List => {
                // FEEL reads a field of a list from each of its items.
                let fields = self.fields.iter().map(|(key, field)| Self::with_field(key, field.item()));
                let item = fields.fold(self.item(), |item, field| item.and(&field));
                Schema { items: Some(item.schema().into()), ..Schema::of(Kinds::LIST) }
            }
        }
    }

    /// A text that no condition names, in the style of those that they do.
    fn another_text(&self) -> Option<String> {
        const OPPOSITES: [[&str; 2]; 6] = [
            ["yes", "no"],
            ["true", "false"],
            ["y", "n"],
            ["approve", "reject"],
            ["approved", "rejected"],
            ["200", "404"],
        ];
        let first = self.texts.first()?;
        let opposite = |[a, b]: [&'static str; 2]| {
            [(a, b), (b, a)].into_iter().find(|(own, _)| first.eq_ignore_ascii_case(own)).map(|(_, other)| other)
        };
        let fitting = OPPOSITES.into_iter().filter_map(opposite).chain(first.parse::<u32>().is_ok().then_some("0"));
        let styled = fitting.chain(["other", "unknown", "something else"]).map(|word| match first.chars().next() {
            _ if first.to_uppercase() == first.as_str() => word.to_uppercase(),
            Some(initial) if initial.is_uppercase() => word[..1].to_uppercase() + &word[1..],
            _ => word.to_owned(),
        });
        styled.into_iter().find(|word| !self.texts.contains(word.as_str()))
    }
}
