//! The first pass over a native file, which finds its nodes and the schema of each node's output.

use std::sync::Arc;

use everypath_core::expr::{Field, Schema, Text, Value};
use everypath_core::source::{Problem, Yaml, suggest};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::fields::record;
use super::file::{Common, File, Kind};
use super::location::Location;

/// The top-level keys that we ignore: the schema for an editor, and a place for YAML anchors.
const IGNORED_KEYS: [&str; 2] = ["$schema", "definitions"];

pub(super) struct Declarations<'y> {
    pub file: Option<File>,
    pub location: Location<'y>,
    pub input: Arc<Schema>,
    /// All nodes of the file, each before the nodes inside it.
    pub nodes: Vec<DeclaredNode<'y>>,
    pub by_id: FxHashMap<Text, usize>,
    /// The names of the workflow's variables. Each is set by some `update` node, and is read as `vars.NAME`.
    pub variables: IndexSet<Text>,
    /// Whether the file has a `branch` node, which starts several paths in parallel.
    pub is_parallel: bool,
}

pub(super) struct DeclaredNode<'y> {
    pub index: usize,
    pub id: Text,
    pub name: Text,
    pub description: Option<Text>,
    /// The value of the node's `type` key as it is written in the YAML file, such as `approval`.
    pub word: &'y str,
    /// The node's type and its keys, or `None` if they could not be read.
    pub kind: Option<Kind>,
    pub location: Location<'y>,
    pub parent: Option<usize>,
    /// The indexes of the nodes inside this one, at any depth.
    pub inside: std::ops::Range<usize>,
    pub output: Arc<Schema>,
}

impl<'y> Declarations<'y> {
    pub fn of(root: &'y Yaml, problems: &mut Vec<Problem>) -> Self {
        let (file, location) = (root.read_struct::<File>(&IGNORED_KEYS, problems), Location::of(root));
        let input = file.as_ref().map_or_else(Schema::any, |file| record(&file.input, "input", location, problems));
        let (nodes, by_id, variables) = Default::default();
        let mut declarations = Self { file, location, input, nodes, by_id, variables, is_parallel: false };
        declarations.list(root, None, problems);
        declarations
    }

    pub fn find(&self, id: &str) -> Option<&DeclaredNode<'y>> {
        self.by_id.get(id).map(|&index| &self.nodes[index])
    }

    fn list(&mut self, holder: &'y Yaml, parent: Option<usize>, problems: &mut Vec<Problem>) {
        let Some(nodes) = holder.entry("nodes") else { return };
        if nodes.value.items().is_empty() {
            let help = "list them like `- { id: start, type: manual_trigger, next: review }`";
            problems.push(Problem::error("`nodes` must be a list of at least one node").at(nodes.line).help(help));
        }
        for node in nodes.value.items() {
            let before = problems.len();
            let Some(index) = self.node(node, parent, problems) else { continue };
            for problem in &mut problems[before..] {
                problem.node = Some(self.nodes[index].id.to_string());
            }
            if matches!(self.nodes[index].word, "map" | "synchronous_block") {
                self.list(node, Some(index), problems);
                self.nodes[index].inside.end = self.nodes.len();
            }
        }
    }

    fn node(&mut self, yaml: &'y Yaml, parent: Option<usize>, problems: &mut Vec<Problem>) -> Option<usize> {
        let Common { id, name, description } = yaml.read().map_err(|problem| problems.push(problem)).ok()?;
        let (id, index, location) = (Text::from(id), self.nodes.len(), Location::of(yaml));
        let first = *self.by_id.entry(id.clone()).or_insert(index);
        if first != index {
            let message = format!("the id `{id}` is already used, on line {}", self.nodes[first].location.line);
            problems.push(Problem::error(message).at(location.key("id").line).help("give each node an id of its own"));
        }
        let word = yaml.get("type").and_then(Yaml::as_str).unwrap_or_default();
        if !Kind::WORDS.contains(&word) {
            let message =
                if word.is_empty() { format!("`{id}` has no `type`") } else { format!("unknown type `{word}`") };
            problems.push(Problem::error(message).at(location.key("type").line).help(suggest(word, Kind::WORDS)));
        }
        let kind = Kind::read(word, yaml, problems);
        let output = kind.as_ref().map_or_else(Schema::any, |kind| self.output(kind, location, problems));
        self.is_parallel |= word == "branch";
        if word == "update" {
            self.variables.extend(yaml.get("set").iter().flat_map(|set| set.entries()).map(|entry| entry.key.clone()));
        }
        let (name, description) = (name.map_or_else(|| id.clone(), Text::from), description.map(Text::from));
        let inside = index + 1..index + 1;
        self.nodes.push(DeclaredNode { index, id, name, description, word, kind, location, parent, inside, output });
        Some(index)
    }

    fn output(&self, kind: &Kind, location: Location, problems: &mut Vec<Problem>) -> Arc<Schema> {
        let mut reply = |fields: &Option<_>| {
            fields.as_ref().map_or_else(Schema::any, |fields| record(fields, "output", location, problems))
        };
        match kind {
            Kind::ManualTrigger(_) | Kind::TriggerSync(_) => self.input.clone(),
            Kind::Action(action) => reply(&action.output),
            Kind::Callback(callback) => reply(&callback.output),
            Kind::InitiatorInput(form) | Kind::Input(form) => record(&form.form, "form", location, problems),
            Kind::Approval(approval) => record(&approval.form, "form", location, problems),
            Kind::Function(function) | Kind::Mapper(function) => of_template(&function.output),
            Kind::Block(block) => block.output.as_ref().map_or_else(|| with_keys::<Text>([]), of_template),
            Kind::Update(update) => with_keys(update.set.keys()),
            Kind::Table(table) => with_keys(&table.outputs),
            Kind::Rules(_) => with_keys(["status", "findings"]),
            Kind::Map(_) | Kind::Subworkflow(_) | Kind::End(_) => Schema::any(),
            Kind::Decision(_) | Kind::Delay(_) | Kind::Purge(_) | Kind::Branch(_) | Kind::Merge(_) => {
                with_keys::<Text>([])
            }
        }
    }
}

fn of_template(template: &Value) -> Arc<Schema> {
    template.as_object().map_or_else(Schema::any, |fields| with_keys(fields.keys()))
}

fn with_keys<K: Into<Text>>(keys: impl IntoIterator<Item = K>) -> Arc<Schema> {
    Schema::record(keys.into_iter().map(|key| (key, Field::required(Schema::any())))).into()
}
