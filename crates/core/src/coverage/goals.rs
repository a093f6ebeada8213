//! Lists the goals of a workflow, each with a description for the user.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::boundaries::{Boundaries, Boundary};
use super::{GoalKind, WrittenExpr};
use crate::engine::{Probe, Probes};
use crate::explore::Goal;
use crate::expr::Text;
use crate::source::Line;
use crate::workflow::{NodeId, OutcomeId, Role, TableId, Workflow};

/// The goals that each belong to one node of a workflow: its branches, table rules, boundary values and failures. Goals
/// that concern the whole workflow, such as paths, are listed by other modules.
#[derive(Debug, Default)]
pub struct Goals {
    /// One probe for each boundary goal, such as "`count` is 101 at this decision". Pass these probes to the engine
    /// when running a case, or the run will not record which boundary goals it meets.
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
