//! The instructions that the engine runs.
//!
//! A run has one or more *tokens*, each at a step and inside a *scope*. A token runs until it ends
//! or has to wait; then the one that has been ready longest goes on. Slots are shared by all tokens,
//! so a format gives each parallel branch or scope slots of its own where it needs them.

use super::{Condition, NodeId, OutcomeId, RunStatus, Status, TableId};
use crate::expr::{Expr, Slot};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct StepId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GateId(pub usize);

#[derive(Clone, Debug)]
pub struct Step {
    pub action: Action,
    /// Where the token goes after this step. With `None`, the token ends.
    pub next: Option<StepId>,
    /// Where the token goes if the step fails, with `{error, message}` in [`Workflow::ERROR`](super::Workflow::ERROR).
    /// With `None`, the scope's tokens are cancelled and the step that opened the scope fails in turn.
    pub on_error: Option<StepId>,
    /// The node that this step was lowered from.
    pub node: Option<NodeId>,
}

#[derive(Clone, Debug)]
pub enum Action {
    /// A step that does nothing, such as a label.
    Pass,
    /// Begins a visit in the trace. A visit that the token still has open ends as a success.
    Enter {
        node: NodeId,
        input: Expr,
    },
    /// Ends the token's open visit.
    Leave {
        status: Status,
        output: Expr,
    },
    /// Records an outcome. This step must follow the `Branch` that decides the outcome, with no `Enter` between them.
    Take(OutcomeId),
    /// Evaluates all the expressions first, and then stores each result in its slot.
    Assign(Vec<(Slot, Expr)>),
    /// Takes the first arm that holds, or else goes to `next`.
    Branch(Vec<Arm>),
    /// Sends `input` to the node's mock, and stores the reply in `into` (see [`AcceptedMocks`](super::AcceptedMocks)). If `again`
    /// holds, the call is a retry, and a search repeats the last reply unless a goal needs another.
    Call {
        node: NodeId,
        input: Expr,
        into: Slot,
        again: Expr,
    },
    Table {
        table: TableId,
        into: Slot,
    },
    /// Starts a new token at each of these steps. The current token goes on as well.
    Fork(Vec<StepId>),
    /// Waits at one port of a gate. When the gate opens, one token goes on.
    Join {
        gate: GateId,
        port: usize,
    },
    /// Runs `body` in a scope of its own, and goes on when no token is left in it.
    Scope {
        body: StepId,
    },
    Each(Box<Each>),
    /// Sleeps on the virtual clock, for a number of seconds or a duration. A wait of 0 lets the other tokens catch up.
    Wait(Expr),
    /// Sleeps for the `duration` of the node's mock, which is how a case states the order of parallel work.
    Work {
        node: NodeId,
        pace: Pace,
    },
    /// Sleeps until the condition holds, which is tested when no token is ready.
    Await(Expr),
    /// Cancels every other token of the scope.
    Interrupt,
    /// Fails with this error and message.
    Raise {
        error: Expr,
        message: Expr,
        cause: Cause,
    },
    /// Fails again with the latest error, because the handler did not match it or has renamed it in the error slot.
    Reraise,
    /// Ends the whole run at once.
    End {
        status: RunStatus,
        output: Expr,
    },
}

/// When a node's work takes its time. A case is *timed* if any of its mocks gives such work a `duration`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// The time passes after the node's mock has been called.
    AfterCall,
    /// The time passes before the node's mock is called.
    BeforeCall,
    /// In a timed case, the time passes before the node's mock is called. In any other case, the node answers before
    /// another token moves.
    BeforeCallIfTimed,
}

/// What caused an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The workflow raises the error on purpose.
    Intended,
    /// An outside call has failed, or has taken too long. A run that ends with such an error does not count as a path.
    Outside,
    /// The run as a whole has taken too long.
    TimeLimit,
    /// A mock of the case leaves the run unable to go on.
    Mock,
    /// The workflow has broken the run itself: it has no branch to take, or cannot work on its data.
    Crash,
}

#[derive(Clone, Debug)]
pub struct Arm {
    pub when: Condition,
    pub next: StepId,
}

/// A loop that runs `body` once for each item, each time in a scope of its own. Only the first item's outcomes are part
/// of the path. A value that is not a list has no items.
#[derive(Clone, Debug)]
pub struct Each {
    pub items: Expr,
    pub item: Slot,
    /// The slot that gets the item's index, counted from 0.
    pub index: Slot,
    pub body: StepId,
    /// The slot in which the body leaves each item's result. The list of all the results is stored in `into`.
    pub result: Slot,
    pub into: Slot,
    /// A slot that ends the loop early if the body leaves `true` in it.
    pub done: Option<Slot>,
    /// How the items run side by side, or `None` if they always run one after the other.
    pub overlap: Option<Overlap>,
}

/// How the items of an [`Each`] run side by side.
#[derive(Clone, Debug)]
pub struct Overlap {
    /// Whether the items run side by side in every case, rather than only in a [timed](Pace) case.
    pub always: bool,
    /// The slots of which each item has a copy of its own.
    pub locals: Vec<Slot>,
}

impl Step {
    /// The steps that this step names as possible successors, including its error handler.
    pub fn targets(&self) -> impl Iterator<Item = StepId> {
        let (arms, starts): (&[Arm], &[StepId]) = match &self.action {
            Action::Branch(arms) => (arms, &[]),
            Action::Fork(starts) => (&[], starts),
            _ => (&[], &[]),
        };
        let own = [self.next, self.on_error, self.action.body()].into_iter().flatten();
        own.chain(arms.iter().map(|arm| arm.next)).chain(starts.iter().copied())
    }
}

impl Action {
    /// The first step of the scope that this action opens, if it opens one.
    pub fn body(&self) -> Option<StepId> {
        match self {
            Self::Scope { body } => Some(*body),
            Self::Each(each) => Some(each.body),
            _ => None,
        }
    }

    /// Every expression that the step evaluates, other than its table's.
    pub fn exprs(&self) -> Vec<&Expr> {
        match self {
            Self::Enter { input: expr, .. } | Self::Leave { output: expr, .. } | Self::End { output: expr, .. } => {
                vec![expr]
            }
            Self::Wait(expr) | Self::Await(expr) => vec![expr],
            Self::Assign(values) => values.iter().map(|(_, value)| value).collect(),
            Self::Branch(arms) => arms.iter().map(|arm| &arm.when.expr).collect(),
            Self::Call { input, again, .. } => vec![input, again],
            Self::Each(each) => vec![&each.items],
            Self::Raise { error, message, .. } => vec![error, message],
            _ => Vec::new(),
        }
    }

    pub fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        match self {
            Self::Enter { input: expr, .. } | Self::Leave { output: expr, .. } | Self::End { output: expr, .. } => {
                vec![expr]
            }
            Self::Wait(expr) | Self::Await(expr) => vec![expr],
            Self::Assign(values) => values.iter_mut().map(|(_, value)| value).collect(),
            Self::Branch(arms) => arms.iter_mut().map(|arm| &mut arm.when.expr).collect(),
            Self::Call { input, again, .. } => vec![input, again],
            Self::Each(each) => vec![&mut each.items],
            Self::Raise { error, message, .. } => vec![error, message],
            _ => Vec::new(),
        }
    }

    /// The slots that the step writes.
    pub fn writes(&self) -> Vec<Slot> {
        match self {
            Self::Assign(values) => values.iter().map(|(slot, _)| *slot).collect(),
            Self::Call { into, .. } | Self::Table { into, .. } => vec![*into],
            Self::Each(each) => vec![each.item, each.index, each.into],
            _ => Vec::new(),
        }
    }
}
