//! What users see of a workflow: its nodes, their outcomes, and how each can be mocked.

use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Actual;
use crate::expr::{Number, Pattern, Schema, Text};
use crate::source::Line;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct OutcomeId(pub usize);

#[derive(Clone, Debug)]
pub struct Node {
    /// The id by which cases refer to the node.
    pub id: Text,
    /// The name of the node that is shown to people.
    pub name: Text,
    /// The file's own word for the node's type, such as `approval`, `Task` or `userTask`.
    pub kind: Text,
    pub description: Option<Text>,
    pub line: Line,
    /// The node inside which this node is drawn.
    pub parent: Option<NodeId>,
    /// The outside service that the node calls. An expected effect can name this service instead of the node.
    pub connector: Option<Text>,
    pub mock: Mockable,
    /// What the node does when it runs for real, or `None` if it cannot.
    pub actual: Option<Actual>,
    /// Whether the node belongs to another workflow that this one calls. Such a node can be mocked, but is left out of
    /// a run's list of visited nodes and has no goals.
    pub in_called_workflow: bool,
    /// If this node is a timer on another node: that other node, and its time limit in seconds if the limit is fixed.
    /// The timer is entered when the other node runs out of time.
    pub time_limit_of: Option<(NodeId, Option<Number>)>,
}

impl Node {
    pub fn new(id: impl Into<Text>, kind: impl Into<Text>, line: Line) -> Self {
        let id = id.into();
        Self {
            name: id.clone(),
            id,
            kind: kind.into(),
            description: None,
            line,
            parent: None,
            connector: None,
            mock: Mockable::Never,
            actual: None,
            in_called_workflow: false,
            time_limit_of: None,
        }
    }
}

/// Whether a node may, or must, have a mock.
#[derive(Clone, Debug)]
pub enum Mockable {
    Never,
    /// The node may have a mock. Without one, its `Call` step returns `Missing` and the node computes its result
    /// itself. [`AcceptedMocks::drafted`] says whether drafts mock it.
    Optional(AcceptedMocks),
    /// The node calls the outside world, so a call without a mock is an error.
    Required(AcceptedMocks),
}

impl Mockable {
    pub fn replies(&self) -> Option<&AcceptedMocks> {
        match self {
            Self::Never => None,
            Self::Optional(replies) | Self::Required(replies) => Some(replies),
        }
    }
}

/// Describes which mocks are valid for a node. A `Call` step returns the mock as an object with the keys used in the
/// suite file: `status` (always), `output`, `error`, `message`, `event` and so on.
#[derive(Clone, Debug)]
pub struct AcceptedMocks {
    /// The values that a mock's `status` may have. The first is the one for a call that goes well.
    pub statuses: Vec<Text>,
    pub output: Arc<Schema>,
    /// The users who may act at this node, such as its approvers. A mock's `by` key must name one of them.
    pub users: Vec<Text>,
    /// The events that a mock's `event` may name.
    pub events: Vec<Text>,
    /// Further events that a mock's `event` key may name. A drafted case uses one of these only if its goal cannot be
    /// met in any other way.
    pub rare_events: Vec<Text>,
    /// Whether a mock's `event` may be a list of events, which then arrive one after the other.
    pub takes_many_events: bool,
    /// Whether the node computes its own output, which a mock can replace by giving one.
    pub replaces_its_output: bool,
    /// Further keys that a mock may have, each with its schema. Drafts use such a key only for a goal that nothing else
    /// meets, and only with one of the schema's `examples`.
    pub extras: Vec<(&'static str, Schema)>,
    /// For a node whose mock is optional: whether the search for test cases considers mocking it from the start, rather
    /// than only after ordinary data has failed to meet a goal.
    pub drafted: bool,
    /// The error name that a drafted case uses when it mocks this node as failing, unless the path under test needs a
    /// different one.
    pub usual_error: Option<Text>,
    /// A pattern that matches every error that the service can really give. Searches consider no other error, though a
    /// case may mock one.
    pub possible_errors: Option<Pattern>,
    /// Why this node needs a mock, where that is not obvious. Drafts that rely on the mock repeat this text.
    pub caveat: Option<Text>,
    /// An explanation for the "has no mock" error, for a node that everypath needs a mock for although the product that
    /// normally runs the workflow does not.
    pub why_required: Option<Text>,
    /// Whether a draft may give the node a mock that fails, although the node needs no mock.
    pub drafts_fail_it: bool,
    /// For a node that needs no mock but runs opaque code: the schema of its output. A drafted case may mock that
    /// output if it cannot meet its goal in any other way.
    pub last_resort: Option<Arc<Schema>>,
}

impl AcceptedMocks {
    pub fn new(statuses: &[&str], output: impl Into<Arc<Schema>>) -> Self {
        Self {
            statuses: statuses.iter().map(|&status| status.into()).collect(),
            output: output.into(),
            users: Vec::new(),
            events: Vec::new(),
            rare_events: Vec::new(),
            takes_many_events: false,
            replaces_its_output: false,
            extras: Vec::new(),
            drafted: false,
            usual_error: None,
            possible_errors: None,
            caveat: None,
            why_required: None,
            drafts_fail_it: false,
            last_resort: None,
        }
    }

    /// Whether a mock may say how long the node takes.
    pub fn takes_time(&self) -> bool {
        self.extras.iter().any(|(key, _)| *key == "duration")
    }
}

/// One of the ways in which a node can turn out.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub node: NodeId,
    /// The outcome's name, such as `large`, `rejected` or a flow's id. It is unique within its node, and is part of the
    /// ids of paths.
    pub name: Text,
    /// A phrase that stands alone in a path's description: `CFO approval rejects`, `Claim size: large`.
    pub words: Text,
    pub role: Role,
    /// Whether this is the node's ordinary outcome, such as a call succeeding. Drafted cases are named after their
    /// other outcomes only.
    pub usual: bool,
    pub line: Line,
}

/// How an outcome counts towards paths and goals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// An ordinary branch. It is part of the run's path, and taking it is a goal of the kind `branches`.
    Branch,
    /// A failure for which the node has no error handler. It is a goal of the kind `failures`, and is part of a path
    /// only if an enclosing node catches the error.
    Unhandled,
    /// The outcome is a goal of the kind `failures`, but does not make a run's path a different one. An example is a
    /// call that succeeds on a retry.
    Retry,
    /// The outcome is neither a goal nor part of a path, and the workflow has a fault if it can happen. An example is
    /// having no branch to take.
    Fault,
}

macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($variant:ident => $word:literal),* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
        pub enum $name {
            $(#[serde(rename = $word)] $variant),*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word),*
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.as_str())
            }
        }
    };
}

words! {
    /// How one visit to a node ended.
    Status {
        Success => "success", Failed => "failed", Approved => "approved", AutoApproved => "auto_approved",
        Rejected => "rejected", TimedOut => "timed_out", Cancelled => "cancelled"
    }
}

words! {
    /// How a run ended. One that is `waiting` has stopped for something from outside that its case never gives.
    RunStatus {
        Success => "success", Failed => "failed", Rejected => "rejected", Withdrawn => "withdrawn",
        Waiting => "waiting"
    }
}

impl Status {
    /// Whether a visit that ends with this status did not go well.
    pub fn is_bad(self) -> bool {
        matches!(self, Self::Failed | Self::Rejected | Self::TimedOut | Self::Cancelled)
    }
}
