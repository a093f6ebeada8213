//! The result of translating one requirement into rules, whether a language model or the built-in grammar did it.

use everypath_requirements::rules_file::Reading;

use crate::llm::reply::quotable;

/// The result of translating one requirement into rules, by a language model or by the built-in English grammar.
pub(super) struct Interpretation {
    pub reading: Reading,
    /// Set if the rules express only part of the requirement. It says what is missing, or why.
    pub left_out: Option<String>,
    /// The mistakes that were found in this translation of the requirement. If there are any, the model is shown them
    /// and asked once more.
    pub objections: Vec<String>,
}

impl Interpretation {
    pub fn of(reading: Reading) -> Self {
        Self { reading, left_out: None, objections: Vec::new() }
    }

    pub fn failed(objections: Vec<String>) -> Self {
        Self { reading: Reading::Unread(quotable(&objections.join("; "))), left_out: None, objections }
    }
}
