//! Lists whatever in an outline could be a requirement, with the evidence that `select` needs.

mod body;
mod candidate;
mod walk;

pub use candidate::Candidate;
pub use walk::scan;
