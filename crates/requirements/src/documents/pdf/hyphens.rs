//! Joins a PDF's wrapped lines. The document's other words decide whether a hyphen at the end of a line is dropped
//! ("ac-cess") or kept ("change-of-mind").

use rustc_hash::FxHashSet;

use super::line::Line;
use crate::documents::label::starts_lowercase;

pub struct Vocabulary<'a> {
    /// The words that occur in the document in places where a line break cannot have split them.
    whole: FxHashSet<&'a str>,
    /// The words that end a line with no space after them, and so may be the first half of a split word. A missing
    /// space suggests a split only in a PDF whose wrapped lines normally end in a space. For any other PDF, this set is
    /// left empty.
    cut: FxHashSet<&'a str>,
}

fn in_word(c: char) -> bool {
    c.is_alphabetic() || c == '-'
}

impl<'a> Vocabulary<'a> {
    pub fn of(lines: &'a [Line]) -> Self {
        let mut words = FxHashSet::default();
        for run in lines.iter().flat_map(|line| &line.runs) {
            // A word at either end of a piece of text may be half of a word split by a line break, so it is not
            // recorded as a known word.
            let inner = run.text.trim().trim_end_matches(in_word);
            let inner = if inner.starts_with(char::is_lowercase) { inner.trim_start_matches(in_word) } else { inner };
            words.extend(inner.split(|c| !in_word(c)));
        }
        let wrapped =
            || lines.windows(2).filter(|pair| starts_lowercase(&pair[1].text)).filter_map(|pair| pair[0].runs.last());
        let ends_in_spaces = wrapped().filter(|run| run.text.ends_with(' ')).count() * 2 > wrapped().count();
        let ends = lines.iter().flat_map(Line::phrases).map(|runs| halves(&runs[runs.len() - 1].text, "").0);
        let cut = if ends_in_spaces { ends.collect() } else { FxHashSet::default() };
        Self { whole: words, cut }
    }

    /// Appends `line` to `text`, with a space unless the line break fell inside a word.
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
        self.whole.contains(word) || self.whole.contains(word.to_lowercase().as_str())
    }

    fn is_one_word(&self, before: &str, after: &str) -> bool {
        let (head, tail) = halves(before, after);
        if head.is_empty() || head.contains('-') || tail.contains('-') || self.knows(&format!("{head}-{tail}")) {
            return false;
        }
        self.knows(&format!("{head}{tail}")) || !self.knows(tail) && (head.len() < 4 || !self.knows(head))
    }

    /// Whether one word is split across the lines `before` and `after` with no hyphen, as in "reim" and "bursed". That
    /// happens because PDF extraction drops soft hyphens. It is assumed if no space follows the first half, and either
    /// neither half is a word elsewhere in the document, or only one is and the joined word occurs too.
    fn is_split_unmarked(&self, before: &str, after: &str) -> bool {
        let (head, tail) = halves(before, after);
        let same_case = head.ends_with(char::is_lowercase) == starts_lowercase(tail);
        let is_cut = head.len() > 1 && tail.len() > 1 && same_case && self.cut.contains(head);
        let known_halves = usize::from(self.knows(head)) + usize::from(self.knows(tail));
        is_cut && known_halves <= usize::from(self.knows(&format!("{head}{tail}")))
    }
}

/// The last word of one line, and the first of the next.
fn halves<'t>(before: &'t str, after: &'t str) -> (&'t str, &'t str) {
    (before.rsplit(|c| !in_word(c)).next().unwrap_or_default(), after.split(|c| !in_word(c)).next().unwrap_or_default())
}
