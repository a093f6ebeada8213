//! Labels the conditions that a search gives the solver, so that a clash can be traced back to the workflow.

use crate::expr::Value;
use crate::workflow::{StepId, TableId};

/// The solver, with conditions labelled as the search labels them.
pub type Solver = crate::solve::Solver<Assumption>;

/// Where a condition that the solver has assumed comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assumption {
    Arm {
        step: StepId,
        arm: usize,
        holds: bool,
    },
    Rule {
        table: TableId,
        rule: usize,
        holds: bool,
    },
    Constraint(usize),
    /// The condition decides whether the step's data raises an error.
    Data(StepId),
    /// The step gets the data that it usually does.
    Usual(StepId),
    /// The condition decides which of several sleepers wakes first.
    Order,
    /// The condition is on the length or the items of a list that the step goes through.
    Length(StepId),
    /// The condition is part of what the search seeks.
    Goal,
}

/// The labelled conditions for a `Branch` step to take `option`: that its own arm holds, and then that each earlier arm
/// does not.
pub(super) fn needed_for(
    step: StepId,
    conditions: &[Value],
    option: usize,
) -> impl Iterator<Item = (Value, Assumption)> {
    let own =
        conditions.get(option).map(|condition| (condition.clone(), Assumption::Arm { step, arm: option, holds: true }));
    let earlier = conditions.iter().take(option).enumerate().rev();
    own.into_iter()
        .chain(earlier.map(move |(arm, condition)| (condition.fails(), Assumption::Arm { step, arm, holds: false })))
}
