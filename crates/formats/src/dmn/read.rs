//! Reads a DMN file as a workflow. The input is the file's input data, and the output holds each decision's result by
//! name.

use everypath_core::expr::{Expr, Field, Schema, Text};
use everypath_core::source::{Line, Problem, did_you_mean};
use everypath_core::workflow::{Builder, Node, NodeId, Status, Workflow};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::boxed::Lowering;
use super::decisions::Results;
use super::elements::name;
use super::model::DmnModel;
use super::types::decoded;
use crate::Siblings;
use crate::xml::Element;

/// Reads a DMN file as a workflow. `file` is the file's name, without its folder.
pub fn read(file: &str, root: &Element, siblings: &dyn Siblings) -> Result<Workflow, Vec<Problem>> {
    let model = DmnModel::new(root.clone(), siblings);
    let decisions = model.root.children_named("decision").collect();
    let order = model.in_order(decisions, "requiredDecision").map_err(|problem| vec![problem])?;
    if order.is_empty() {
        return Err(vec![Problem::error("the file has no decision").at(root.line).help("name the file that uses it")]);
    }
    let mut builder = Builder::new(root.attribute("name").unwrap_or(file));
    let nodes = add_nodes(&model, &order, &mut builder);

    let (declared, mut read) = (model.declared(), IndexMap::new());
    let mut outside = |path: &[Text], line| {
        read.entry(path[0].clone()).or_insert(line);
        let value = Workflow::INPUT.read().get(&path[0]);
        declared.get(&path[0]).map_or(value.clone(), |field| decoded(value, &field.schema))
    };
    let mut lowering = Lowering::new(&model, Some(&mut builder), &mut outside);
    lowering.define_imported_knowledge();
    let (mut results, mut output) = (Results::default(), Vec::new());
    for (decision, node) in order.into_iter().zip(nodes) {
        if let Some(builder) = &mut lowering.builder {
            builder.enter(node, Expr::MISSING);
        }
        let result = lowering.decision(decision, &mut results);
        if let Some(builder) = &mut lowering.builder {
            builder.leave(Status::Success, result.clone());
        }
        output.push((name(decision), result));
    }
    let mut problems = lowering.problems;
    if !problems.is_empty() {
        problems.sort_by_key(|problem| problem.line);
        problems.dedup();
        return Err(problems);
    }
    builder.workflow.output = Expr::object(output);
    builder.workflow.warnings = undeclared(&declared, &read);
    builder.workflow.input = input(&model, declared, &read).into();
    Ok(builder.finish())
}

fn add_nodes(model: &DmnModel, order: &[&Element], builder: &mut Builder) -> Vec<NodeId> {
    let mut added: FxHashMap<*const Element, NodeId> = FxHashMap::default();
    let mut add = |decision: &Element| {
        // Tools make up ids like `_5a4bdb64`, which nobody would write in a case.
        let id = decision.attribute("id").filter(|id| !id.starts_with('_')).unwrap_or(name(decision));
        let description = decision.child_text("description").or(decision.child_text("question")).map(Text::from);
        let node = Node { name: name(decision).into(), description, ..Node::new(id, "dmnDecision", decision.line) };
        let node = builder.add_node(node);
        for required in model.required(decision, "requiredDecision").flatten() {
            if let Some(&from) = added.get(&std::ptr::from_ref(required)) {
                builder.add_edge(from, node, None);
            }
        }
        added.insert(decision, node);
        node
    };
    order.iter().map(|decision| add(decision)).collect()
}

/// The schema of the input. It has a field for each variable that is read, and an optional field for input data that is
/// never read.
fn input(model: &DmnModel, declared: IndexMap<Text, Field>, read: &IndexMap<Text, Line>) -> Schema {
    let mut fields = model.variables();
    fields.retain(|name, _| declared.contains_key(name) || read.contains_key(name));
    fields.iter_mut().for_each(|(name, field)| field.required = read.contains_key(name));
    for name in read.keys() {
        fields.entry(name.clone()).or_insert_with(|| Field::optional(Schema::any()));
    }
    Schema { null_is_absent: true, ..Schema::record(fields) }
}

/// Warns of each undeclared name that looks like a misspelling of declared input data. Other undeclared names are
/// normal, because Camunda's files declare none.
fn undeclared(declared: &IndexMap<Text, Field>, read: &IndexMap<Text, Line>) -> Vec<Problem> {
    let warning = |(name, line): (&Text, &Line)| {
        if declared.contains_key(name) {
            return None;
        }
        let help = did_you_mean(name, declared.keys())?;
        let message = format!("`{name}` is no input data or required decision, so it is read from the input");
        Some(Problem::warning(message).at(*line).help(help))
    };
    read.iter().filter_map(warning).collect()
}
