//! A case that kills a mutant: it passes on the original workflow and fails on the mutant.

use crate::case::Expect;
use crate::explore::Witness;

/// The parts of a test case that detects a mutant (a deliberately faulty copy of the workflow): the input and mocks to
/// run, and expectations that the original workflow meets and the mutant does not.
#[derive(Clone)]
pub struct KillingCase {
    pub witness: Witness,
    pub expect: Expect,
}
