//! An entry of the rules file: the rules made from one requirement, and whether a person, a model or the built-in
//! parser made them.

use std::fmt::Write;

use everypath_core::source::{Line, to_yaml};

use crate::digest::digest;
use crate::rule::Rule;

pub(super) const BUILT_IN: &str = "built-in";

/// The result of reading one requirement: the rules made from it, or the reason why none were made.
#[derive(Clone, Debug, PartialEq)]
pub enum Reading {
    /// The requirement's rules, of which there is at least one.
    Rules(Vec<Rule>),
    /// Nothing in the workflow corresponds to the requirement.
    Unmatched(String),
    /// The requirement is about something that no run can show, such as speed, looks or contract terms.
    NotBehaviour(String),
    /// Neither the built-in parser nor a model could turn the requirement into a trustworthy rule.
    Unread(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Author {
    /// A person wrote or edited the entry, so it is never overwritten when the requirements are read again.
    Person,
    BuiltIn,
    Model(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub id: String,
    /// The requirement's text at the time when its rules were made, kept to detect later changes to the document.
    pub text: String,
    pub reading: Reading,
    /// A part of the requirement that the rules do not cover. If there is one, the requirement can be shown to be
    /// broken, but is never reported as proved.
    pub left_out: Option<String>,
    pub author: Author,
    /// A hash of everything that the parser or model was given to make these rules. If it changes, the rules are out of
    /// date.
    pub asked: String,
    /// Where the entry starts in the file, or 0 if it is not saved yet.
    pub line: Line,
    /// The entry's original YAML text in the rules file, with its comments. If present, it is written back as it is, to
    /// preserve a person's formatting.
    pub(super) written: Option<String>,
}

impl Reading {
    pub fn rules(&self) -> &[Rule] {
        if let Self::Rules(rules) = self { rules } else { &[] }
    }

    /// If the requirement has no rules, returns the value of its `state:` key in the rules file, such as `unmatched`,
    /// and the reason.
    pub fn state(&self) -> Option<(&'static str, &str)> {
        match self {
            Self::Rules(_) => None,
            Self::Unmatched(why) => Some(("unmatched", why)),
            Self::NotBehaviour(why) => Some(("not_behaviour", why)),
            Self::Unread(why) => Some(("unread", why)),
        }
    }

    /// A hash of the rules, or of the state if there are none. It is saved under the entry's `stamp:` key, so that a
    /// mismatch later shows that a person has edited the entry.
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
