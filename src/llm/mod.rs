//! Asking a language model: the client, the prompts, and reading requirements into rules.

mod asker;
mod client;
mod endpoint;
mod model;
mod prompts;
mod reading;
mod reply;
mod transport;

pub use asker::{Asker, Named, Request};
pub use client::{Client, Limits, Usage};
pub use endpoint::Endpoint;
pub use model::{Failure, Model, ModelError, Question, Size};
pub use prompts::Prompts;
pub use reading::{Reader, Summary};
