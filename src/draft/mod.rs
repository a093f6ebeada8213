//! Drafts from paths, goals, requirements and prompts.

mod asked;
mod blank;
mod demanded;
mod gaps;
mod name;
mod pairs;
mod pin;
mod polish;
mod repair;
mod required;
mod secrets;
mod update;

pub use asked::{for_prompt, redrafted, suggest_prompt};
pub use blank::blank;
pub use gaps::{Filled, Plan, Wanted, fill};
pub use name::{Names, some_of};
pub use pairs::fill_pairs;
pub use pin::{expectation_of, pinned};
pub use polish::{is_polished, polish, suggestions};
pub use repair::{fill_mocks, repaired};
pub use required::for_requirements;
pub use secrets::{leave_out_secrets, without};
pub use update::updated;
