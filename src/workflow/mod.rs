//! The core that every format lowers into.
//!
//! A workflow has two levels. [`Node`]s and [`Outcome`]s are what users see, under the names from
//! their own file. [`Step`]s are what the engine runs; a node lowers to a few of them.

mod actual;
mod builder;
mod graph;
mod node;
mod sieve;
mod step;
mod table;
mod whole;

pub use actual::{Actual, Request};
pub use builder::Builder;
pub use graph::Graph;
pub use node::{Mockable, Node, NodeId, Outcome, OutcomeId, Replies, Role, RunStatus, Status};
pub use sieve::Sieve;
pub use step::{Action, Arm, Cause, Condition, Each, GateId, Overlap, Pace, Step, StepId};
pub use table::{Policy, Rule, Table, TableId};
pub use whole::{Constraint, Edge, Gate, Layout, Waits, Workflow};
