//! Is this case sound for this workflow, and does its run meet its expectations?

mod case_problem;
mod condition;
mod difference;
mod expectation_of;
mod expectations;
mod input;
mod judge;
mod mocks;
mod trial;

pub use case_problem::CaseProblem;
pub use difference::{Extent, differences};
pub use expectation_of::expectation_of;
pub use judge::judge;
pub use mocks::sample_mock;
pub use trial::{CaseResult, Trial, appraise, check, try_case, try_with};
