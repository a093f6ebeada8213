//! The kinds of goal that users can ask for.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::source::suggest;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum GoalKind {
    Paths,
    Branches,
    Rules,
    Boundaries,
    Failures,
    Pairwise,
    Mutants,
}

impl GoalKind {
    pub const ALL: [Self; 7] =
        [Self::Paths, Self::Branches, Self::Rules, Self::Boundaries, Self::Failures, Self::Pairwise, Self::Mutants];
}

impl fmt::Display for GoalKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for GoalKind {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        let words = Self::ALL.map(|kind| kind.to_string());
        let found = words.iter().position(|own| own.eq_ignore_ascii_case(word.trim()));
        found
            .map(|at| Self::ALL[at])
            .ok_or_else(|| format!("there is no such goal; {}", suggest(word, words.iter().map(String::as_str))))
    }
}
