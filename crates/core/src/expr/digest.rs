//! Computes the hashes that identify terms, values and functions.

use std::hash::{Hash, Hasher};

/// A 64-bit hash of `content`. Two things with the same digest are treated as equal, so the hash is chosen to avoid
/// collisions and not for speed.
pub fn digest(content: impl Hash) -> u64 {
    let mut hasher = std::hash::DefaultHasher::new();
    content.hash(&mut hasher);
    hasher.finish()
}
