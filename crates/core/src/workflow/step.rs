//! The instructions that the engine runs.
//!
//! A run has one or more *tokens*, each at a step and inside a *scope*. A token runs until it ends
//! or has to wait; then the one that has been ready longest goes on. Slots are shared by all tokens,
//! so a format gives each parallel branch or scope slots of its own where it needs them.

use super::{NodeId, OutcomeId, RunStatus, Status, TableId};
use crate::expr::{Expr, Slot, Text};
use crate::source::Line;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct StepId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GateId(pub usize);

#[derive(Clone, Debug)]
pub struct Step {
    pub action: Action,
    /// Where the token goes afterwards. `None` ends it.
    pub next: Option<StepId>,
    /// Where it goes if the step fails, with `{error, message}` in [`Workflow::ERROR`](super::Workflow::ERROR).
    /// With `None`, the scope's tokens are cancelled and the step that opened the scope fails in turn.
    pub on_error: Option<StepId>,
    /// The node that it was lowered from.
    pub node: Option<NodeId>,
}

#[derive(Clone, Debug)]
pub enum Action {
    /// Does nothing.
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
    /// Records an outcome. It follows the `Branch` that decides it, with no `Enter` between them.
    Take(OutcomeId),
    /// Evaluates every value, and then stores them.
    Assign(Vec<(Slot, Expr)>),
    /// Takes the first arm that holds, or else goes to `next`.
    Branch(Vec<Arm>),
    /// Sends `input` to the node's mock, and stores the reply (see [`Replies`](super::Replies)).
    /// Where `again` holds it is a retry, which exploration gives the last reply again unless a goal needs another.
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
    /// Starts a token at each of these steps, and goes on itself.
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
    /// Sleeps on the virtual clock, for a number of seconds or a duration. With 0 it lets the other tokens catch up.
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
    /// Fails.
    Raise {
        error: Expr,
        message: Expr,
        cause: Cause,
    },
    /// Fails again with the latest error, which the handler did not match, or has renamed in its slot.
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
    /// After its mock has been called.
    AfterCall,
    /// Before its mock is called.
    BeforeCall,
    /// Before its mock is called, and only in a timed case. In any other it answers before another token moves.
    Prompt,
}

/// Who is behind an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The workflow means to raise it.
    Intended,
    /// An outside call has failed, or has taken too long. A run that this ends is no path.
    Outside,
    /// The run as a whole has taken too long.
    TimeLimit,
    /// The case's mock leaves the run no way to go.
    Mock,
    /// The workflow has broken the run itself: it has no branch to take, or cannot work on its data.
    Crash,
}

#[derive(Clone, Debug)]
pub struct Arm {
    pub when: Condition,
    pub next: StepId,
}

#[derive(Clone, Debug)]
pub struct Condition {
    pub expr: Expr,
    /// As the user wrote it. `None` for a test of the format's own, such as of a mock's status,
    /// which gives no boundaries and no mutants.
    pub text: Option<Text>,
    pub line: Line,
}

impl Condition {
    pub fn written(expr: Expr, text: impl Into<Text>, line: Line) -> Self {
        Self { expr, text: Some(text.into()), line }
    }

    pub fn internal(expr: Expr) -> Self {
        Self { expr, text: None, line: 0 }
    }
}

/// Runs `body` in a scope of its own for each item. Only the first item's
/// outcomes are part of the path. What is no list has no items.
#[derive(Clone, Debug)]
pub struct Each {
    pub items: Expr,
    pub item: Slot,
    /// Counted from 0.
    pub index: Slot,
    pub body: StepId,
    /// Read after each item. The list of these goes to `into`.
    pub result: Slot,
    pub into: Slot,
    /// Ends the loop early if the body leaves `true` in it.
    pub done: Option<Slot>,
    /// `None` if the items always run one after the other.
    pub overlap: Option<Overlap>,
}

/// How the items of an [`Each`] run side by side.
#[derive(Clone, Debug)]
pub struct Overlap {
    /// If not, they do so only in a [timed](Pace) case.
    pub always: bool,
    /// The slots of which each item has a copy of its own.
    pub locals: Vec<Slot>,
}

impl Step {
    /// The steps that it names as those which can come after it.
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
    /// What runs in the scope that it opens, if it opens one.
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
