//! From the model to the core's steps.
//!
//! An event that can fire while a subprocess runs has a *listener*: a token that waits for the event to be
//! *pending*. A mock or a throw makes it so, and the listener then cancels the work or starts the event's token.

mod activity;
mod called;
mod compensation;
mod container;
mod decision;
mod events;
mod flows;
mod lowering;
mod mocks;
mod process;
mod repeat;
mod task;
mod variables;
mod words;

pub use process::read;
