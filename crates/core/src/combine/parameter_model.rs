//! The model from which rows are generated: the fields to vary (parameters), the values that each may take (choices),
//! and the constraints on them.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;

use super::array::MAX_ROWS;
use super::constraints::{Conjunct, conjuncts_of};
use super::field_finder::FieldFinder;
use super::field_place::places_in;
use super::parameter::Parameter;
use super::traced_conditions::conditions_of;
use super::value_classes::derive_choices;
use crate::explore::SearchSpace;
use crate::expr::{Text, Value};
use crate::source::{Problem, Yaml, listed, suggest};
use crate::workflow::{Mockable, NodeId, Workflow};

const MAX_PARAMETERS: usize = 2_000;

/// Which part of a workflow to combine.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// If set, the fields to combine are those of this node's form, or those that its table or conditions read, instead
    /// of the workflow's input.
    pub node: Option<String>,
    /// The nodes whose mocks are varied too, in their status and in the reply fields that conditions read. `all` means
    /// every node that needs a mock.
    pub mocks: Vec<String>,
    /// The names of the constraints to apply, or `None` for all of them.
    pub constraints: Option<Vec<String>>,
    /// Restricts some parameters to a subset of their choices. It maps a parameter's name to the names of the choices
    /// to keep.
    pub only: IndexMap<String, Vec<String>>,
}

impl Selection {
    /// Reads a list of constraint names, in which the single word `ALL` selects every constraint and `NONE` selects
    /// none.
    pub fn constraints_named(names: Vec<String>) -> Option<Vec<String>> {
        match &names[..] {
            [word] if word.eq_ignore_ascii_case("all") => None,
            [word] if word.eq_ignore_ascii_case("none") => Some(Vec::new()),
            _ => Some(names),
        }
    }
}

/// The parsed YAML file in which the user lists the values to try for each field. It may be empty. `name` is the file's
/// name for error messages.
pub struct ChoicesFile {
    pub name: String,
    pub yaml: Yaml,
}

pub struct ParameterModel<'w> {
    pub space: &'w SearchSpace<'w>,
    /// What is being combined: `input`, or the id of the node whose fields are the parameters.
    pub subject: Text,
    pub parameters: Vec<Parameter>,
    pub(super) constraints: Vec<Conjunct<'w>>,
}

impl<'w> ParameterModel<'w> {
    pub fn new(space: &'w SearchSpace<'w>, selection: &Selection, file: &ChoicesFile) -> Result<Self, Problem> {
        let workflow = space.workflow;
        let conditions = conditions_of(space);
        let constraints = conjuncts_of(space, selection.constraints.as_deref())?;
        let facts: Vec<Value> = constraints.iter().map(|constraint| constraint.term.clone()).collect();
        let fields =
            FieldFinder { space, read: places_in(conditions.iter().map(|(_, condition)| condition).chain(&facts)) };

        let node = selection.node.as_ref().map(|name| find_node(workflow, name)).transpose()?;
        let (subject, mut places) = fields.of_subject(node, &conditions)?;
        for node in mocked_nodes(workflow, &selection.mocks)? {
            places.extend(fields.of_outcome(node));
        }
        if places.len() > MAX_PARAMETERS {
            return Err(Problem::error(format!(
                "there are {} parameters, and the limit is {MAX_PARAMETERS}",
                places.len()
            )));
        }
        let mut parameters: Vec<Parameter> =
            places.into_iter().map(|place| Parameter::new(space, place, &subject)).collect();
        let in_file = |problem| Problem { file: Some(file.name.clone()), ..problem };
        fields.apply_choices_file(&mut parameters, &file.yaml, node.is_none().then_some(&subject)).map_err(in_file)?;
        let conditions: Vec<Value> = conditions.into_iter().map(|(_, condition)| condition).collect();
        derive_choices(&mut parameters, &conditions, &facts);
        parameters.iter_mut().try_for_each(make_names_unique)?;
        for (name, choices) in &selection.only {
            keep_only(&mut parameters, name, choices)?;
        }
        let subject = node.map_or_else(|| "input".into(), |node| workflow[node].id.clone());
        Ok(Self { space, subject, parameters, constraints })
    }
}

fn find_node(workflow: &Workflow, name: &str) -> Result<NodeId, Problem> {
    let by_name = || workflow.node_ids().find(|&node| workflow[node].name == name);
    workflow.find(name).or_else(by_name).ok_or_else(|| {
        Problem::error(format!("there is no node `{name}`"))
            .help(suggest(name, workflow.nodes.iter().map(|node| &node.id)))
    })
}

fn mocked_nodes(workflow: &Workflow, names: &[String]) -> Result<Vec<NodeId>, Problem> {
    let is_outside = |node: &NodeId| matches!(workflow[*node].mock, Mockable::Required(_));
    let outside = || workflow.node_ids().filter(is_outside);
    let mut nodes = Vec::new();
    for name in names {
        if name.eq_ignore_ascii_case("all") && workflow.find(name).is_none() {
            nodes.extend(outside());
            continue;
        }
        let node = find_node(workflow, name)?;
        if !is_outside(&node) {
            let others = listed(outside().map(|node| format!("`{}`", workflow[node].id)), "and");
            let help = if others.is_empty() {
                "no node of this workflow does".to_owned()
            } else {
                format!("these do: {others}")
            };
            return Err(Problem::error(format!("`{name}` needs no mock")).help(help));
        }
        nodes.push(node);
    }
    Ok(nodes)
}

/// Appends a number to the name of a choice if an earlier choice has the same name, as happens with the text `"1"` and
/// the number `1`.
fn make_names_unique(parameter: &mut Parameter) -> Result<(), Problem> {
    if parameter.choices.len() > MAX_ROWS {
        return Err(Problem::error(format!("`{}` has more than {MAX_ROWS} choices", parameter.name)));
    }
    let mut names = FxHashSet::default();
    for (at, choice) in parameter.choices.iter_mut().enumerate() {
        if !names.insert(choice.name.clone()) {
            choice.name = format!("{} ({})", choice.name, at + 1);
        }
    }
    Ok(())
}

fn keep_only(parameters: &mut [Parameter], name: &str, wanted: &[String]) -> Result<(), Problem> {
    let Some(at) = parameters.iter().position(|parameter| parameter.name == name) else {
        let help = suggest(name, parameters.iter().map(|parameter| &parameter.name));
        return Err(Problem::error(format!("there is no parameter `{name}`")).help(help));
    };
    let parameter = &mut parameters[at];
    let names: IndexSet<&String> = parameter.choices.iter().map(|choice| &choice.name).collect();
    if let Some(unknown) = wanted.iter().find(|wanted| !names.contains(wanted)) {
        return Err(Problem::error(format!("`{name}` has no choice `{unknown}`")).help(suggest(unknown, names)));
    }
    if wanted.is_empty() {
        return Err(Problem::error(format!("`{name}` is left with no choices")).help("name at least one"));
    }
    parameter.choices.retain(|choice| wanted.contains(&choice.name));
    Ok(())
}
