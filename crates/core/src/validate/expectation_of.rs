//! Derives expectations from a run, so that a case can record what the workflow does now.

use indexmap::IndexSet;

use crate::case::{Effect, Expect, ExpectedFailure};
use crate::engine::Run;
use crate::expr::{Text, Value};
use crate::workflow::{Mockable, Node, Status, Workflow};

const LONGEST_TEXT: usize = 160;

/// Expectations that record what this run did: its status, the nodes that it visited, the calls that it made and its
/// output.
pub fn expectation_of(workflow: &Workflow, run: &Run) -> Expect {
    let says_something = |value: &Value| !value.is_missing() && *value != Value::empty_object();
    let text = |value: &Value| value.as_str().map(Text::from);
    let mut nodes = indexmap::IndexMap::new();
    for visit in &run.visits {
        let node = &workflow[visit.node];
        if matches!(node.mock, Mockable::Required(_)) || visit.status != Status::Success || nodes.contains_key(&node.id)
        {
            nodes.insert(node.id.clone(), visit.status.into());
        }
    }
    let is_outside = |node: &Node| {
        node.connector.is_some() || matches!(node.mock, Mockable::Required(_)) && !node.in_called_workflow
    };
    let sent = run.calls.iter().filter(|call| is_outside(&workflow[call.node]) && says_something(&call.input));
    let sent: IndexSet<_> =
        sent.filter(|call| call.is_effect(workflow)).map(|call| (call.node, call.input.as_saved())).collect();
    Expect {
        status: run.status().into_iter().collect(),
        failure: run.failure().map(|failure| ExpectedFailure {
            node: failure.node.map(|node| workflow[node].id.clone()),
            error: text(&failure.error),
            message: None,
        }),
        nodes,
        path: Some(run.visits.iter().map(|visit| workflow[visit.node].id.clone()).collect()),
        effects: sent.into_iter().map(|(node, input)| effect(workflow[node].id.clone(), input)).collect(),
        output: if says_something(run.output()) { run.output().as_saved() } else { Value::Missing },
        ..Expect::default()
    }
}

/// The expectation that `node` is called with this input. Fields that hold a long text, such as a prompt, are left out,
/// because nobody would review them and any rewording would make the case fail.
fn effect(node: Text, input: Value) -> Effect {
    let is_long =
        |field: &Value| field.as_str().is_some_and(|text| text.len() > LONGEST_TEXT || text.lines().count() > 2);
    let effect = Effect { node: Some(node), ..Effect::default() };
    match input.as_object().is_some_and(|fields| fields.values().any(is_long)) {
        true => Effect {
            input_includes: input.map_parts(|field| if is_long(field) { Value::Missing } else { field.clone() }),
            ..effect
        },
        false => Effect { input, ..effect },
    }
}
