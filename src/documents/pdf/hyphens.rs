//! Joins wrapped lines, telling "ac-cess" from "change-of-mind" by the document's other words.

use rustc_hash::FxHashSet;

use super::line::Line;
use crate::documents::label::starts_lowercase;

pub struct Words<'a>(FxHashSet<&'a str>);

fn in_word(c: char) -> bool {
    c.is_alphabetic() || c == '-'
}

impl<'a> Words<'a> {
    pub fn of(lines: &'a [Line]) -> Self {
        let mut words = FxHashSet::default();
        let mut after_hyphen = false;
        for line in lines {
            words.extend(line.text.split(|c| !in_word(c)).skip(usize::from(after_hyphen)));
            after_hyphen = line.text.ends_with('-');
        }
        Self(words)
    }

    /// Adds the next line to `text`.
    pub fn join(&self, text: &mut String, line: &str) {
        let broken = text.strip_suffix('-').filter(|before| before.ends_with(char::is_alphanumeric));
        let unspaced = |c: char| matches!(c, '\u{3000}'..='\u{9FFF}' | '\u{FF00}'..='\u{FFEF}');
        match broken {
            Some(before) if starts_lowercase(line) && self.is_one_word(before, line) => text.truncate(text.len() - 1),
            Some(_) => {}
            None if text.is_empty() || text.ends_with('\u{AD}') => {}
            None if text.ends_with(unspaced) && line.starts_with(unspaced) => {}
            None => text.push(' '),
        }
        text.push_str(line);
    }

    fn is_one_word(&self, before: &str, after: &str) -> bool {
        let head = before.rsplit(|c| !in_word(c)).next().unwrap_or_default();
        let tail = after.split(|c| !in_word(c)).next().unwrap_or_default();
        let known = |word: &str| self.0.contains(word) || self.0.contains(word.to_lowercase().as_str());
        if head.is_empty() || head.contains('-') || tail.contains('-') || known(&format!("{head}-{tail}")) {
            return false;
        }
        known(&format!("{head}{tail}")) || !known(tail) && (head.len() < 4 || !known(head))
    }
}
