//! The definition of a whole workflow: its nodes, steps, tables, gates and diagram.

use std::ops::Index;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Condition, GateId, Node, NodeId, Outcome, OutcomeId, Step, StepId, Table, TableId};
use crate::expr::{Expr, Schema, Slot, Text};
use crate::source::Problem;

#[derive(Clone, Debug)]
pub struct Workflow {
    pub name: Text,
    pub input: Arc<Schema>,
    /// The schema of the extra keys that a case may set for this workflow: `start` (which start event to use),
    /// `context` (fields of the context object) and `placeholders` (values for placeholders in the workflow's file).
    pub setup: Arc<Schema>,
    pub constraints: Vec<Constraint>,
    pub users: Vec<Text>,
    pub nodes: Vec<Node>,
    pub outcomes: Vec<Outcome>,
    pub steps: Vec<Step>,
    pub tables: Vec<Table>,
    pub gates: Vec<Gate>,
    pub start: StepId,
    /// The output of a run whose tokens all finish.
    pub output: Expr,
    /// The output of a run that an error ends.
    pub failed_output: Expr,
    /// Whether a case's expectations are compared loosely: null equals an absent value, an error message matches in any
    /// letter case, and a call that fails is ignored when expected calls (`effects`) are checked.
    pub loose_matching: bool,
    /// The name of each slot. A slot that users can refer to has the name that they know it by.
    pub slots: Vec<Text>,
    pub edges: Vec<Edge>,
    /// The file's own diagram, if it has one.
    pub layout: Option<Layout>,
    /// Warnings about doubtful parts of the file and about constructs that are not modelled, each with its line.
    pub warnings: Vec<Problem>,
    pub(super) by_id: FxHashMap<Text, NodeId>,
}

impl Workflow {
    pub const INPUT: Slot = Slot(0);
    /// The slot that holds the case's `start`, `context` and `placeholders` keys as one object; see
    /// [`Workflow::setup`].
    pub const SETUP: Slot = Slot(1);
    /// The virtual clock, as a date and time.
    pub const NOW: Slot = Slot(2);
    /// The latest error, as `{error, message}`.
    pub const ERROR: Slot = Slot(3);

    pub fn find(&self, id: &str) -> Option<NodeId> {
        self.by_id.get(id).copied()
    }

    pub fn node_ids(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.nodes.len()).map(NodeId)
    }
}

/// A named condition that every valid input must meet, such as `end >= start`. It reads only [`Workflow::INPUT`].
#[derive(Clone, Debug)]
pub struct Constraint {
    pub name: Text,
    pub holds: Condition,
}

/// A join, where parallel tokens meet. Its incoming branches are called *ports*, and are numbered.
#[derive(Clone, Debug)]
pub struct Gate {
    pub ports: usize,
    pub waits: JoinPolicy,
}

/// How long a gate waits for the incoming branches on which no token has arrived.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinPolicy {
    /// The gate waits until a token has arrived on every incoming branch, even if that can never happen.
    ForEver,
    /// The gate waits as long as a token can still reach it.
    ForThoseComing,
    /// The gate waits as long as a token can still reach it, and also while any token waits for time to pass, because
    /// that token may still end the run.
    ForSleepersToo,
}

/// An arrow of the diagram.
#[derive(Clone, Debug)]
pub struct Edge {
    pub from: NodeId,
    pub to: NodeId,
    pub label: Option<Text>,
    /// The outcome that leads along this arrow, if the node `from` has several outcomes.
    pub outcome: Option<OutcomeId>,
    /// The points that the arrow passes through in the file's own diagram.
    pub points: Vec<[f64; 2]>,
    /// The box of the arrow's label in the file's own diagram.
    pub label_box: Option<[f64; 4]>,
}

/// The positions of the nodes in a diagram that the workflow's file contains.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    /// The box of each node, as `[x, y, width, height]`.
    pub boxes: FxHashMap<NodeId, [f64; 4]>,
    /// The nodes whose names the diagram shows, each with the box of its name if the name has a separate box.
    pub names: FxHashMap<NodeId, Option<[f64; 4]>>,
}

macro_rules! indexed {
    ($($id:ty => $list:ident: $item:ty),*) => {$(
        impl Index<$id> for Workflow {
            type Output = $item;
            fn index(&self, id: $id) -> &$item {
                &self.$list[id.0]
            }
        }
    )*};
}

indexed!(NodeId => nodes: Node, OutcomeId => outcomes: Outcome, StepId => steps: Step, TableId => tables: Table, GateId => gates: Gate);
