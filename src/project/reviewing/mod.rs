//! Everything that a reviewer does: inspecting, editing, accepting and rejecting drafts, and undoing that.

mod amend;
mod change;
mod drafts;
mod history;
mod inspect;
mod outline;
mod session;

pub(crate) use change::{Change, no_model};
pub use drafts::{Accepted, Choice, Decided, Reviewable};
pub(crate) use history::{History, ProjectFile, Stamps};
pub(crate) use inspect::SuiteCoverage;
pub(crate) use session::ReviewSession;
