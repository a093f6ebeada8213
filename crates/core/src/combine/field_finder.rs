//! Decides which fields of the input and of the mocks become parameters, the fields whose values are combined in rows.

use indexmap::{IndexMap, IndexSet};

use super::choices_file::read_choices;
use super::field_place::{FieldPlace, places_in, schema_of};
use super::parameter::Parameter;
use crate::explore::SearchSpace;
use crate::expr::{Kinds, Text, Value};
use crate::source::{Body, Problem, Yaml, suggest};
use crate::workflow::{Mockable, NodeId};

pub struct FieldFinder<'w> {
    pub space: &'w SearchSpace<'w>,
    /// The fields that the workflow's conditions and constraints read.
    pub read: IndexSet<FieldPlace>,
}

impl FieldFinder<'_> {
    /// Lists the fields to vary within `place`, which is an input, a reply or a part of one. An object that is always
    /// present, or that no schema declares, is split into its fields, so `address` gives `address.city` and
    /// `address.zip`. Any other value, such as a list or an optional object, is varied as a whole.
    fn inside(&self, place: &FieldPlace) -> Vec<FieldPlace> {
        let term = place.term(self.space);
        let Some(schema) = schema_of(&term) else {
            return Vec::new();
        };
        let is_object = term.kinds() == Kinds::OBJECT && schema.members.is_none();
        let is_undeclared = schema.kinds == Kinds::JSON;
        let read = self.read.iter().filter_map(|read| place.keys_to(read)?.first());
        let keys: IndexSet<&Text> = schema.fields.keys().chain(read).collect();
        let is_whole = place.path.len() == usize::from(place.node.is_some());
        if (is_object || is_undeclared) && !keys.is_empty() {
            keys.into_iter().flat_map(|key| self.inside(&place.child(key))).collect()
        } else if is_whole && (is_object || is_undeclared && !self.read.contains(place)) {
            Vec::new()
        } else {
            vec![place.clone()]
        }
    }

    fn of_output(&self, node: NodeId) -> Vec<FieldPlace> {
        match self.space.workflow[node].mock {
            Mockable::Required(_) => self.inside(&FieldPlace::in_mock(node, "output")),
            _ => Vec::new(),
        }
    }

    /// The fields of the workflow's input. If it has none, the workflow depends only on what its forms and services
    /// reply, so this returns the fields of those replies that its conditions read.
    fn of_input(&self) -> IndexSet<FieldPlace> {
        match self.inside(&FieldPlace::INPUT) {
            fields if fields.is_empty() => {
                self.space.workflow.node_ids().flat_map(|node| self.read_in_output(node)).collect()
            }
            fields => fields.into_iter().collect(),
        }
    }

    fn read_in_output(&self, node: NodeId) -> impl Iterator<Item = FieldPlace> {
        self.of_output(node).into_iter().filter(|field| self.read.iter().any(|read| field.keys_to(read).is_some()))
    }

    /// Finds the fields to combine for `node`, or for the workflow's input if `node` is `None`. Returns the object that
    /// their names are relative to (the input, or the node's output), and the location of each field.
    pub fn of_subject(
        &self,
        node: Option<NodeId>,
        conditions: &[(Option<NodeId>, Value)],
    ) -> Result<(FieldPlace, IndexSet<FieldPlace>), Problem> {
        let Some(node) = node else {
            return Ok((FieldPlace::INPUT, self.of_input()));
        };
        let form = self.of_output(node);
        if !form.is_empty() {
            return Ok((FieldPlace::in_mock(node, "output"), form.into_iter().collect()));
        }
        let tested =
            places_in(conditions.iter().filter(|(tester, _)| *tester == Some(node)).map(|(_, condition)| condition));
        let is_tested = |field: &FieldPlace| tested.iter().any(|place| field.keys_to(place).is_some());
        let places: IndexSet<FieldPlace> = self.all().filter(is_tested).collect();
        if places.is_empty() {
            let message =
                format!("`{}` has no form, and no table or condition that reads a field", self.space.workflow[node].id);
            return Err(Problem::error(message).help("name another node, or none for the input"));
        }
        Ok((FieldPlace::INPUT, places))
    }

    fn of_mock(&self, node: NodeId) -> impl Iterator<Item = FieldPlace> + use<> {
        let is_outside = matches!(self.space.workflow[node].mock, Mockable::Required(_));
        is_outside.then(|| FieldPlace::in_mock(node, "status")).into_iter().chain(self.of_output(node))
    }

    /// The fields to vary in the mock of `node`: its status, such as success or failure, and those fields of its output
    /// that some condition reads.
    pub fn of_outcome(&self, node: NodeId) -> impl Iterator<Item = FieldPlace> {
        self.of_mock(node).take(1).chain(self.read_in_output(node))
    }

    fn all(&self) -> impl Iterator<Item = FieldPlace> {
        self.inside(&FieldPlace::INPUT)
            .into_iter()
            .chain(self.space.workflow.node_ids().flat_map(|node| self.of_mock(node)))
    }

    /// Gives parameters the choices that the user's choices file lists for them. `input` is `Some` when the workflow's
    /// input is being combined, and not one node's fields. In that case any other field that the file names, even a
    /// mock's, is added as a parameter.
    pub fn apply_choices_file(
        &self,
        parameters: &mut Vec<Parameter>,
        yaml: &Yaml,
        input: Option<&FieldPlace>,
    ) -> Result<(), Problem> {
        if !matches!(yaml.body, Body::Map(_) | Body::Null) {
            let problem = Problem::error("this is not a map from parameter to choices").at(yaml.line);
            return Err(problem.help("`everypath combine --show-choices` prints one to start from"));
        }
        let mut known: IndexMap<String, FieldPlace> =
            parameters.iter().map(|parameter| (parameter.name.clone(), parameter.place.clone())).collect();
        for place in self.all() {
            let keys = place.keys(self.space.workflow);
            for name in [Some(keys.join(".")), place.node.is_none().then(|| place.path.join("."))].into_iter().flatten()
            {
                known.entry(name).or_insert_with(|| place.clone());
            }
        }
        for entry in yaml.entries() {
            let Some(place) = known.get(entry.key.as_str()) else {
                let problem = Problem::error(format!("there is no field `{}`", entry.key)).at(entry.line);
                return Err(problem.help(suggest(&entry.key, known.keys())));
            };
            let is_new = parameters.iter().all(|parameter| parameter.place != *place);
            if is_new && let Some(input) = input {
                parameters.push(Parameter::new(self.space, place.clone(), input));
            }
            if let Some(parameter) = parameters.iter_mut().find(|parameter| parameter.place == *place) {
                parameter.choices = read_choices(entry, parameter)?;
            }
        }
        Ok(())
    }
}
