//! Solves for the test cases that a business workflow lacks.
pub mod case;
pub mod cli;
pub mod combine;
pub mod coverage;
pub mod documents;
pub mod draft;
pub mod engine;
pub mod explore;
pub mod expr;
pub mod formats;
pub mod llm;
pub mod project;
pub mod requirements;
pub mod solve;
pub mod source;
pub mod validate;
pub mod workflow;
