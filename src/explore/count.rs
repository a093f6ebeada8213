//! A bound on the number of paths, from the graph alone.

use super::Terrain;
use crate::workflow::Action;

/// There are no more paths than this. `None` for a workflow with a loop or parallel branches.
pub fn most_paths(terrain: &Terrain) -> Option<f64> {
    let mut ways = vec![0.0; terrain.workflow.steps.len()];
    for component in terrain.graph.components() {
        let [step] = component[..] else { return None };
        let onward =
            terrain.graph.successors(step).map(|next| (next != step).then(|| ways[next.0])).sum::<Option<f64>>()?;
        ways[step.0] = match &terrain.workflow[step] {
            crate::workflow::Step { action: Action::Fork(_), .. } => return None,
            crate::workflow::Step { action: Action::Raise { accident: true, .. }, .. } => onward,
            crate::workflow::Step { action: Action::Branch(_), next: None, .. } => onward + 1.0,
            _ => onward.max(1.0),
        };
    }
    Some(ways[terrain.workflow.start.0])
}
