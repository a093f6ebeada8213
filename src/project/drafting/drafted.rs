//! The result of an operation that writes drafts.

use everypath_core::case::Proposed;
use serde::Serialize;

/// Drafts that an operation has written.
#[derive(Debug, Serialize)]
pub(crate) struct Drafted {
    #[serde(flatten)]
    pub proposed: Proposed,
    pub notes: Vec<String>,
}
