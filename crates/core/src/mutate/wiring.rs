//! Makes mutants (copies of the workflow with one deliberate mistake) by changing the arrows between nodes: two
//! branches are swapped, a node is skipped, or the run continues as normal after a failure or a rejection.

use super::mutant::{Edit, Mutant};
use crate::workflow::{Action, Mockable, NodeId, Role, Step, StepId, Workflow};

/// The most steps that are followed inside one node to find where the run leaves it. The walk stops at this limit.
const MAX_STEPS: usize = 200;

pub(super) fn mutants(workflow: &Workflow) -> Vec<Mutant> {
    let mut all = Vec::new();
    let mut usual_exits = vec![None; workflow.nodes.len()];
    let own_steps = || {
        workflow.steps.iter().enumerate().filter_map(|(at, step)| {
            Some((StepId(at), step, step.node.filter(|node| !workflow[*node].in_called_workflow)?))
        })
    };
    let mut add = |step, node: NodeId, line, words, changed| {
        all.push(Mutant { node, line, words, step, edit: Edit::Step(changed) })
    };
    for (at, step, node) in own_steps() {
        let name = &workflow[node].name;
        match &step.action {
            Action::Enter { .. } if let Some(exit) = usual_exit(workflow, at, node) => {
                usual_exits[node.0] = Some(exit);
                add(
                    at,
                    node,
                    workflow[node].line,
                    format!("{name} is skipped"),
                    Step { action: Action::Pass, next: Some(exit), ..step.clone() },
                );
            }
            Action::Branch(arms) => {
                for (index, arm) in arms.iter().enumerate() {
                    let (Some(text), Some(following)) =
                        (&arm.when.text, arms.get(index + 1).map(|arm| arm.next).or(step.next))
                    else {
                        continue;
                    };
                    let (mut swapped, mut next) = (arms.clone(), step.next);
                    swapped[index].next = following;
                    match swapped.get_mut(index + 1) {
                        Some(other) => other.next = arm.next,
                        None => next = Some(arm.next),
                    }
                    let words = format!(
                        "{name}: the branch for `{}` is swapped with the one after it",
                        text.split_whitespace().collect::<Vec<_>>().join(" ")
                    );
                    add(at, node, arm.when.line, words, Step { action: Action::Branch(swapped), next, ..step.clone() });
                }
            }
            _ => {}
        }
    }
    for (at, step, node) in own_steps().filter(|(_, _, node)| matches!(workflow[*node].mock, Mockable::Required(_))) {
        if let Action::Take(outcome) = step.action
            && let outcome = &workflow[outcome]
            && outcome.role == Role::Branch
            && let Some(usual) = usual_exits[node.0]
            && let Some((last, _)) = straight_exit(workflow, at, node).filter(|(_, exit)| *exit != usual)
        {
            let words = format!("after `{}`, the run goes on as usual", outcome.words);
            add(last, node, outcome.line, words, Step { next: Some(usual), ..workflow[last].clone() });
        }
    }
    all
}

/// Whether a run that reaches `step` is still inside `node`: the step starts no new visit, and belongs to no other
/// node.
fn is_within(workflow: &Workflow, step: StepId, node: NodeId) -> bool {
    !matches!(workflow[step].action, Action::Enter { .. }) && workflow[step].node.is_none_or(|own| own == node)
}

/// Follows the steps of `node` from `start` until the run leaves the node, and returns the node's last step and the
/// step after it. Returns `None` if the run branches, raises an error or ends first.
fn straight_exit(workflow: &Workflow, start: StepId, node: NodeId) -> Option<(StepId, StepId)> {
    let goes_on = |step: &StepId| {
        !matches!(
            workflow[*step].action,
            Action::Branch(_) | Action::End { .. } | Action::Raise { .. } | Action::Reraise
        )
    };
    let steps = std::iter::successors(Some(start), |step| workflow[*step].next).take(MAX_STEPS).take_while(goes_on);
    steps.filter_map(|step| Some((step, workflow[step].next?))).find(|(_, next)| !is_within(workflow, *next, node))
}

/// The step that follows `node` when all goes well, found by following only the outcomes marked `usual`. Returns `None`
/// unless there is exactly one such step.
fn usual_exit(workflow: &Workflow, enter: StepId, node: NodeId) -> Option<StepId> {
    let (mut pending, mut seen, mut exits) = (Vec::from_iter(workflow[enter].next), Vec::new(), Vec::new());
    while let Some(at) = pending.pop()
        && seen.len() < MAX_STEPS
    {
        let step = &workflow[at];
        match &step.action {
            _ if seen.contains(&at) => continue,
            _ if !is_within(workflow, at, node) => exits.push(at),
            Action::Take(outcome) if !workflow[*outcome].usual => {}
            Action::End { .. } | Action::Raise { .. } | Action::Reraise => {}
            Action::Fork(_) | Action::Join { .. } => return None,
            Action::Branch(arms) => pending.extend(arms.iter().map(|arm| arm.next).chain(step.next)),
            _ => pending.extend(step.next),
        }
        seen.push(at);
    }
    if exits.len() == 1 { exits.pop() } else { None }
}
