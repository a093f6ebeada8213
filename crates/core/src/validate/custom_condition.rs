//! Checks and evaluates the `conditions` that a case expects to be true of its run, such as `output.total > 100`. They
//! are written in FEEL, the expression language of DMN.

use indexmap::IndexMap;

use super::case_problem::find_traced_node;
use crate::case::Setting;
use crate::engine::{Run, Visit};
use crate::expr::feel::{self, Scope};
use crate::expr::{Concrete, Expr, Schema, Text, Time, Value, evaluate};
use crate::source::{Problem, listed, suggest};
use crate::workflow::Workflow;

const VARIABLES: &[&str] = &["input", "nodes", "output", "status", "path"];
const NODE_PARTS: [&str; 3] = ["status", "input", "output"];

fn parse(workflow: &Workflow, text: &str) -> Result<Expr, Problem> {
    let mut scope = Scope::new(Workflow::NOW);
    scope.limit_variables(VARIABLES.iter().map(|&name| name.into()).collect());
    let names = workflow.nodes.iter().map(|node| &node.id).chain(workflow.input.fields.keys());
    names.filter(|name| text.contains(name.as_str())).for_each(|name| scope.add_name(name));
    Ok(feel::expression(text.strip_prefix('=').unwrap_or(text), &scope)?)
}

pub(super) fn check(workflow: &Workflow, text: &str) -> Vec<Problem> {
    let mut problems = Vec::new();
    match parse(workflow, text) {
        Err(problem) => problems.push(problem),
        Ok(mut expr) => expr.resolve(&mut |path| {
            problems.extend(check_name(workflow, path).err());
            None
        }),
    }
    problems
}

fn check_name(workflow: &Workflow, path: &[Text]) -> Result<(), Problem> {
    let unknown = |name: &str, known: Vec<&str>| {
        Err(Problem::error(format!("the condition reads `{}`, which is not there", path.join(".")))
            .help(suggest(name, known)))
    };
    let field_of = |schema: &Schema, key: &str| match schema.field(key) {
        Some(_) => Ok(()),
        None => unknown(key, schema.fields.keys().map(Text::as_str).collect()),
    };
    match path.iter().map(Text::as_str).collect::<Vec<_>>().as_slice() {
        ["input", key, ..] => field_of(&workflow.input, key),
        ["nodes", id, rest @ ..] => match (&workflow[find_traced_node(workflow, id)?], rest) {
            (_, [part, ..]) if !NODE_PARTS.contains(part) => unknown(part, NODE_PARTS.to_vec()),
            _ => Ok(()),
        },
        [name, ..] if !VARIABLES.contains(name) => unknown(name, VARIABLES.to_vec()),
        _ => Ok(()),
    }
}

/// Evaluates `text`, one of the conditions that a case expects to be true of its run, such as `output.total > 100`.
/// Returns `None` if it is true, and otherwise a failure message that shows the values which the condition read.
pub(super) fn judge(workflow: &Workflow, text: &str, setting: &Setting, run: &Run) -> Option<String> {
    let mut read = IndexMap::new();
    let mut expr = match parse(workflow, text) {
        Ok(expr) => expr,
        Err(problem) => return Some(problem.message),
    };
    expr.resolve(&mut |path| {
        let (value, used) = variable(workflow, setting, run, path);
        let part = path[used..].iter().fold(value.clone(), |value, key| value.field(key));
        read.insert(path.join("."), part);
        Some((Expr::Const(value).or_null(), used))
    });
    let slots = [Value::Missing, Value::Missing, setting.clock.unwrap_or_else(Time::default_clock).into()];
    if evaluate(&expr, &slots, &mut Concrete).is_ok_and(|holds| holds.is_true()) {
        return None;
    }
    let values =
        listed(read.iter().map(|(name, value)| format!("{name} is {}", super::difference::shown(value))), "and");
    Some(format!("`{text}` does not hold{}{values}", if read.is_empty() { "" } else { ": " }))
}

/// Looks up the variable at the start of a dotted name that a condition reads. Returns its value and how many parts of
/// the name it covers: for `nodes.pay.output.id`, that is the latest visit to the node `pay`, and 2. The caller reads
/// the remaining parts as fields.
fn variable(workflow: &Workflow, setting: &Setting, run: &Run, path: &[Text]) -> (Value, usize) {
    let describe = |visit: &Visit| {
        Value::object(NODE_PARTS.into_iter().zip([
            visit.status.as_str().into(),
            visit.input.clone(),
            visit.output.clone(),
        ]))
    };
    match (path[0].as_str(), path.get(1)) {
        ("input", _) => (with_times(&workflow.input, &setting.input), 1),
        ("output", _) => (run.output().clone(), 1),
        ("status", _) => (run.status().map_or(Value::Null, |status| status.as_str().into()), 1),
        ("path", _) => (Value::list(run.visits.iter().map(|visit| (&workflow[visit.node].id).into())), 1),
        ("nodes", Some(id)) => {
            (workflow.find(id).and_then(|node| run.last_visit(node)).map_or(Value::Null, describe), 2)
        }
        ("nodes", None) => {
            (Value::object(run.visits.iter().map(|visit| (&workflow[visit.node].id, describe(visit)))), 1)
        }
        _ => (Value::Null, 1),
    }
}

/// A copy of `value` in which each string that the schema declares to be a date, a time or a duration is parsed into
/// one.
fn with_times(schema: &Schema, value: &Value) -> Value {
    match (value, &schema.items) {
        (Value::Text(text), _) => {
            schema.time_units().iter().find_map(|unit| Time::parse(*unit, text)).map_or(value.clone(), Value::from)
        }
        (Value::List(_), Some(items)) => value.map_parts(|item| with_times(items, item)),
        (Value::Object(fields), _) => Value::object(fields.iter().map(|(key, value)| {
            (key, schema.fields.get(key).map_or(value.clone(), |field| with_times(&field.schema, value)))
        })),
        _ => value.clone(),
    }
}
