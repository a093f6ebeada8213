//! Solves for the test cases that a business workflow lacks.
pub mod documents;
pub mod llm;
pub mod requirements;
pub mod case;
pub mod engine;
pub mod expr;
pub mod source;
pub mod workflow;
pub mod formats;
