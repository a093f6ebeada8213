//! Regular expressions that are compared and hashed by their source.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// A regular expression.
#[derive(Clone, Debug)]
pub struct Pattern(Arc<regex::Regex>);

impl Pattern {
    pub fn new(source: &str) -> Result<Self, String> {
        match regex::Regex::new(source) {
            Ok(regex) => Ok(Self(Arc::new(regex))),
            Err(error) => {
                Err(error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned())
            }
        }
    }

    pub fn source(&self) -> &str {
        self.0.as_str()
    }

    pub fn occurs_in(&self, text: &str) -> bool {
        self.0.is_match(text)
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.source() == other.source()
    }
}

impl Eq for Pattern {}

impl Hash for Pattern {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.source().hash(state);
    }
}
