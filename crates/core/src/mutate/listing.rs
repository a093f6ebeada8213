//! Lists all the mutants of a workflow, from its expressions and from its arrows.

use super::{Mutant, conditions, wiring};
use crate::workflow::Workflow;

/// Every mutant (a copy with one deliberate mistake) of a workflow, sorted by the line of the workflow's file that it
/// changes.
pub fn mutants(workflow: &Workflow) -> Vec<Mutant> {
    let mut all = conditions::mutants(workflow);
    all.extend(wiring::mutants(workflow));
    all.sort_by_key(|mutant| mutant.line);
    all
}
