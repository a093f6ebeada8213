//! Listing the goals of a workflow, each in words.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::boundaries::{Boundaries, Boundary};
use super::{GoalKind, WrittenExpr};
use crate::engine::{Probe, Probes};
use crate::explore::Goal;
use crate::expr::Text;
use crate::source::Line;
use crate::workflow::{NodeId, OutcomeId, Role, TableId, Workflow};

/// The goals of a workflow that concern one place in it: branches, table rules, boundaries and failures. Paths,
/// pairwise combinations and mutants are counted elsewhere.
#[derive(Debug, Default)]
pub struct Goals {
    /// One probe for each boundary goal. A run must be given these probes to record which of those goals it meets.
    pub probes: Probes,
    pub list: IndexMap<Goal, ListedGoal, FxBuildHasher>,
}

#[derive(Clone, Debug)]
pub struct ListedGoal {
    pub kind: GoalKind,
    /// The goal as a phrase that stands alone, and that can serve as the name of a case.
    pub words: Text,
    pub node: NodeId,
    pub line: Line,
}

impl Goals {
    pub fn of(workflow: &Workflow, kinds: &[GoalKind]) -> Self {
        let mut goals = Self::default();
        for (at, outcome) in workflow.outcomes.iter().enumerate() {
            let kind = match outcome.role {
                Role::Branch => GoalKind::Branches,
                Role::Unhandled | Role::Retry => GoalKind::Failures,
                Role::Fault => continue,
            };
            goals.list.insert(
                Goal::Outcome(OutcomeId(at)),
                ListedGoal { kind, words: outcome.words.clone(), node: outcome.node, line: outcome.line },
            );
        }
        for (at, table) in workflow.tables.iter().enumerate() {
            for (index, rule) in table.rules.iter().enumerate() {
                let words = format!("{}, rule {}", table.name, rule.id).into();
                goals.list.insert(
                    Goal::Rule(TableId(at), index),
                    ListedGoal { kind: GoalKind::Rules, words, node: table.node, line: rule.when.line },
                );
            }
        }
        if kinds.contains(&GoalKind::Boundaries) {
            let mut boundaries = Boundaries::new(workflow);
            for written in WrittenExpr::all(workflow) {
                for Boundary { when, words } in boundaries.of(&written) {
                    let listed = ListedGoal {
                        kind: GoalKind::Boundaries,
                        words: words.into(),
                        node: written.node,
                        line: written.line,
                    };
                    goals.list.insert(Goal::Probe(goals.probes.add(Probe { step: written.step, when })), listed);
                }
            }
        }
        goals.list.retain(|_, listed| kinds.contains(&listed.kind) && !workflow[listed.node].in_called_workflow);
        goals
    }
}
