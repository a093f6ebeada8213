//! The fields and steps that rules can name.

use everypath_core::workflow::RunStatus;

use crate::rule::{FieldName, VisitState};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Vocabulary {
    /// The workflow's name.
    pub title: String,
    pub fields: Vec<NamedField>,
    /// Sorted by id, since the order in the file would tell of the wiring.
    pub steps: Vec<NamedNode>,
    /// How runs can end.
    pub statuses: Vec<RunStatus>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct NamedField {
    pub name: FieldName,
    pub home: FieldSource,
    /// The keys that lead from its home to the field; none if it is the whole value.
    pub path: Vec<String>,
    pub kind: FieldKind,
    /// The texts that it can hold (or a list's items can), where those are known: an enum's members, an output's codes.
    pub members: Vec<String>,
    /// Whether it can hold other texts than `members`.
    pub open: bool,
    pub description: String,
    pub optional: bool,
}

/// Where a field's value is found.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FieldSource {
    /// The run's input: `amount`.
    Input,
    /// The `output` of an outside step's reply, or what another step left as its output: `screen.match`.
    OutputOf(String),
    /// The input of the call to an outside step: `pay.input.amount`.
    SentTo(String),
    /// The run's output: `output.reason`.
    Output,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldKind {
    Number,
    Integer,
    Boolean,
    Text,
    Date,
    List,
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub struct NamedNode {
    pub id: String,
    /// Its id, if it has no name.
    pub name: String,
    pub description: String,
    pub kind: NodeKind,
    /// What can come of a step of its kind, beyond being reached and completed. It says nothing of handlers.
    pub states: Vec<VisitState>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeKind {
    /// A person approves or rejects.
    Approval,
    /// A person supplies something.
    Input,
    /// Another system is called or waited for.
    Action,
    Delay,
    /// The workflow computes, stores or erases something itself.
    Internal,
    End(RunStatus),
}

impl Vocabulary {
    pub fn field(&self, name: &FieldName) -> Option<&NamedField> {
        self.fields.iter().find(|field| field.name == *name)
    }

    pub fn step(&self, id: &str) -> Option<&NamedNode> {
        self.steps.iter().find(|step| step.id == id)
    }

    /// Changes when anything that a reader sees changes, and only then.
    pub fn fingerprint(&self) -> String {
        crate::digest::digest(&[&format!("{self:?}")])
    }
}

impl NamedNode {
    pub fn can_be(&self, state: VisitState) -> bool {
        matches!(state, VisitState::Reached | VisitState::Completed) || self.states.contains(&state)
    }
}

impl FieldKind {
    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Number | Self::Integer)
    }
}
