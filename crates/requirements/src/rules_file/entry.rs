//! An entry of the rules file: what one requirement was read as, and who read it.

use std::fmt::Write;

use everypath_core::source::{Line, to_yaml};

use crate::digest::digest;
use crate::rule::Rule;

pub(super) const BUILT_IN: &str = "built-in";

/// What a requirement says of a workflow: rules, or the reason why there are none.
#[derive(Clone, Debug, PartialEq)]
pub enum Reading {
    /// The requirement's rules, of which there is at least one.
    Rules(Vec<Rule>),
    /// Nothing in the workflow corresponds to the requirement.
    Unmatched(String),
    /// The requirement is about something that no run can show, such as speed, looks or contract terms.
    NotBehaviour(String),
    /// No reader made a trustworthy rule of the requirement.
    Unread(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Author {
    /// Someone wrote or changed the entry, so no reader replaces it.
    Person,
    BuiltIn,
    Model(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub id: String,
    /// The requirement as it was worded when it was read.
    pub text: String,
    pub reading: Reading,
    /// A part of the requirement that the rules do not cover. Such rules can show a conflict, but not that the
    /// requirement holds.
    pub left_out: Option<String>,
    pub author: Author,
    /// A digest of all that the reader was shown.
    pub asked: String,
    /// Where the entry starts in the file, or 0 if it is not saved yet.
    pub line: Line,
    /// The entry as it stands in the file, with its comments.
    pub(super) written: Option<String>,
}

impl Reading {
    pub fn rules(&self) -> &[Rule] {
        if let Self::Rules(rules) = self { rules } else { &[] }
    }

    /// For a reading without rules, the word after `state:` in the file, and the reason.
    pub fn state(&self) -> Option<(&'static str, &str)> {
        match self {
            Self::Rules(_) => None,
            Self::Unmatched(why) => Some(("unmatched", why)),
            Self::NotBehaviour(why) => Some(("not_behaviour", why)),
            Self::Unread(why) => Some(("unread", why)),
        }
    }

    /// A hash of the reading. It is saved in the entry's stamp, to tell later whether a person has changed the reading.
    pub(super) fn digest(&self) -> String {
        let rules: Vec<String> = self.rules().iter().map(Rule::to_string).collect();
        digest(&[self.state().map_or("", |(word, _)| word), &rules.join("\n")])
    }
}

impl Entry {
    pub fn new(id: &str, text: &str, reading: Reading, author: Author, asked: String) -> Self {
        Self {
            id: id.to_owned(),
            text: text.to_owned(),
            reading,
            left_out: None,
            author,
            asked,
            line: 0,
            written: None,
        }
    }

    pub(super) fn render(&self) -> String {
        if let Some(written) = &self.written {
            return written.clone();
        }
        let mut yaml = format!("  - id: {}\n    text: {}\n", scalar(&self.id), scalar(&self.text));
        match self.reading.state() {
            Some((state, "")) => _ = writeln!(yaml, "    state: {state}"),
            Some((state, why)) => _ = writeln!(yaml, "    state: {state}\n    why: {}", scalar(why)),
            None => yaml.push_str("    rules:\n"),
        }
        for rule in self.reading.rules() {
            _ = writeln!(yaml, "      - {}", scalar(&rule.to_string()));
        }
        if let Some(left_out) = &self.left_out {
            _ = writeln!(yaml, "    left_out: {}", scalar(left_out));
        }
        let reader = match &self.author {
            Author::Person => return yaml,
            Author::BuiltIn => BUILT_IN,
            Author::Model(name) => name,
        };
        _ = writeln!(yaml, "    read_by: {}\n    stamp: {}/{}", scalar(reader), self.asked, self.reading.digest());
        yaml
    }
}

pub(super) fn scalar(text: &str) -> String {
    to_yaml(&text).trim_end().to_owned()
}
