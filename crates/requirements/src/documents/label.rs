//! Recognises what stands at the start of a passage: a bullet, a number, an ID or a field's name.

use std::sync::LazyLock;

use regex::Regex;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Label {
    Bullet,
    /// The number or letter of a list item, without its punctuation: `3` for "3.", `b` for "(b)".
    Ordinal(String),
    /// A number of several levels: `3.2.1`, `B.4`.
    Clause(String),
    /// Something shaped like an ID: `BR-001`, `CF3000.1`, `Rule 7`.
    Id(String),
}

static ID: LazyLock<Regex> = LazyLock::new(|| {
    let prefix = r"[A-ZÀ-ÞА-Я][A-ZÀ-ÞА-Я0-9]{0,11}(?:[-_./][A-Z0-9][A-Za-z0-9]*)*?[-_.#]?[A-Z]{0,4}";
    let word = r"(?:Req|Requirement|Rule|Business [Rr]ule|(?:User )?[Ss]tory|User Story|REQUIREMENT|RULE|STORY|N?FR|BR|REQ|US|AC)(?:[-_]| #?|\. ?)?";
    let number = r"[0-9]{1,6}(?:[-._][0-9]{1,4})*(?:[-._]?[a-z]|[-.][A-Z])?";
    pattern(&format!(r"^[\[(]?((?:{word}|{prefix}){number})([\])]?(?:\s*[:|–—]|\s+-\s|\.?\s|\.?$)|[\])])"))
});
static CLAUSE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:§ ?)?((?:[0-9]{1,3}|[A-Z])(?:\.[0-9]{1,3})+(?:\([a-z]\))?)(?:[.):]?(?:\s+|$))"));
static ORDINAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?:§ ?)?[(\[]?([0-9]{1,3}[a-z]?|[a-zA-Z]|[ivx]{2,6}|[IVX]{2,6})(?:\.?[)\]]|\.)(?:\s+|$)")
});
static TIGHT_ORDINAL: LazyLock<Regex> = LazyLock::new(|| pattern(r"^([0-9]{1,2})\.\p{Lu}\p{Ll}"));
static BULLET: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:[•●○◦▪▫■□‣⁃➢➤►✓✔☐☑❖◆❼\p{Co}\x7F]\s*|[-*+–—·∗](?:\s+|$))"));

pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a pattern in the source is valid")
}

impl Label {
    /// Splits `text` into the bullet, number or ID at its start and the text after that.
    pub fn split(text: &str) -> Option<(Self, &str)> {
        Self::split_marker(text).or_else(|| Self::split_id(text))
    }

    /// Parses `text` as a bullet, number or ID. Returns `None` if there is none, or if anything follows it.
    pub fn whole(text: &str) -> Option<Self> {
        Self::split(text).filter(|(_, rest)| rest.is_empty()).map(|(label, _)| label)
    }

    /// The bullet or number that opens `text`, and the rest.
    pub fn split_marker(text: &str) -> Option<(Self, &str)> {
        if let Some(bullet) = BULLET.find(text) {
            return Some((Self::Bullet, &text[bullet.end()..]));
        }
        if let Some(found) = CLAUSE.captures(text) {
            let rest = &text[found[0].len()..];
            // Something like "2.5" is a section number only if no lower-case word follows it. Otherwise it is a
            // quantity, as in "2.5 million".
            return (!starts_lowercase(rest)).then(|| (Self::Clause(found[1].into()), rest));
        }
        if let Some(found) = ORDINAL.captures(text) {
            return Some((Self::Ordinal(found[1].into()), &text[found[0].len()..]));
        }
        TIGHT_ORDINAL.captures(text).map(|found| (Self::Ordinal(found[1].into()), &text[found[1].len() + 1..]))
    }

    /// Splits `text` into the ID at its start and the text after that. A code that is the subject of the sentence, as
    /// in "AES-256 shall be used", does not count as an ID.
    pub fn split_id(text: &str) -> Option<(Self, &str)> {
        let found = ID.captures(text)?;
        let rest = text[found[0].len()..].trim_start();
        let set_apart = !found[2].trim().is_empty();
        let runs_on = starts_lowercase(rest) || rest.starts_with([',', '&', '/', ';', '=']);
        (set_apart || !runs_on).then(|| (Self::Id(found[1].into()), rest))
    }
}

/// Splits "Priority: High" into a name of a few words, and its value.
pub fn split_field(text: &str) -> Option<(&str, &str)> {
    let (colon, mark) = text.char_indices().take(60).find(|(_, c)| matches!(c, ':' | '：'))?;
    let (name, value) = (text[..colon].trim(), &text[colon + mark.len_utf8()..]);
    let spaced = mark == '：' || value.is_empty() || value.starts_with(char::is_whitespace);
    let is_name = (1..=5).contains(&word_count(name)) && !starts_lowercase(name) && !name.contains([',', ';']);
    (spaced && is_name).then(|| (name, value.trim()))
}

/// The keyword of a Given/When/Then step that opens `text`, in lower case.
pub fn step_keyword(text: &str) -> Option<&'static str> {
    let first = text.split([' ', ':', ',']).next()?;
    ["given", "when", "then", "and", "but"].into_iter().find(|keyword| first.eq_ignore_ascii_case(keyword))
}

pub fn starts_lowercase(text: &str) -> bool {
    text.starts_with(char::is_lowercase)
}

pub fn ends_sentence(text: &str) -> bool {
    text.trim_end_matches([' ', '"', '”', '’', ')']).ends_with(['.', '!', '?', '。'])
}

/// Whether `text` ends with punctuation that can end a paragraph or a list item, such as a full stop, a colon or ";
/// and".
pub fn ends_passage(text: &str) -> bool {
    ends_sentence(text) || [":", ";", "; and", "; or", ", and", ", or"].iter().any(|end| text.ends_with(end))
}

/// Counts the words in `text`. Chinese, Japanese and Thai have no spaces between words, so there every two characters
/// count as a word.
pub fn word_count(text: &str) -> usize {
    let unspaced = text.chars().filter(|c| matches!(c, '\u{0E00}'..='\u{0E7F}' | '\u{3040}'..='\u{9FFF}')).count();
    text.split_whitespace().count() + unspaced / 2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_of_many_shapes_are_split_from_their_text() {
        let ids = "CF3000.1 BR-001 REQ-N01 R1 FR-UAM-1 FR1.1 TP-I873-REQ12 SYS_REQ_0010 FR-7a Req-4 BR.2.1 FR-Login-2";
        for id in ids.split(' ').chain(["Rule 7", "FR 12"]) {
            for form in ["# The", "#: The", "#. The", "[#] The", "# – The", "# - The", "(#) The"] {
                let text = form.replace('#', id);
                assert_eq!(Label::split(&text), Some((Label::Id(id.into()), "The")), "{text}");
            }
        }
    }

    #[test]
    fn the_subject_of_a_sentence_is_no_label() {
        for text in
            ["AES-256 shall be used", "2.5 million rows", "FR-1, FR-2 and FR-3 apply", "I want it", "-5 degrees"]
        {
            assert_eq!(Label::split(text), None, "{text}");
        }
    }
}
