//! From XML to the model.

mod data;
mod diagram;
mod events;
mod forms;
mod formula;
mod structure;
mod tasks;

pub(super) use structure::read;
