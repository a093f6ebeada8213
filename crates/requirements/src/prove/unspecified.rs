//! The branches that no rule speaks of: what the workflow does though nobody asked for it.

use everypath_core::explore::SearchSpace;
use everypath_core::expr::Text;
use everypath_core::source::Line;
use everypath_core::workflow::{Action, Arm, NodeId, OutcomeId, Role, Status, StepId};
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::CompiledRules;
use super::exception::wanted_steps;
use super::preferred_branches::PreferredBranches;
use super::record::shows;
use crate::rule::{Condition, VisitState};

#[derive(Clone, Debug, Serialize)]
pub struct Unspoken {
    pub branch: Text,
    pub node: Text,
    pub line: Line,
}

/// Of the branches that have a condition of their own, or handle a mishap.
pub(super) fn unspoken(space: &SearchSpace, book: &CompiledRules) -> Vec<Unspoken> {
    let workflow = book.workflow;
    let compasses: Vec<PreferredBranches> =
        book.proper_demands().map(|demand| PreferredBranches::of(book, demand, None)).collect();
    let mut silent = FxHashSet::<OutcomeId>::default();
    for (at, step) in workflow.steps.iter().enumerate().map(|(at, step)| (StepId(at), step)) {
        match &step.action {
            Action::Branch(arms) => {
                for (option, arm) in arms.iter().enumerate().filter(|(_, arm)| arm.when.text.is_some()) {
                    if !compasses.iter().any(|compass| speaks_of(compass, space, at, arm)) {
                        silent.extend(space.outcomes_ahead(at, option).iter().map(|(_, outcome)| *outcome));
                    }
                }
            }
            Action::Take(outcome) => {
                let mishap = book.ways.mishap_after(at);
                silent.extend(mishap.filter(|(node, status)| !is_named(book, *node, *status)).map(|_| *outcome));
            }
            _ => {}
        }
    }
    let outcomes = workflow.outcomes.iter().enumerate().filter(|(at, outcome)| {
        silent.contains(&OutcomeId(*at)) && outcome.role == Role::Branch && !workflow[outcome.node].borrowed
    });
    outcomes
        .map(|(_, it)| Unspoken { branch: it.words.clone(), node: workflow[it.node].id.clone(), line: it.line })
        .collect()
}

/// Whether the arm asks about the rule's data, and sends runs where the rule wants them or keeps them from there.
fn speaks_of(compass: &PreferredBranches, space: &SearchSpace, decision: StepId, arm: &Arm) -> bool {
    let Action::Branch(arms) = &space.workflow[decision].action else { return false };
    let otherwise =
        arms.iter().find(|arm| arm.when.text.is_none()).map(|arm| arm.next).or(space.workflow[decision].next);
    let (mentions, is_favoured) = (compass.mentions(&arm.when), compass.favours(decision, Some(arm.next)));
    mentions != Some(0)
        && (is_favoured || compass.favours(decision, otherwise) || compass.is_aimless() && mentions.is_some())
}

/// Whether a rule asks about this mishap, or needs the approval that it withholds.
fn is_named(book: &CompiledRules, node: NodeId, status: Status) -> bool {
    let id = book.workflow[node].id.as_str();
    let asks = |(atom, _): (&Condition, bool)| match atom {
        Condition::Step(step, state) => step == id && *state != VisitState::Reached && shows(status, *state),
        Condition::AnyStep(state) => shows(status, *state),
        _ => false,
    };
    book.clauses.iter().flat_map(|clause| clause.rule.conditions()).flat_map(Condition::atoms).any(asks)
        || status == Status::Rejected && book.demands.iter().any(|demand| wanted_steps(&demand.effect).contains(&id))
}
