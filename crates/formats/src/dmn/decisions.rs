//! Lowers a decision together with the decisions that it requires, and works out its inputs and outputs for a caller.

use std::sync::Arc;

use everypath_core::expr::{Expr, Field, Kinds, Schema, Text, feel};
use everypath_core::source::{Line, Problem};
use everypath_core::workflow::{Builder, Node, NodeId};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::boxed::Lowering;
use super::elements::{logic, name};
use super::model::DmnModel;
use super::table::{HitPolicy, variable_read_by};
use super::types::{decoded, limit};
use crate::table;
use crate::xml::Element;

/// The inputs that a DMN decision reads, and the shape of the result that it returns.
#[derive(Debug)]
pub struct Signature {
    /// The variables that the decision reads, each with the type that the file declares for it.
    pub inputs: IndexMap<Text, Arc<Schema>>,
    /// The names of the outputs of the decision's table. With one output, a result is that output's value; with
    /// several, it is an object.
    pub outputs: Vec<Text>,
    /// Whether the decision gives a list of results, one for each matching rule.
    pub is_list: bool,
}

/// An expression for the result of each DMN decision that has been lowered so far. The key is the address of the
/// decision's XML element.
pub(super) type Results = FxHashMap<*const Element, Expr>;

impl DmnModel {
    /// The inputs and outputs of the decision with this id. Fails if the file lacks the decision, or if we cannot run
    /// it.
    pub fn signature(&self, id: &str) -> Result<Signature, Vec<Problem>> {
        let (mut scratch, mut read) = (Builder::new(id), Vec::new());
        let node = scratch.add_node(Node::new(id, "decision", 0));
        self.lower(id, &mut scratch, node, &mut |variable| {
            read.push(variable.clone());
            Expr::Name(variable.clone())
        })?;
        let types = self.variables();
        let typed =
            |name: Text| (name.clone(), types.get(&name).map_or_else(Schema::any, |field| field.schema.clone()));
        let table = self.element(id).and_then(|decision| decision.child("decisionTable"));
        Ok(Signature {
            inputs: read.into_iter().map(typed).collect(),
            outputs: table
                .iter()
                .flat_map(|it| it.children_named("output"))
                .map(|output| name(output).into())
                .collect(),
            is_list: table.and_then(HitPolicy::of).is_some_and(HitPolicy::gives_list),
        })
    }

    /// Adds to `node` the steps that evaluate the decision `id` and the decisions that it depends on, and returns an
    /// expression for its result. The callback `variable` must return an expression that reads the calling process's
    /// variable of a given name, or null if that is unset. Check the decision with [`Self::signature`] first, because
    /// on an error this method leaves unfinished steps in `builder`.
    pub fn lower(
        &self,
        id: &str,
        builder: &mut Builder,
        node: NodeId,
        variable: &mut dyn FnMut(&Text) -> Expr,
    ) -> Result<Expr, Vec<Problem>> {
        let missing = || vec![Problem::error(format!("there is no decision `{id}`"))];
        let wanted = self.element(id).filter(|element| element.name == "decision").ok_or_else(missing)?;
        let order = self.in_order(vec![wanted], "requiredDecision").map_err(|problem| vec![problem])?;
        let (declared, line) = (self.declared(), builder.workflow[node].line);
        builder.node = Some(node);
        let mut outside = |path: &[Text], _| match declared.get(&path[0]) {
            Some(field) => decoded(variable(&path[0]), &field.schema),
            None => variable(&path[0]),
        };
        let mut lowering = Lowering::new(self, Some(builder), &mut outside);
        lowering.line = Some(line);
        lowering.define_imported_knowledge();
        let mut results = Results::default();
        let result = order.into_iter().map(|decision| lowering.decision(decision, &mut results)).last();
        if lowering.problems.is_empty() { result.ok_or_else(missing) } else { Err(lowering.problems) }
    }

    /// The variables that the file declares: its input data, and the decisions without logic, whose results come from
    /// outside.
    pub(super) fn declared(&self) -> IndexMap<Text, Field> {
        let is_given = |it: &&Element| it.name == "inputData" || (it.name == "decision" && logic(it).is_none());
        let given = self.root.children.iter().filter(is_given);
        given.map(|element| (name(element).into(), Field::required(self.type_of(element)))).collect()
    }

    /// The variables that the DMN file declares or that its tables test, each with its schema. A table's column can
    /// refine that schema with a type or a list of allowed values.
    pub(super) fn variables(&self) -> IndexMap<Text, Field> {
        let mut whole = Schema::record(self.declared());
        let tables = self.root.children_named("decision").filter_map(|decision| decision.child("decisionTable"));
        let mut columns: IndexMap<Vec<Text>, Vec<&Element>> = IndexMap::new();
        for table in tables {
            for (at, input) in table.children_named("input").enumerate() {
                let text = input.child("inputExpression").and_then(|expression| expression.child_text("text"));
                let path = match variable_read_by(input) {
                    Some(variable) => has_reliable_type(table, at).then(|| vec![variable.into()]),
                    None => text.and_then(|text| feel::expression(text, &self.scope).ok()?.name_path()),
                };
                if let Some(path) = path {
                    columns.entry(path).or_default().push(input);
                }
            }
        }
        for (path, inputs) in columns {
            self.narrow(&mut whole, &path, &inputs);
        }
        whole.fields
    }

    /// Refines the schema of the field at `path` inside `schema`, using `inputs`, the decision table columns that test
    /// that field. For example, a column that declares the type `number` makes an untyped field a number, and a
    /// column's list of allowed values restricts the field to those.
    fn narrow(&self, schema: &mut Schema, path: &[Text], inputs: &[&Element]) {
        let is_untyped = schema.kinds == Kinds::JSON;
        if let Some((key, deeper)) = path.split_first() {
            if is_untyped {
                (schema.kinds, schema.null_is_absent) = (Kinds::OBJECT | Kinds::NULL, true);
            }
            if schema.kinds.meets(Kinds::OBJECT) {
                let field = schema.fields.entry(key.clone()).or_insert_with(|| Field::required(Schema::any()));
                self.narrow(Arc::make_mut(&mut field.schema), deeper, inputs);
            }
            return;
        }
        if is_untyped {
            let reference = inputs.iter().find_map(|input| input.child("inputExpression")?.attribute("typeRef"));
            *schema = Schema::clone(&self.types.named(reference));
            // Camunda's files declare the type `date` even for a date with a time of day. We assume that a time is
            // meant if the file calls the FEEL function `date and time(…)` anywhere.
            if reference == Some("date") && self.root.descendants().any(|it| it.text.contains("date and time(")) {
                schema.format = Some("date-time".into());
            }
        }
        let allowed: Vec<_> = inputs.iter().filter_map(|input| input.child("inputValues")).collect();
        if let Some(first) = allowed.first()
            && schema.members.is_none()
            && allowed.iter().all(|other| other.child_text("text") == first.child_text("text"))
        {
            limit(schema, first);
        }
    }
}

/// Whether the type that a decision table declares for this input column can be believed. It is asked of columns that
/// only name a variable, whose type Camunda ignores. Camunda's editor gives every new column the type `string`, and
/// authors may never correct that, so `string` is believed only if some cell of the column tests for a quoted text.
fn has_reliable_type(table: &Element, column: usize) -> bool {
    let reference = || table.children_named("input").nth(column)?.child("inputExpression")?.attribute("typeRef");
    let mut cells = table
        .children_named("rule")
        .filter_map(|rule| rule.children_named("inputEntry").nth(column)?.child_text("text"));
    reference() != Some("string") || cells.any(|cell| cell.trim_start_matches("not(").starts_with('"'))
}

impl<'a> Lowering<'a> {
    /// Lowers one decision, whose required decisions must already be in `results`. Returns an expression that reads its
    /// result.
    pub fn decision(&mut self, decision: &'a Element, results: &mut Results) -> Expr {
        self.title = name(decision).into();
        self.names.clear();
        for required in
            self.model.required(decision, "requiredDecision").chain(self.model.required(decision, "requiredInput"))
        {
            match required.map(|required| (required, results.get(&std::ptr::from_ref(required)))) {
                Ok((required, Some(result))) => self.make_visible(required, result),
                Ok(_) => {}
                Err(reference) => self.report_missing(reference.attribute("href").unwrap_or_default(), reference.line),
            }
        }
        self.define_required_knowledge(decision);
        let value = match logic(decision) {
            Some(logic) => self.boxed(logic),
            None => (self.outside)(&[name(decision).into()], decision.line),
        };
        let result = self.compute_once(name(decision), value);
        results.insert(decision, result.clone());
        result
    }

    fn report_missing(&mut self, href: &str, line: Line) {
        let message = format!("`{}` requires `{href}`, which is not in this file", self.title);
        self.problems
            .push(Problem::error(message).at(line).help("imported decisions and input data are not supported"));
    }

    /// Lets the current decision refer to the result of a decision that it requires. The DMN standard refers to that
    /// result by the decision's name, Camunda 8 by its id, and Camunda 7 by the names of its output columns.
    fn make_visible(&mut self, required: &Element, result: &Expr) {
        let root = &self.model.root;
        let is_camunda_7 =
            root.attribute("namespace").is_some_and(|it| it.contains("camunda") || it.contains("operaton"))
                && root.attribute("executionPlatform") != Some("Camunda Cloud");
        if let Some(table) = required.child("decisionTable")
            && is_camunda_7
        {
            let outputs: Vec<Text> = table.children_named("output").map(|output| name(output).into()).collect();
            let is_list = HitPolicy::of(table).is_some_and(HitPolicy::gives_list);
            self.names.extend(outputs.iter().map(|output| match outputs.len() {
                1 => (output.clone(), result.clone()),
                _ if is_list => (output.clone(), table::column(result.clone(), output)),
                _ => (output.clone(), result.clone().get(output)),
            }));
        }
        let names = [required.attribute("id"), required.child("variable").map(name), Some(name(required))];
        self.names.extend(names.into_iter().flatten().map(|name| (name.into(), result.clone())));
    }
}
