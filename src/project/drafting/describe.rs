//! Describes a workflow's input, nodes and mocks, so that an AI assistant can write cases and rules for it. The
//! workflow's conditions and edges are left out, so that expectations come from requirements and never copy a bug.

use std::sync::Arc;

use everypath_core::expr::{Schema, Text};
use everypath_core::source::Problem;
use everypath_core::workflow::{Mockable, Node, RunStatus};
use everypath_requirements::vocabulary::Vocabulary;
use serde::Serialize;

use crate::project::Project;

#[derive(Debug, Serialize)]
pub(crate) struct Description {
    pub workflow: Text,
    pub input: Arc<Schema>,
    /// The schema of a case's optional keys `start`, `context` and `placeholders`, which give the workflow starting
    /// data other than its input. It is `None` if the workflow needs no such data.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub setup: Option<Arc<Schema>>,
    /// The names of the constraints that every input must meet.
    pub constraints: Vec<Text>,
    pub statuses: Vec<RunStatus>,
    /// The nodes, sorted by id.
    pub nodes: Vec<NodeDescription>,
    /// The fields that a rule can name.
    pub rule_fields: Vec<RuleField>,
    pub problems: Vec<Problem>,
}

#[derive(Debug, Serialize)]
pub(crate) struct NodeDescription {
    pub id: Text,
    pub name: Text,
    pub kind: Text,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<Text>,
    /// Whether a requirement's rule may refer to this node by id, as `needs cfo` refers to the node `cfo`.
    pub in_rules: bool,
    /// How the node is mocked, or `None` if it takes no mock.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mock: Option<MockDescription>,
}

#[derive(Debug, Serialize)]
pub(crate) struct MockDescription {
    /// Whether a run that reaches the node needs a mock for it.
    pub required: bool,
    pub status: Vec<Text>,
    pub output: Arc<Schema>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub by: Vec<Text>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub event: Vec<Text>,
}

#[derive(Debug, Serialize)]
pub(crate) struct RuleField {
    pub name: String,
    /// The text values that the field is known to take.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<String>,
}

impl Project {
    pub(crate) fn describe(&self) -> Description {
        let workflow = &self.workflow;
        let Vocabulary { fields, nodes: named, statuses, .. } = Vocabulary::of(workflow);
        let in_rules = |node: &Node| named.binary_search_by(|named| named.id.as_str().cmp(&node.id)).is_ok();
        let mut nodes: Vec<_> = workflow.nodes.iter().map(|node| describe(node, in_rules(node))).collect();
        nodes.sort_by(|one, other| one.id.cmp(&other.id));
        let rule_fields =
            fields.into_iter().map(|field| RuleField { name: field.name.to_string(), values: field.members });
        Description {
            workflow: workflow.name.clone(),
            input: workflow.input.clone(),
            setup: Some(workflow.setup.clone()).filter(|setup| !setup.fields.is_empty()),
            constraints: workflow.constraints.iter().map(|constraint| constraint.name.clone()).collect(),
            statuses,
            nodes,
            rule_fields: rule_fields.collect(),
            problems: self.warnings(),
        }
    }
}

fn describe(node: &Node, in_rules: bool) -> NodeDescription {
    let mock = node.mock.replies().map(|replies| MockDescription {
        required: matches!(node.mock, Mockable::Required(_)),
        status: replies.statuses.clone(),
        output: replies.output.clone(),
        by: replies.users.clone(),
        event: [replies.events.as_slice(), &replies.rare_events].concat(),
    });
    NodeDescription {
        id: node.id.clone(),
        name: node.name.clone(),
        kind: node.kind.clone(),
        description: node.description.clone(),
        in_rules,
        mock,
    }
}
