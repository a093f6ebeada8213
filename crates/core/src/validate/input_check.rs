//! Checks that a case's input, its `clock`, and its `start`, `context` and `placeholders` keys are valid for the
//! workflow.

use super::CaseProblem;
use crate::case::{Case, PLACEHOLDER, Setting};
use crate::expr::{Concrete, Time, Value, evaluate};
use crate::source::Problem;
use crate::workflow::Workflow;

pub(super) fn check(workflow: &Workflow, case: &Case, setting: &Setting, problems: &mut Vec<CaseProblem>) {
    let flaws = workflow.input.check(&setting.input);
    problems.extend(flaws.iter().map(|flaw| CaseProblem::of_flaw(&["input"], "input", flaw)));
    if flaws.is_empty() {
        check_constraints(workflow, setting, problems);
    }
    let setup = if setting.setup.is_missing() { Value::empty_object() } else { setting.setup.clone() };
    for flaw in workflow.setup.check(&setup) {
        problems.push(match flaw.path.as_slice() {
            [key] if workflow.setup.field(key).is_none() => CaseProblem::new(
                &[key],
                Problem::error(format!("this workflow has no use for `{key}`")).help("remove it"),
            ),
            _ => CaseProblem::of_flaw(&[], "", &flaw),
        });
    }
    if let (Some(clock), None) = (&case.clock, setting.clock) {
        let problem = Problem::error(format!("`clock` must be a date and time, not {clock:?}"));
        problems.push(CaseProblem::new(&["clock"], problem.help("write it as 2026-03-01T09:00:00Z")));
    }
}

fn check_constraints(workflow: &Workflow, setting: &Setting, problems: &mut Vec<CaseProblem>) {
    let clock = setting.clock.unwrap_or_else(Time::default_clock);
    let slots = [setting.input.clone(), setting.setup.clone(), clock.into()];
    for constraint in &workflow.constraints {
        if !evaluate(&constraint.holds.expr, &slots, &mut Concrete).is_ok_and(|holds| holds.is_true()) {
            let mut problem = Problem::error(format!("the input breaks the constraint `{}`", constraint.name));
            problem.help = constraint.holds.text.as_ref().map(|text| format!("every input must meet: {text}"));
            problems.push(CaseProblem::new(&["input"], problem));
        }
    }
}

/// Reports each `<fill in` placeholder that a person has yet to replace with a real value. Other problems with the same
/// value, such as a wrong type, are dropped.
pub(super) fn check_placeholders(value: &Value, at: &[&str], problems: &mut Vec<CaseProblem>) {
    if !has_placeholder(value) {
        return;
    }
    match value {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, field)| check_placeholders(field, &[at, &[key]].concat(), problems));
        }
        Value::List(items) => {
            for (position, item) in items.iter().enumerate() {
                check_placeholders(item, &[at, &[&position.to_string()]].concat(), problems);
            }
        }
        _ => {
            problems.retain(|found| found.at != at);
            let mut problem = Problem::error(format!("`{}` is yet to be filled in", at.join(".")));
            if let ["mocks", node, ..] = at {
                problem.node = Some((*node).to_owned());
            }
            problems.push(CaseProblem::new(at, problem));
        }
    }
}

fn has_placeholder(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.starts_with(PLACEHOLDER)) || value.parts().any(has_placeholder)
}
