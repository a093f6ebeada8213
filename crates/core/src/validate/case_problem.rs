//! A problem at a place inside a case.

use crate::expr::{Flaw, Text};
use crate::source::{Problem, suggest};
use crate::workflow::{NodeId, Workflow};

#[derive(Clone, Debug, PartialEq)]
pub struct CaseProblem {
    pub problem: Problem,
    /// The keys that lead from the case to the problem, by which its line in the file is found.
    pub at: Vec<String>,
}

impl CaseProblem {
    pub(super) fn new(at: &[&str], problem: Problem) -> Self {
        Self { problem, at: at.iter().map(|&key| key.to_owned()).collect() }
    }

    /// Turns a value's mismatch with its schema into a problem. The value is at the keys `at`, and the message calls it
    /// `whole`.
    pub(super) fn of_flaw(at: &[&str], whole: &str, flaw: &Flaw) -> Self {
        let path: Vec<&str> = at.iter().copied().chain(flaw.path.iter().map(Text::as_str)).collect();
        Self::new(&path, flaw.problem(whole))
    }
}

/// The node that a case names, or the error that there is none.
pub(super) fn find_node(workflow: &Workflow, id: &str) -> Result<NodeId, Problem> {
    workflow.find(id).ok_or_else(|| {
        let help = match workflow.nodes.iter().find(|node| node.name.eq_ignore_ascii_case(id)) {
            Some(named) => format!("did you mean `{}`?", named.id),
            None => suggest(id, workflow.nodes.iter().map(|node| node.id.as_str())),
        };
        Problem::error(format!("the workflow has no node `{id}`")).on_node(id).help(help)
    })
}

/// The node that a case names, or an error if there is none or it can never appear in a trace.
pub(super) fn find_traced_node(workflow: &Workflow, id: &str) -> Result<NodeId, Problem> {
    let node = find_node(workflow, id)?;
    if workflow[node].in_called_workflow {
        let problem = Problem::error(format!("`{id}` belongs to a workflow that this one calls"));
        return Err(problem.on_node(id).help("expect it in that workflow's own suite"));
    }
    Ok(node)
}
