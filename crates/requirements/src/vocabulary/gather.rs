//! A workflow's vocabulary, whatever its format.

use std::collections::{BTreeMap, BTreeSet};

use everypath_core::expr::Kinds;
use everypath_core::workflow::{Action, Mockable, Node, NodeId, RunStatus, Status, StepId, Workflow};

use super::flow::Flow;
use super::names::{FieldSource, NamedField, NamedNode, NodeKind, Vocabulary};
use super::shape::Shape;
use crate::rule::{FieldName, VisitState};

/// A longer text is a message, not a code, and may quote a threshold.
const LONGEST_MEMBER: usize = 40;

impl Vocabulary {
    pub fn of(workflow: &Workflow) -> Self {
        let mut actions: Vec<Vec<&Action>> = vec![Vec::new(); workflow.nodes.len()];
        for step in &workflow.steps {
            step.node.into_iter().for_each(|node| actions[node.0].push(&step.action));
        }
        let mut steps: Vec<NamedNode> =
            workflow.node_ids().filter_map(|node| step(workflow, node, &actions[node.0])).collect();
        steps.sort_by(|a, b| a.id.cmp(&b.id));
        let ends = workflow
            .steps
            .iter()
            .filter_map(|step| if let Action::End { status, .. } = step.action { Some(status) } else { None });
        let statuses: BTreeSet<RunStatus> = ends.chain([RunStatus::Success, RunStatus::Failed]).collect();
        Self {
            title: workflow.name.to_string(),
            fields: fields(workflow, &steps),
            steps,
            statuses: statuses.into_iter().collect(),
        }
    }
}

/// `None` for a node that only routes: its name would tell of the conditions, and requirements speak of what is done.
fn step(workflow: &Workflow, id: NodeId, actions: &[&Action]) -> Option<NamedNode> {
    let node = &workflow[id];
    let statuses = node.mock.replies().map(|replies| replies.statuses.as_slice()).unwrap_or_default();
    let replies = |status: Status| statuses.iter().any(|word| word == status.as_str());
    let is_a = |words: &[&str]| words.iter().any(|word| node.kind.to_lowercase().contains(word));
    let end =
        actions.iter().find_map(|action| if let Action::End { status, .. } = action { Some(*status) } else { None });
    let kind = match node.mock {
        _ if node.borrowed
            || is_a(&["gateway", "choice", "trigger", "startevent"])
            || ["decision", "branch", "merge"].contains(&node.kind.as_str()) =>
        {
            return None;
        }
        _ if replies(Status::Approved) => NodeKind::Approval,
        Mockable::Required(_) if is_a(&["input", "user", "manual"]) => NodeKind::Input,
        Mockable::Required(_) => NodeKind::Action,
        _ if actions.iter().any(|action| matches!(action, Action::Wait(_)))
            && is_a(&["delay", "wait", "timer", "catch"]) =>
        {
            NodeKind::Delay
        }
        _ if node.kind == "Fail" => NodeKind::End(RunStatus::Failed),
        _ if node.kind.starts_with("end") || node.kind == "Succeed" => NodeKind::End(end.unwrap_or(RunStatus::Success)),
        _ => NodeKind::Internal,
    };
    let description = node.description.as_deref().unwrap_or_default().to_owned();
    Some(NamedNode {
        id: node.id.to_string(),
        name: node.name.to_string(),
        description,
        kind,
        states: states(node, kind),
    })
}

/// By the kind of step alone: whether it has a time limit or approves automatically is for the rules to demand.
fn states(node: &Node, kind: NodeKind) -> Vec<VisitState> {
    use VisitState::{AutoApproved, Failed, Rejected, TimedOut, Withdrawn};
    match kind {
        NodeKind::Approval => vec![AutoApproved, Rejected, TimedOut, Withdrawn],
        NodeKind::Input => vec![Failed, TimedOut, Withdrawn],
        NodeKind::Action if node.kind == "action" => vec![Failed],
        NodeKind::Action => vec![Failed, TimedOut],
        NodeKind::Internal => vec![Failed],
        NodeKind::Delay | NodeKind::End(_) => Vec::new(),
    }
}

fn fields(workflow: &Workflow, steps: &[NamedNode]) -> Vec<NamedField> {
    let mut flow = Flow::of(workflow);
    let mut homes = shapes_by_home(workflow, steps, &mut flow);
    for ((home, path), found) in std::mem::take(&mut flow.undeclared) {
        if let Some(root) = homes.get_mut(&home) {
            let leaf = path.into_iter().fold(root, |shape, key| shape.fields.entry(key).or_default());
            *leaf = Shape {
                open: true,
                description: std::mem::take(&mut leaf.description),
                fields: std::mem::take(&mut leaf.fields),
                ..found
            };
        }
    }
    let has_content = |(path, shape): &(Vec<String>, &Shape)| {
        !path.is_empty() || !shape.kinds.meets(Kinds::OBJECT) && !shape.kinds.within(Kinds::ABSENT)
    };
    let of_home = |(home, root): (&FieldSource, &Shape)| {
        root.leaves()
            .into_iter()
            .filter(has_content)
            .map(|(path, shape)| field(workflow, home, path, shape))
            .collect::<Vec<_>>()
    };
    homes.iter().flat_map(of_home).collect()
}

fn shapes_by_home(workflow: &Workflow, steps: &[NamedNode], flow: &mut Flow) -> BTreeMap<FieldSource, Shape> {
    let mut homes = BTreeMap::new();
    let mut add = |home: FieldSource, shape: Shape| {
        let known: &mut Shape = homes.entry(home).or_default();
        *known = std::mem::take(known).or(shape);
    };
    add(FieldSource::Input, Shape::of_schema(&workflow.input, &(FieldSource::Input, Vec::new())));
    for (index, step) in workflow.steps.iter().enumerate() {
        let at = StepId(index);
        let named = step
            .node
            .map(|node| &workflow[node])
            .and_then(|node| Some((node, &steps[steps.binary_search_by(|step| step.id.as_str().cmp(&node.id)).ok()?])));
        match (&step.action, named) {
            (Action::End { output, .. }, _) => add(FieldSource::Output, flow.shape(output, at)),
            (Action::Call { input, .. }, Some((Node { mock: Mockable::Required(replies), .. }, step))) => {
                let home = FieldSource::OutputOf(step.id.clone());
                add(home.clone(), Shape::of_schema(&replies.output, &(home, Vec::new())));
                add(FieldSource::SentTo(step.id.clone()), flow.shape(input, at));
            }
            (Action::Leave { output, .. }, Some((_, step))) if step.kind == NodeKind::Internal => {
                add(FieldSource::OutputOf(step.id.clone()), flow.shape(output, at))
            }
            _ => {}
        }
        if step.next.is_none() && !matches!(step.action, Action::End { .. }) {
            add(FieldSource::Output, flow.shape(&workflow.output, at));
        }
    }
    homes
}

fn is_code(text: &str) -> bool {
    let is_wordy = text.chars().all(|c| c.is_alphanumeric() || " _-".contains(c));
    is_wordy && text.len() <= LONGEST_MEMBER && text.chars().filter(char::is_ascii_digit).count() <= 3
}

fn is_secret(path: &[String]) -> bool {
    let name = path.join(".").to_lowercase();
    ["key", "token", "secret", "password", "credential", "authorization"].iter().any(|word| name.contains(word))
}

fn field(workflow: &Workflow, home: &FieldSource, path: Vec<String>, shape: &Shape) -> NamedField {
    let clashes = |first: &String| path.len() > 1 && (first == "output" || workflow.find(first).is_some());
    let prefix: Vec<&str> = match home {
        FieldSource::Input if path.first().is_none_or(clashes) => vec!["input"],
        FieldSource::Input => Vec::new(),
        FieldSource::OutputOf(step) if path.first().is_none_or(|first| first == "input") || step == "output" => {
            vec![step, "output"]
        }
        FieldSource::OutputOf(step) => vec![step],
        FieldSource::SentTo(step) => vec![step, "input"],
        FieldSource::Output => vec!["output"],
    };
    // A copy is not described as its original is: that would tell of the wiring.
    let is_original = shape.sources.contains(&(home.clone(), path.clone()));
    let description = if is_original { shape.description.clone() } else { String::new() };
    // Constants in a workflow may be addresses, ids or credentials, none of which a model should see.
    let members: Vec<String> = shape
        .texts
        .iter()
        .filter(|text| !shape.sources.is_empty() || is_code(text) && !is_secret(&path))
        .cloned()
        .collect();
    NamedField {
        name: FieldName(prefix.into_iter().map(str::to_owned).chain(path.iter().cloned()).collect()),
        home: home.clone(),
        path,
        kind: shape.kind(),
        open: shape.open || members.len() < shape.texts.len(),
        members,
        description,
        optional: shape.kinds.meets(Kinds::MISSING),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_state_machines_fields_are_found_and_its_credentials_are_not() {
        let machine = r#"{"StartAt": "Size", "States": {
            "Size": {"Type": "Choice", "Choices": [{"Variable": "$.order.total", "NumericGreaterThan": 7777, "Next": "Ask CFO"}], "Default": "Done"},
            "Ask CFO": {"Type": "Task", "Resource": "arn:aws:lambda:eu-west-1:1:function:f", "Parameters": {"apiKey": "opensesame", "lane": "FAST"}, "Next": "Done"},
            "Done": {"Type": "Succeed"}}}"#;
        let vocabulary = Vocabulary::of(&everypath_formats::read("order.asl.json", machine, &[]).unwrap());
        assert_eq!(
            "IF order.total > 5 THEN needs `Ask CFO`".parse::<crate::rule::Rule>().unwrap().misfits(&vocabulary),
            [""; 0]
        );
        let shown = format!("{vocabulary:?}");
        assert!(shown.contains("FAST") && !shown.contains("opensesame") && !shown.contains("7777"), "{shown}");
    }
}
