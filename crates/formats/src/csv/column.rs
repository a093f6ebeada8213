//! What a header means.

use std::sync::Arc;

use everypath_core::expr::{Kinds, Schema, Text, Value};
use everypath_core::workflow::Workflow;

/// The key under `expect.` that makes the `expected.` columns the whole output.
pub(super) const EXACT: &str = "exact";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Column {
    Name,
    /// `amount`, `address.city`, or `input.name` where the field's name would mean something else.
    Input(Vec<Text>),
    /// `expected.total`: part of the output.
    Expected(Vec<Text>),
    /// `mock.cfo`.
    Mock(Text),
    /// `expect.status`: a key of the case's `expect`.
    Expect(Text),
    /// `case.description`: any other key of the case.
    Case(Text),
}

impl Column {
    pub fn parse(header: &str, workflow: &Workflow) -> Self {
        let header = header.trim();
        let (prefix, rest) = header.split_once('.').map_or(("", header), |(prefix, rest)| (prefix, rest.trim()));
        let key = || Text::from(rest.to_lowercase().replace(' ', "_"));
        match prefix.trim().to_lowercase().as_str() {
            "" if header.eq_ignore_ascii_case("name") => Self::Name,
            "expected" => Self::Expected(rest.split('.').map(Text::from).collect()),
            "expect" => Self::Expect(key()),
            "case" => Self::Case(key()),
            "mock" | "mocks" => {
                let ids = workflow.nodes.iter().map(|node| &node.id);
                Self::Mock(workflow.find(rest).map_or_else(|| spelt_as_known(rest, ids), |_| rest.into()))
            }
            "input" => Self::Input(field_path(rest, &workflow.input)),
            _ => Self::Input(field_path(header, &workflow.input)),
        }
    }

    /// `None` if no header would be read as this column.
    pub fn header(&self, workflow: &Workflow) -> Option<String> {
        let spellings = match self {
            Self::Name => vec!["name".to_owned()],
            Self::Input(path) => vec![path.join("."), format!("input.{}", path.join("."))],
            Self::Expected(path) => vec![format!("expected.{}", path.join("."))],
            Self::Mock(node) => vec![format!("mock.{node}")],
            Self::Expect(key) => vec![format!("expect.{key}")],
            Self::Case(key) => vec![format!("case.{key}")],
        };
        let reads_back =
            |header: &String| header.starts_with(char::is_alphanumeric) && Self::parse(header, workflow) == *self;
        spellings.into_iter().find(reads_back)
    }

    /// Whether it shows that its row is a header.
    pub fn is_known(&self, workflow: &Workflow) -> bool {
        match self {
            Self::Input(path) => workflow.input.fields.contains_key(&path[0]),
            _ => true,
        }
    }

    /// What types its cells. No workflow declares its output, so the `output` of the row's own run stands in.
    pub fn schema(&self, workflow: &Workflow, output: &Value) -> Arc<Schema> {
        match self {
            Self::Input(path) => {
                let field = |schema: Arc<Schema>, key: &Text| Some(schema.fields.get(key)?.schema.clone());
                path.iter().try_fold(workflow.input.clone(), field).unwrap_or_else(Schema::any)
            }
            Self::Expected(path) => match path.iter().fold(output.clone(), |value, key| value.field(key)) {
                Value::Text(_) => Schema::of(Kinds::TEXT).into(),
                Value::Number(_) => Schema::of(Kinds::NUMBER).into(),
                Value::Bool(_) => Schema::of(Kinds::BOOL).into(),
                Value::Time(time) => Schema { format: format_of(time.unit), ..Schema::of(Kinds::TEXT) }.into(),
                _ => Schema::any(),
            },
            Self::Expect(key) if key == EXACT => Schema::of(Kinds::BOOL).into(),
            Self::Case(key) if key == "clock" => {
                Schema { format: Some("date-time".into()), ..Schema::of(Kinds::TEXT) }.into()
            }
            Self::Case(key) if ["description", "known_failure"].contains(&key.as_str()) => {
                Schema::of(Kinds::TEXT).into()
            }
            Self::Name => Schema::of(Kinds::TEXT).into(),
            _ => Schema::any(),
        }
    }
}

fn format_of(unit: everypath_core::expr::Unit) -> Option<Text> {
    (unit == everypath_core::expr::Unit::Date).then(|| "date".into())
}

fn field_path(header: &str, schema: &Schema) -> Vec<Text> {
    let whole = spelt_as_known(header, schema.fields.keys());
    match header.split_once('.').filter(|_| !schema.fields.contains_key(&whole)) {
        None => vec![whole],
        Some((first, rest)) => {
            let first = spelt_as_known(first, schema.fields.keys());
            let inner = schema.fields.get(&first).map_or_else(Schema::any, |field| field.schema.clone());
            // Past any depth that a workflow has, the rest is one name.
            let rest = if rest.matches('.').count() < 32 { field_path(rest, &inner) } else { vec![rest.into()] };
            [vec![first], rest].concat()
        }
    }
}

/// The one known name that differs from `word` only in letter case, spaces and underscores; else `word`.
pub(super) fn spelt_as_known<'a>(word: &str, known: impl Iterator<Item = &'a Text>) -> Text {
    fn letters(text: &str) -> impl Iterator<Item = char> {
        text.chars().filter(|c| !c.is_whitespace() && !matches!(c, '_' | '-')).flat_map(char::to_lowercase)
    }
    let mut alike = known.filter(|name| letters(name).eq(letters(word)));
    match (alike.next(), alike.next()) {
        (Some(name), None) => name.clone(),
        _ => word.into(),
    }
}
