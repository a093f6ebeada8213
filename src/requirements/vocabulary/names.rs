//! The fields and steps that rules can name.

use crate::requirements::rule::{FieldName, StepState};
use crate::workflow::RunStatus;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Vocabulary {
    /// The workflow's name.
    pub title: String,
    pub fields: Vec<Field>,
    /// Sorted by id, since the order in the file would tell of the wiring.
    pub steps: Vec<Step>,
    /// How runs can end.
    pub statuses: Vec<RunStatus>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: FieldName,
    pub home: Home,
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
pub enum Home {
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
pub struct Step {
    pub id: String,
    /// Its id, if it has no name.
    pub name: String,
    pub description: String,
    pub kind: StepKind,
    /// What can come of a step of its kind, beyond being reached and completed. It says nothing of handlers.
    pub states: Vec<StepState>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepKind {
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
    pub fn field(&self, name: &FieldName) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == *name)
    }

    pub fn step(&self, id: &str) -> Option<&Step> {
        self.steps.iter().find(|step| step.id == id)
    }

    /// Changes when anything that a reader sees changes, and only then.
    pub fn fingerprint(&self) -> String {
        crate::requirements::digest::digest(&[&format!("{self:?}")])
    }
}

impl Step {
    pub fn can_be(&self, state: StepState) -> bool {
        matches!(state, StepState::Reached | StepState::Completed) || self.states.contains(&state)
    }
}

impl FieldKind {
    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Number | Self::Integer)
    }
}
