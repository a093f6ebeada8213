//! Builds a blank test case, with placeholders that a person replaces with real values.

use everypath_core::case::{Case, Expect, Mock, Mocks, Origin, PLACEHOLDER, Setting};
use everypath_core::expr::{Kinds, Schema, Value};
use everypath_core::source::listed;
use everypath_core::validate::sample_mock;
use everypath_core::workflow::{AcceptedMocks, Actual, Mockable, Node, RunStatus, Workflow};

/// Builds a case for a person to fill in. Each required input field holds a placeholder, and each node that needs a
/// mock, such as a service call, gets one in which it succeeds.
pub fn blank(workflow: &Workflow, name: String) -> Case {
    let mocks = workflow.nodes.iter().filter_map(|node| match &node.mock {
        Mockable::Required(replies) => Some((node.id.clone(), Mocks::Always(mock(node, replies)))),
        _ => None,
    });
    let setting = Setting {
        input: placeholder(&workflow.input),
        setup: placeholder(&workflow.setup),
        clock: None,
        mocks: mocks.collect(),
    };
    Case {
        expect: Expect { status: vec![RunStatus::Success], ..Expect::default() },
        ..Case::new(name, Origin::Manual, setting)
    }
}

fn mock(node: &Node, replies: &AcceptedMocks) -> Mock {
    let is_needed = |output: &Value| *output != Value::empty_object() || matches!(node.actual, Some(Actual::Callback));
    let output = Some(placeholder(&replies.output)).filter(is_needed).unwrap_or_default();
    let sample = sample_mock(replies).0;
    Mock(Value::object([("status", sample.field("status")), ("by", sample.field("by")), ("output", output)]))
}

pub(super) fn placeholder(schema: &Schema) -> Value {
    let wanted = match (&schema.members, &schema.format) {
        (Some(members), _) => {
            listed(members.iter().map(|member| member.as_str().map_or(member.to_string(), str::to_owned)), "or")
        }
        _ if schema.kinds.meets(Kinds::OBJECT) => {
            let required = schema.fields.iter().filter(|(_, field)| field.required);
            return Value::object(required.map(|(key, field)| (key, placeholder(&field.schema))));
        }
        (None, Some(format)) => format.to_string(),
        _ => (schema.kinds & !Kinds::NULL).in_words(),
    };
    format!("{PLACEHOLDER} {wanted}>").into()
}
