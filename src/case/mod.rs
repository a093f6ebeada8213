//! Cases, their mocks and expectations, the suite and its merge.

mod draft;
mod drafts;
mod expect;
mod file;
mod fingerprint;
mod setting;
mod suite;
mod whole;

pub use draft::{Draft, Replaces, Verdict};
pub use drafts::{Drafts, Proposed, Rejection};
pub use expect::{Effect, Expect, ExpectedFailure, NodeState};
pub use fingerprint::Fingerprint;
pub use setting::{Mock, Mocks, Setting};
pub use suite::{Merge, Merged, Suite, Written};
pub use whole::{Case, Origin, PLACEHOLDER};
