//! Guesses the schemas of the outputs of connector and transform nodes, which an automation's file does not declare.
//! The guesses come from how the automation uses each output, and from the mocks in its own tests.

use std::sync::Arc;

use everypath_core::expr::{Kinds, Schema, Text, Value};
use rustc_hash::FxHashMap;

use super::document::{Automation, DeclaredNode, Work};
use crate::javascript::{Observations, ObservedValue};

pub(super) struct Guesses {
    observations: Observations,
    input: ObservedValue,
    /// For each node, the handle under which the scripts' uses of its result are recorded. The key is the node's id, or
    /// `caller/id` inside a called automation. For a node with `forEach`, the result is that of one item.
    results: FxHashMap<Text, ObservedValue>,
}

impl Guesses {
    pub fn about(automation: &Automation, tests: &[Value]) -> Self {
        let mut observations = Observations::default();
        let mut guesses = Self { input: observations.unknown(), observations, results: FxHashMap::default() };
        guesses.automation(automation, "", guesses.input);
        for test in tests {
            guesses.observations.learn(guesses.input, &test.field("input"));
            for node in &automation.nodes {
                let mock = test.field("mocks").field(&node.id);
                let results = match mock.as_list() {
                    Some(items) if node.for_each.is_some() => items,
                    _ => std::slice::from_ref(&mock),
                };
                results.iter().for_each(|result| guesses.observations.learn(guesses.results[&node.id], result));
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

    fn schema(&self, observed: ObservedValue) -> Arc<Schema> {
        Schema { guessed: true, ..self.observations.schema(observed) }.into()
    }

    /// Records how an automation's scripts use their data, from which types are guessed later. Returns the id under
    /// which the automation's output is recorded.
    fn automation(&mut self, automation: &Automation, prefix: &str, input: ObservedValue) -> ObservedValue {
        let nodes = self.observations.unknown();
        let names = [("input".into(), input), ("nodes".into(), nodes)];
        for node in &automation.nodes {
            let output = self.node(node, &format!("{prefix}{}", node.id), names.to_vec());
            let record = self.observations.record([("output".into(), output)]);
            self.observations.set_field(nodes, &node.id, record);
        }
        automation.output.observe(&mut self.observations, &names)
    }

    fn node(&mut self, node: &DeclaredNode, id: &str, mut names: Vec<(Text, ObservedValue)>) -> ObservedValue {
        if let Some(when) = &node.when {
            when.template.observe_test(&mut self.observations, &names);
        }
        if let Some(items) = &node.for_each {
            let items = items.observe(&mut self.observations, &names);
            names.push(("item".into(), self.observations.item(items)));
        }
        let input = node.input.observe(&mut self.observations, &names);
        let result = match &node.work {
            Work::Transform(code) => {
                code.observe(&mut self.observations, &[&names[..], &[("input".into(), input)]].concat())
            }
            Work::Call(_, Some(callee)) => self.automation(callee, &format!("{id}/"), input),
            _ => self.observations.unknown(),
        };
        self.results.insert(id.into(), result);
        if let Some((until, _)) = &node.repeat_until {
            let record = self.observations.record([("output".into(), result)]);
            self.observations.set_field(names[1].1, &node.id, record);
            names.push(("output".into(), result));
            until.template.observe_test(&mut self.observations, &names);
        }
        if node.for_each.is_some() { self.observations.list(Some(result)) } else { result }
    }
}

/// A copy of `schema` in which each part that has no example takes one from `samples`, the inputs of the file's own
/// tests. Only a text or a number that the schema allows is taken.
pub(super) fn with_examples(schema: &Schema, samples: &[Value]) -> Schema {
    let mut schema = schema.clone();
    if schema.examples.is_empty() {
        let is_plain = |sample: &&Value| sample.kinds().within(Kinds::TEXT | Kinds::NUMBER) && schema.allows(sample);
        schema.examples = samples.iter().find(is_plain).cloned().into_iter().collect();
    }
    for (key, field) in &mut schema.fields {
        field.schema =
            with_examples(&field.schema, &samples.iter().map(|sample| sample.field(key)).collect::<Vec<_>>()).into();
    }
    schema
}
