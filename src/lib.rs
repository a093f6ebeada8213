//! Solves for the test cases that a business workflow lacks.
pub mod documents;
pub mod llm;
pub mod requirements;
