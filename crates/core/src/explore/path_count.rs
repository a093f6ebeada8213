//! A bound on the number of paths, from the graph alone.

use super::SearchSpace;
use crate::workflow::{Action, Cause};

/// There are no more paths than this. `None` for a workflow with a loop or parallel branches.
pub fn most_paths(space: &SearchSpace) -> Option<f64> {
    let mut ways = vec![0.0; space.workflow.steps.len()];
    for component in &space.components {
        let [step] = component[..] else { return None };
        let onward =
            space.graph.successors(step).map(|next| (next != step).then(|| ways[next.0])).sum::<Option<f64>>()?;
        ways[step.0] = match &space.workflow[step] {
            crate::workflow::Step { action: Action::Fork(_), .. } => return None,
            crate::workflow::Step { action: Action::Raise { cause, .. }, .. } if *cause != Cause::Intended => onward,
            crate::workflow::Step { action: Action::Branch(_), next: None, .. } => onward + 1.0,
            _ => onward.max(1.0),
        };
    }
    Some(ways[space.workflow.start.0])
}
