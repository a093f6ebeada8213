//! Walks a document's tree of headings and paragraphs, and lists every passage that could be a requirement, with clues
//! such as its ID, its wording and its section. The `select` module then decides which of them are requirements.

mod body;
mod candidate;
mod walk;

pub use candidate::Candidate;
pub use walk::scan;
