//! Describes a workflow for the review page's case editor: its nodes, how each is mocked, and a form for each schema.

use everypath_core::case::{Mock, Mocks};
use everypath_core::expr::{Bound, Kinds, Schema, Text, Value};
use everypath_core::validate::sample_mock;
use everypath_core::workflow::{Actual, Mockable, Node};
use serde::Serialize;

use crate::draft::blank;
use crate::project::Project;

/// How many levels of nested data get form controls. Deeper data is edited as JSON.
const FORM_DEPTH: usize = 5;

#[derive(Debug, Serialize)]
pub(crate) struct Outline {
    pub name: Text,
    pub input: Form,
    /// The form for a case's optional keys `start`, `context` and `placeholders`, which give the workflow starting data
    /// other than its input.
    pub setup: Form,
    pub nodes: Vec<NodeOutline>,
}

#[derive(Debug, Serialize)]
pub(crate) struct NodeOutline {
    pub id: Text,
    pub name: Text,
    pub kind: Text,
    pub description: Option<Text>,
    /// How the node is mocked, or `None` if it takes no mock.
    pub mock: Option<MockOutline>,
}

#[derive(Debug, Serialize)]
pub(crate) struct MockOutline {
    pub required: bool,
    pub can_be_actual: bool,
    pub gives: MockContent,
    pub statuses: Vec<Text>,
    pub users: Vec<Text>,
    pub events: Vec<Text>,
    pub output: Form,
    /// A mock in which the node succeeds, with placeholders for its output.
    pub blank: Mock,
}

/// What the mock of a node supplies.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum MockContent {
    Result,
    Duration,
    Nothing,
}

#[derive(Debug, Serialize)]
pub(crate) struct Form {
    #[serde(flatten)]
    pub control: Control,
    pub description: Option<Text>,
    /// The value's format and limits in words, such as "at least 1".
    pub hint: String,
}

#[derive(Debug, Serialize)]
#[serde(tag = "control", rename_all = "snake_case")]
pub(crate) enum Control {
    Choice { members: Vec<Value> },
    Number,
    Text,
    Object { fields: Vec<FormField> },
    List { items: Box<Form> },
    Json,
}

#[derive(Debug, Serialize)]
pub(crate) struct FormField {
    pub key: Text,
    pub required: bool,
    pub form: Form,
}

impl Project {
    pub(crate) fn outline(&self) -> Outline {
        let workflow = &self.workflow;
        let blanks = blank(workflow, String::new()).mocks;
        let nodes = workflow.nodes.iter().map(|node| NodeOutline {
            id: node.id.clone(),
            name: node.name.clone(),
            kind: node.kind.clone(),
            description: node.description.clone(),
            mock: MockOutline::of(node, blanks.get(&node.id)),
        });
        Outline {
            name: workflow.name.clone(),
            input: Form::of(&workflow.input, FORM_DEPTH),
            setup: Form::of(&workflow.setup, FORM_DEPTH),
            nodes: nodes.collect(),
        }
    }
}

impl MockOutline {
    fn of(node: &Node, blank: Option<&Mocks>) -> Option<Self> {
        let replies = node.mock.replies()?;
        Some(Self {
            required: matches!(node.mock, Mockable::Required(_)),
            can_be_actual: node.actual.is_some(),
            gives: match node.actual {
                Some(Actual::Delay) => MockContent::Duration,
                Some(Actual::Purge) => MockContent::Nothing,
                _ => MockContent::Result,
            },
            statuses: replies.statuses.clone(),
            users: replies.users.clone(),
            events: [&replies.events[..], &replies.rare_events].concat(),
            output: Form::of(&replies.output, FORM_DEPTH),
            blank: blank.and_then(|mocks| mocks.for_call(0)).cloned().unwrap_or_else(|| sample_mock(replies)),
        })
    }
}

impl Form {
    fn of(schema: &Schema, depth: usize) -> Self {
        let is = |kinds: Kinds| schema.kinds.meets(kinds) && schema.kinds.within(kinds | Kinds::ABSENT);
        let has_fields = !schema.fields.is_empty() || (schema.closed && !schema.guessed);
        let control = match (&schema.members, &schema.items) {
            (Some(members), _) if !schema.guessed => Control::Choice { members: members.clone() },
            _ if is(Kinds::BOOL) => Control::Choice { members: vec![Value::TRUE, Value::FALSE] },
            _ if is(Kinds::NUMBER) => Control::Number,
            _ if is(Kinds::TEXT | Kinds::TIME) => Control::Text,
            _ if depth == 0 => Control::Json,
            (_, Some(items)) if is(Kinds::LIST) => Control::List { items: Box::new(Self::of(items, depth - 1)) },
            _ if schema.kinds.meets(Kinds::OBJECT) && has_fields => {
                let fields = schema.fields.iter().map(|(key, field)| FormField {
                    key: key.clone(),
                    required: field.required && !schema.guessed,
                    form: Self::of(&field.schema, depth - 1),
                });
                Control::Object { fields: fields.collect() }
            }
            _ => Control::Json,
        };
        let hint = if matches!(control, Control::Choice { .. }) { String::new() } else { hint(schema) };
        Self { control, description: schema.description.clone(), hint }
    }
}

fn hint(schema: &Schema) -> String {
    if schema.guessed {
        return String::new();
    }
    let limit = |bound: Option<Bound>, exclusive: &str, inclusive: &str| {
        bound.map(|it| format!("{} {}", if it.exclusive { exclusive } else { inclusive }, it.value.normalize()))
    };
    let limits = [
        schema.format.as_ref().map(Text::to_string),
        limit(schema.minimum, "above", "at least"),
        limit(schema.maximum, "below", "at most"),
    ];
    limits.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
