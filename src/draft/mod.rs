//! Drafts from paths, goals, requirements and prompts.

mod gaps;
mod name;
mod pin;

pub use gaps::{Filled, Plan, Wanted, fill};
pub use name::Names;
pub use pin::{expectation_of, pinned};
