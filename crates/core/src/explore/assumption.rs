//! Labels each condition that a search gives the solver. When some conditions contradict one another, the labels show
//! where in the workflow they came from.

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
    /// The condition says whether evaluating this step's expressions fails, as when a field that they read is missing.
    Data(StepId),
    /// The condition says that this step reads values of the types that its expressions normally get. The search can
    /// then skip what those expressions would do with other types.
    Usual(StepId),
    /// The condition says which of several parallel tokens, each waiting for a timer or for a call to finish, continues
    /// first.
    Order,
    /// The condition is on the length or the items of a list that the step goes through.
    Length(StepId),
    /// The condition is part of what the search seeks.
    Goal,
}

/// The conditions under which a `Branch` step takes its arm number `option`, each with its label: that arm's condition
/// is true, and the condition of every earlier arm is false.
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
