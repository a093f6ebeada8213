//! A case that kills a mutant: it passes on the original workflow and fails on the mutant.

use crate::case::Expect;
use crate::explore::Witness;

/// A run of the original, and expectations that it meets and that some mutant does not.
#[derive(Clone)]
pub struct KillingCase {
    pub witness: Witness,
    pub expect: Expect,
}
