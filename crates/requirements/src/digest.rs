//! Short hashes that stay the same between runs and between machines.

use sha2::{Digest, Sha256};

pub fn digest(parts: &[&str]) -> String {
    let hash = Sha256::digest(parts.join("\0"));
    hash.iter().take(4).map(|byte| format!("{byte:02x}")).collect()
}
