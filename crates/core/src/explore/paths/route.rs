//! The identity of a path: its outcomes, its stable id, and its description in words.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::engine::Run;
use crate::workflow::{NodeId, OutcomeId, Workflow};

const DIGITS: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";

/// A path, or the first part of one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Route {
    pub outcomes: Vec<OutcomeId>,
    /// The node at which an unhandled error ends the path.
    pub broken_at: Option<NodeId>,
}

/// The id of a path. It is a hash of the names of the path's nodes and outcomes, so edits elsewhere in the workflow do
/// not change it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PathId(u64);

impl Route {
    pub fn of(run: &Run) -> Self {
        Self {
            outcomes: run.path.clone(),
            broken_at: run.failure().filter(|failure| failure.is_unintended()).and_then(|failure| failure.node),
        }
    }

    pub fn id(&self, workflow: &Workflow) -> PathId {
        let names =
            self.outcomes.iter().flat_map(|&outcome| [&workflow[workflow[outcome].node].id, &workflow[outcome].name]);
        let bytes = names.chain(self.broken_at.map(|node| &workflow[node].id)).flat_map(|name| name.bytes().chain([0]));
        // The hash is FNV-1a, written out here, because path ids are saved in suites and Rust's own hasher may change
        // between releases.
        let digest = bytes
            .fold(0xcbf2_9ce4_8422_2325_u64, |digest, byte| (digest ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3));
        PathId((digest ^ (digest >> 45)) & ((1 << 45) - 1))
    }

    /// The path's outcomes in words, joined by arrows.
    pub fn words(&self, workflow: &Workflow) -> String {
        let mut words = String::new();
        let broken = self.broken_at.map(|node| format!("the run fails at {}", workflow[node].name));
        for phrase in self.outcomes.iter().map(|&outcome| workflow[outcome].words.as_str()).chain(broken.as_deref()) {
            words.push_str(if words.is_empty() { "" } else { " → " });
            words.push_str(phrase);
        }
        if words.is_empty() { "straight through".to_owned() } else { words }
    }
}

impl fmt::Display for PathId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = (0..9).map(|place| char::from(DIGITS[(self.0 >> (place * 5)) as usize % 32]));
        f.pad(&['p'].into_iter().chain(digits).collect::<String>())
    }
}

impl std::str::FromStr for PathId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let lower = text.trim().to_lowercase();
        let digits = lower.strip_prefix('p').filter(|digits| digits.len() == 9);
        let digit = |letter: u8| DIGITS.iter().position(|digit| *digit == letter).map(|at| at as u64);
        let number = digits
            .and_then(|digits| digits.bytes().rev().try_fold(0, |number, letter| Some(number << 5 | digit(letter)?)));
        number.map(Self).ok_or_else(|| "that is no path's id; `everypath paths` lists them".to_owned())
    }
}

impl Serialize for PathId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
