//! Decides which part of a case each column of a sheet holds, from the column's header.

use std::sync::Arc;

use everypath_core::expr::{Kinds, Schema, Text, Unit, Value};
use everypath_core::workflow::Workflow;

/// The name of the `expect.exact` column, without its prefix. If it is true in a row, the row's `expected.` columns
/// must match the whole output. Otherwise the output may have other fields too.
pub(super) const EXACT: &str = "exact";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Column {
    Name,
    /// A field of the case's input, such as `amount` or `address.city`. The header gets the prefix `input.` where it
    /// would otherwise mean another column, as in `input.name`.
    Input(Vec<Text>),
    /// A field of the expected output, such as `expected.total`.
    Expected(Vec<Text>),
    /// The mock of a node, such as `mock.cfo`.
    Mock(Text),
    /// A key of the case's `expect`, such as `expect.status`.
    Expect(Text),
    /// Any other key of the case, such as `case.description`.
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

    /// The header to export for this column, such that importing it gives the same column, or `None` if there is no
    /// such header.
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

    /// Whether this column is one that we recognise, such as `name`, `mock.pay` or a field of the workflow's input. The
    /// row with the most such columns is taken as the sheet's header.
    pub fn is_known(&self, workflow: &Workflow) -> bool {
        match self {
            Self::Input(path) => workflow.input.fields.contains_key(&path[0]),
            _ => true,
        }
    }

    /// The schema that says how to read the cells of this column, for example as numbers or as text. Workflows declare
    /// no schema for their output, so a column such as `expected.total` takes its type from `output`, which is what the
    /// workflow returns when the row is run as a case.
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

fn format_of(unit: Unit) -> Option<Text> {
    (unit == Unit::Date).then(|| "date".into())
}

fn field_path(header: &str, schema: &Schema) -> Vec<Text> {
    let whole = spelt_as_known(header, schema.fields.keys());
    if schema.fields.contains_key(&whole) {
        return vec![whole];
    }
    match header.split_once('.') {
        None => vec![whole],
        Some((first, rest)) => {
            let first = spelt_as_known(first, schema.fields.keys());
            let inner = schema.fields.get(&first).map_or_else(Schema::any, |field| field.schema.clone());
            // A header with over 32 dots is not split further into nested fields, so that a huge header cannot overflow
            // the stack.
            let rest = if rest.matches('.').count() < 32 { field_path(rest, &inner) } else { vec![rest.into()] };
            [vec![first], rest].concat()
        }
    }
}

/// Returns the known name that differs from `word` only in letter case, spaces, hyphens and underscores. If there is
/// not exactly one, returns `word`.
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
