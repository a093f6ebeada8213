//! Computes the hashes that identify terms, values and functions.

use std::hash::{Hash, Hasher};

/// A 64-bit hash of `content`. Digests stand in for equality, so the hash is chosen for quality and not for speed.
pub fn digest(content: impl Hash) -> u64 {
    let mut hasher = std::hash::DefaultHasher::new();
    content.hash(&mut hasher);
    hasher.finish()
}
