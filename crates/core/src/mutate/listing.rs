//! Lists all the mutants of a workflow, from its expressions and from its arrows.

use super::{Mutant, conditions, wiring};
use crate::workflow::Workflow;

/// Every mutant of a workflow, in the order of their lines.
pub fn mutants(workflow: &Workflow) -> Vec<Mutant> {
    let mut all = conditions::mutants(workflow);
    all.extend(wiring::mutants(workflow));
    all.sort_by_key(|mutant| mutant.line);
    all
}
