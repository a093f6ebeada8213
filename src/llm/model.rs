//! The trait that a language model implements, with its questions and its errors.

use serde_json::Value;

/// A language model that answers questions in JSON.
pub trait Model {
    /// The language model's name. The rules file records it as the author of the rules that this model wrote.
    fn name(&self) -> &str;

    fn size(&self) -> Size;

    /// Asks the questions, and calls `answered` with each question's index and result as the results arrive. An answer
    /// is a JSON object that need not have been checked against the schema. If this returns an error, some questions
    /// may have had no call.
    fn ask(
        &self,
        questions: &[Question],
        answered: &mut dyn FnMut(usize, Result<Value, Failure>),
    ) -> Result<(), ModelError>;
}

/// Whether a language model is small or large. A large one writes rules itself, while a small one only answers
/// multiple-choice questions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    /// A model of up to about 8 billion parameters. It gets short multiple-choice prompts, whose options everypath has
    /// worked out from the requirement.
    Small,
    Large,
}

/// One request to a model.
#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    /// What the question is about, such as a requirement's id. A dry run shows it, and it is never sent.
    pub label: String,
    /// The system prompt. It is the same for every question of a batch, so that the endpoint can cache it.
    pub system: String,
    /// The user's and the model's messages in turn, from the user's first to the user's last.
    pub turns: Vec<String>,
    /// The schema of the answer, in OpenAI's strict subset of JSON Schema. Some servers hide it from the model, so the
    /// prompt must describe the answer too.
    pub schema: Value,
}

/// Why one question got no usable answer. The other questions of its batch are not affected.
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
    /// Whether the model replied but its reply was unusable, as opposed to not replying at all. Asking again in other
    /// words might then help.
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
    /// An error that says what went wrong, and how the user can fix it.
    pub fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { message: message.into(), help: help.into() }
    }
}
