//! Computes an upper bound on the number of paths, from the graph alone.

use crate::explore::SearchSpace;
use crate::workflow::{Action, Cause, Step};

/// An upper bound on the number of paths, or `None` for a workflow with a loop or parallel branches.
pub fn most_paths(space: &SearchSpace) -> Option<f64> {
    let mut paths_from = vec![0.0; space.workflow.steps.len()];
    for component in &space.components {
        let [step] = component[..] else { return None };
        let onward =
            space.graph.successors(step).map(|next| (next != step).then(|| paths_from[next.0])).sum::<Option<f64>>()?;
        paths_from[step.0] = match &space.workflow[step] {
            Step { action: Action::Fork(_), .. } => return None,
            Step { action: Action::Raise { cause, .. }, .. } if *cause != Cause::Intended => onward,
            Step { action: Action::Branch(_), next: None, .. } => onward + 1.0,
            _ => onward.max(1.0),
        };
    }
    Some(paths_from[space.workflow.start.0])
}
