//! A case that kills a mutant: it passes on the original workflow and fails on the mutant.

use crate::case::Expect;
use crate::explore::Witness;

/// The makings of a test case that detects a mutant: a witness, and expectations that the original workflow meets on it
/// and the mutant does not.
#[derive(Clone)]
pub struct KillingCase {
    pub witness: Witness,
    pub expect: Expect,
}
