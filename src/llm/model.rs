//! What the rest of the crate knows of a model.

use serde_json::Value;

/// Something that answers questions in JSON.
pub trait Model {
    fn name(&self) -> &str;

    fn size(&self) -> Size;

    /// Calls `answered` with each question's index and its result, as the results come. An answer is a JSON
    /// object that nothing has yet checked against the schema. After an error some questions have had no call.
    fn ask(
        &self,
        questions: &[Question],
        answered: &mut dyn FnMut(usize, Result<Value, Failure>),
    ) -> Result<(), ModelError>;
}

/// How much a model can be trusted to work out for itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    /// Up to about 8 billion parameters: it gets short prompts, and chooses among what code has found.
    Small,
    Large,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    /// What it is about, such as a requirement's id. It is shown by a dry run, and is not sent.
    pub label: String,
    /// The same for every question of a batch, so that the endpoint can cache it.
    pub system: String,
    /// The user's and the model's messages in turn, from the user's first to the user's last.
    pub turns: Vec<String>,
    /// In OpenAI's strict subset of JSON Schema. Some servers hide it from the model, so the prompt must
    /// describe the answer too.
    pub schema: Value,
}

/// Why one question got no answer. The others are unharmed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    #[error("the model's answer was cut off")]
    CutOff,
    #[error("the model's answer was not a JSON object")]
    NotJson,
    #[error("the model refused: {0}")]
    Refused(String),
    #[error("the model did not answer: {0}")]
    NoAnswer(String),
    #[error("the budget of {0} requests is spent; run again to go on, or raise --max-requests")]
    BudgetSpent(usize),
    #[error("this was a dry run")]
    DryRun,
}

impl Failure {
    /// Whether the model did answer, so that asking in other words might help.
    pub fn is_bad_answer(&self) -> bool {
        matches!(self, Self::CutOff | Self::NotJson | Self::Refused(_))
    }
}

/// Why the model cannot be used at all.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ModelError {
    pub message: String,
    pub help: String,
}

impl ModelError {
    pub(super) fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { message: message.into(), help: help.into() }
    }
}
