//! Solves for the test cases that a business workflow lacks.
pub mod case;
pub mod documents;
pub mod engine;
pub mod expr;
pub mod formats;
pub mod llm;
pub mod requirements;
pub mod source;
pub mod workflow;
pub mod solve;
pub mod explore;
pub mod coverage;
pub mod draft;
