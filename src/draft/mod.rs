//! Drafts from paths, goals, requirements and prompts.

mod gaps;
mod name;
mod pairs;
mod pin;

pub use gaps::{Filled, Plan, Wanted, fill};
pub use name::Names;
pub use pairs::fill_pairs;
pub use pin::{expectation_of, pinned};
