//! From a definition to the core. Each machine, branch and item processor keeps its data in one slot,
//! which a state replaces in the same step in which it assigns its variables.

mod choice;
mod compared;
mod data;
mod fields;
mod handlers;
mod machine;
mod map;
mod notes;
mod states;
mod surroundings;
mod wording;

pub(super) use machine::lower;
pub(super) use notes::Detail;
pub(super) use surroundings::placeholders_in;
