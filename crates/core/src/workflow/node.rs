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
    /// What cases call it.
    pub id: Text,
    /// What people call it.
    pub name: Text,
    /// The file's own word for its type, such as `approval`, `Task` or `userTask`.
    pub kind: Text,
    pub description: Option<Text>,
    pub line: Line,
    /// The node that it is drawn inside.
    pub parent: Option<NodeId>,
    /// The outside service that it calls, which is how an expected effect can name it.
    pub connector: Option<Text>,
    pub mock: Mockable,
    /// `None` if it cannot run for real.
    pub actual: Option<Actual>,
    /// It belongs to a workflow that this one calls: it can be mocked, but is in no trace and gives no goal.
    pub borrowed: bool,
    /// It is a timer on another node, and is entered when that one runs out of time: after so many seconds, if that is fixed.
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
            borrowed: false,
            time_limit_of: None,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Mockable {
    Never,
    /// Without a mock its call gives `Missing`, and the node does its own work. See [`Replies::drafted`].
    Optional(Replies),
    /// An outside node: a call without a mock is an error.
    Required(Replies),
}

impl Mockable {
    pub fn replies(&self) -> Option<&Replies> {
        match self {
            Self::Never => None,
            Self::Optional(replies) | Self::Required(replies) => Some(replies),
        }
    }
}

/// The mocks that a node accepts. A call gives the mock as an object with the keys of the suite
/// file: `status` (always), `output`, `error`, `message`, `event` and so on.
#[derive(Clone, Debug)]
pub struct Replies {
    /// The words that `status` may be, the one for going well first.
    pub statuses: Vec<Text>,
    pub output: Arc<Schema>,
    /// Who may act, for `by`.
    pub users: Vec<Text>,
    /// What `event` may name.
    pub events: Vec<Text>,
    /// What else it may name. Drafts do so only for a goal that nothing else meets.
    pub rare_events: Vec<Text>,
    /// `event` may be a list of these, which then come one after the other.
    pub takes_many_events: bool,
    /// The node computes its output, unless its mock gives one.
    pub replaces_its_output: bool,
    /// Further keys. Drafts give one only for a goal that nothing else meets, and only one of its `examples`.
    pub extras: Vec<(&'static str, Schema)>,
    /// Drafts mock the node where that makes a difference, even if it needs no mock.
    pub drafted: bool,
    /// The error that a drafted failure has, unless its path needs another.
    pub usual_error: Option<Text>,
    /// Every error that the service can really give matches it. Searches consider no other, though a case may mock one.
    pub possible_errors: Option<Pattern>,
    /// Why this node needs a mock, where that is not obvious. Drafts that rely on it say so.
    pub caveat: Option<Text>,
    /// Why a case needs a mock here though the workflow's own engine would do without.
    pub why_required: Option<Text>,
    /// It needs no mock, but a draft may give it one that fails.
    pub drafts_fail_it: bool,
    /// It needs no mock, but its work is opaque code, so a draft may mock it with such an output as a last resort.
    pub last_resort: Option<Arc<Schema>>,
}

impl Replies {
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
    /// Unique in its node, and part of each path's id: `large`, `rejected`, a flow's id.
    pub name: Text,
    /// A phrase that stands alone in a path's description: `CFO approval rejects`, `Claim size: large`.
    pub words: Text,
    pub role: Role,
    /// What happens when nothing is special. A draft's name leaves it out.
    pub usual: bool,
    pub line: Line,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Part of a path, and a goal of `branches`.
    Branch,
    /// A failure for which the node has no handler: a goal of `failures`, and part of a path only
    /// if something around the node catches it.
    Unhandled,
    /// A goal of `failures` that is part of no path, such as recovering on a retry.
    Retry,
    /// No goal and no path, but a fault of the workflow if it can happen, such as having no branch to take.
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
    /// Whether a visit that ends so did not go well.
    pub fn is_bad(self) -> bool {
        matches!(self, Self::Failed | Self::Rejected | Self::TimedOut | Self::Cancelled)
    }
}
