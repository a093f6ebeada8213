//! Short hashes that last from one run and one machine to the next.

use sha2::{Digest, Sha256};

pub fn digest(parts: &[&str]) -> String {
    let hash = Sha256::digest(parts.join("\0"));
    hash.iter().take(4).map(|byte| format!("{byte:02x}")).collect()
}
