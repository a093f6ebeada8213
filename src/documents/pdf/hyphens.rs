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
        for run in lines.iter().flat_map(|line| &line.runs) {
            // The words at either end may be halves.
            let inner = run.text.trim().trim_end_matches(in_word);
            let inner = if inner.starts_with(char::is_lowercase) { inner.trim_start_matches(in_word) } else { inner };
            words.extend(inner.split(|c| !in_word(c)));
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
            None if self.is_split_unmarked(text, line) => {}
            None => text.push(' '),
        }
        text.push_str(line);
    }

    fn knows(&self, word: &str) -> bool {
        self.0.contains(word) || self.0.contains(word.to_lowercase().as_str())
    }

    fn is_one_word(&self, before: &str, after: &str) -> bool {
        let (head, tail) = halves(before, after);
        if head.is_empty() || head.contains('-') || tail.contains('-') || self.knows(&format!("{head}-{tail}")) {
            return false;
        }
        self.knows(&format!("{head}{tail}")) || !self.knows(tail) && (head.len() < 4 || !self.knows(head))
    }

    /// A soft hyphen does not reach us, and leaves two halves of a word that is known whole.
    fn is_split_unmarked(&self, before: &str, after: &str) -> bool {
        let (head, tail) = halves(before, after);
        let is_whole_known = || self.knows(&format!("{head}{tail}"));
        let is_ending = ["ing", "ings", "ed", "ly", "tion", "tions", "ment", "ments", "ity", "ance", "ence"].contains(&tail);
        head.len() > 1 && tail.len() > 1 && !self.knows(tail) && (is_ending || !self.knows(head) && is_whole_known())
    }
}

/// The last word of one line, and the first of the next.
fn halves<'t>(before: &'t str, after: &'t str) -> (&'t str, &'t str) {
    (before.rsplit(|c| !in_word(c)).next().unwrap_or_default(), after.split(|c| !in_word(c)).next().unwrap_or_default())
}
