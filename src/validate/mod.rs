//! Is this case sound for this workflow, and does its run meet its expectations?

mod condition;
mod difference;
mod expectations;
mod input;
mod judge;
mod mocks;
mod remark;
mod trial;

pub use difference::{Extent, differences};
pub use judge::judge;
pub use mocks::sample_mock;
pub use remark::Remark;
pub use trial::{CaseResult, Trial, appraise, check, try_case, try_with};
