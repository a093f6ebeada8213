//! What connectors and transforms give. Tale keeps that in a catalogue, so we go by how the automation
//! uses each output, and by the mocks of its own tests.

use std::sync::Arc;

use everypath_core::expr::{Kinds, Schema, Text, Value};
use rustc_hash::FxHashMap;

use super::document::{Automation, Declared, Work};
use crate::javascript::{Shape, Shapes};

pub(super) struct Guesses {
    shapes: Shapes,
    input: Shape,
    /// One result of each node, by its full id.
    results: FxHashMap<Text, Shape>,
}

impl Guesses {
    pub fn about(automation: &Automation, tests: &[Value]) -> Self {
        let mut shapes = Shapes::default();
        let mut guesses = Self { input: shapes.unknown(), shapes, results: FxHashMap::default() };
        guesses.automation(automation, "", guesses.input);
        for test in tests {
            guesses.shapes.learn(guesses.input, &test.field("input"));
            for node in &automation.nodes {
                let mock = test.field("mocks").field(&node.id);
                let results = mock.as_list().filter(|_| node.for_each.is_some()).unwrap_or(std::slice::from_ref(&mock));
                results.iter().for_each(|result| guesses.shapes.learn(guesses.results[&node.id], result));
            }
        }
        guesses
    }

    pub fn input(&self) -> Arc<Schema> {
        self.schema(self.input)
    }

    pub fn result(&self, id: &str) -> Arc<Schema> {
        self.schema(self.results[id])
    }

    fn schema(&self, shape: Shape) -> Arc<Schema> {
        Schema { guessed: true, ..self.shapes.schema(shape) }.into()
    }

    /// Gives the shape of its output.
    fn automation(&mut self, automation: &Automation, prefix: &str, input: Shape) -> Shape {
        let nodes = self.shapes.unknown();
        let names = [("input".into(), input), ("nodes".into(), nodes)];
        for node in &automation.nodes {
            let output = self.node(node, &format!("{prefix}{}", node.id), names.to_vec());
            let record = self.shapes.record([("output".into(), output)]);
            self.shapes.set_field(nodes, &node.id, record);
        }
        automation.output.observe(&mut self.shapes, &names)
    }

    fn node(&mut self, node: &Declared, id: &str, mut names: Vec<(Text, Shape)>) -> Shape {
        if let Some(when) = &node.when {
            when.template.observe_test(&mut self.shapes, &names);
        }
        if let Some(items) = &node.for_each {
            let items = items.observe(&mut self.shapes, &names);
            names.push(("item".into(), self.shapes.item(items)));
        }
        let input = node.input.observe(&mut self.shapes, &names);
        let result = match &node.work {
            Work::Transform(code) => code.observe(&mut self.shapes, &[&names[..], &[("input".into(), input)]].concat()),
            Work::Call(_, Some(callee)) => self.automation(callee, &format!("{id}/"), input),
            _ => self.shapes.unknown(),
        };
        self.results.insert(id.into(), result);
        if let Some((until, _)) = &node.repeat_until {
            let record = self.shapes.record([("output".into(), result)]);
            self.shapes.set_field(names[1].1, &node.id, record);
            names.push(("output".into(), result));
            until.template.observe_test(&mut self.shapes, &names);
        }
        if node.for_each.is_some() { self.shapes.list(Some(result)) } else { result }
    }
}

/// A declared schema, with the plain values in `samples` as examples where it gives none.
pub(super) fn exemplified(schema: &Schema, samples: &[Value]) -> Schema {
    let mut schema = schema.clone();
    if schema.examples.is_empty() {
        let is_plain = |sample: &&Value| sample.kinds().within(Kinds::TEXT | Kinds::NUMBER) && schema.allows(sample);
        schema.examples = samples.iter().find(is_plain).cloned().into_iter().collect();
    }
    for (key, field) in &mut schema.fields {
        field.schema =
            exemplified(&field.schema, &samples.iter().map(|sample| sample.field(key)).collect::<Vec<_>>()).into();
    }
    schema
}
