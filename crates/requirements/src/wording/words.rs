//! Splits a text into words. A quantity and its comparison, such as `at least $5`, are kept together as one word.

mod classes;
mod numeral;
mod quantity;
mod stem;

use std::ops::Range;
use std::sync::LazyLock;

use everypath_core::expr::Relation;
use everypath_core::source::split_camel_case;
use regex::Regex;

pub use self::classes::Class;
pub(crate) use self::classes::{EXCEPT, without_asides};
use self::quantity::with_quantities;
pub(crate) use self::quantity::{Quantity, Unit};
use self::stem::stem;
use crate::rule::Condition;

/// A word, a mark of punctuation, a quantity or a comparison.
#[derive(Clone, Debug, PartialEq)]
pub struct Word {
    /// The word as it was written.
    pub(crate) raw: String,
    /// The word in lower case, or the number if the word is a quantity.
    pub text: String,
    pub stem: String,
    pub quantity: Option<Quantity>,
    /// The comparison that the word makes, with a quantity (`at least $5`) or without one (`exceeds`).
    pub comparison: Option<Relation>,
    /// If the word is a glossary term, the condition that defines it, such as `amount > 5000` for `large order`.
    pub(crate) meaning: Option<Condition>,
}

impl Word {
    fn new(raw: &str) -> Self {
        let text = raw.to_lowercase();
        Self { raw: raw.to_owned(), stem: stem(&text), text, quantity: None, comparison: None, meaning: None }
    }

    pub(crate) fn defined(term: &str, meaning: Condition) -> Self {
        Self { stem: String::new(), meaning: Some(meaning), ..Self::new(term) }
    }

    /// Whether the word is one of `options`, which are separated by spaces.
    pub fn is(&self, options: &str) -> bool {
        options.split(' ').any(|option| option == self.text)
    }

    /// Whether the word carries meaning of its own, unlike grammar words and punctuation.
    pub fn has_content(&self) -> bool {
        self.comparison.is_some() || self.text.starts_with(char::is_alphanumeric) && !self.is_a(Class::Grammar)
    }
}

pub fn words(text: &str) -> Vec<Word> {
    with_quantities(&plain_words(text))
}

/// The words of a name such as `has_receipt` or `CheckStock`, or of a description.
///
/// A word also starts at a digit (`line2`) and after an acronym (`CFOApproval`).
pub(super) fn name_words(name: &str) -> Vec<Word> {
    static JOINT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(\p{Ll})(\d)|(\p{Lu})(\p{Lu}\p{Ll}{2})").expect("a valid pattern"));
    let spaced = split_camel_case(name).collect::<Vec<_>>().join(" ");
    plain_words(&JOINT.replace_all(&spaced, "$1$3 $2$4"))
}

fn plain_words(text: &str) -> Vec<Word> {
    // An id such as BR-01 or 3.1.2, and a date, are one word each, so that their digits are not taken for a quantity.
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?i:e\.g\.|i\.e\.)|\p{Lu}+(?:-\p{Lu}+)*-\d[\d.]*\b|\d+(?:\.\d+){2,}|\d{4}-\d\d-\d\d|\d+(?:,\d{3})*(?:\.\d+)?|\p{L}[\p{L}\d]*|[<>]=|\S";
        Regex::new(pattern).expect("a valid pattern")
    });
    const RESPELLED: [(&str, &str); 20] = [
        ("’", "'"),
        ("cannot", "can not"),
        ("can't", "can not"),
        ("won't", "will not"),
        ("n't", " not"),
        ("'s ", " "),
        ("≤", "<="),
        ("≥", ">="),
        ("e-mail", "email"),
        ("says no", "rejects"),
        ("say no", "reject"),
        ("unless and until", "until"),
        ("prior written", "written"),
        ("prior approval", "approval"),
        ("sign-off", "approval"),
        ("signed off", "approved"),
        ("turned down", "declined"),
        ("turned away", "declined"),
        ("sign off", "approve"),
        ("signs off", "approves"),
    ];
    let text = RESPELLED.iter().fold(text.to_owned(), |text, (written, plain)| text.replace(written, plain));
    let follows_number = |at: usize| text[..at].trim_end().ends_with(|c: char| c.is_ascii_digit());
    let starts_number =
        |at: usize| text[at..].trim_start().starts_with(|c: char| c.is_ascii_digit() || "$€£".contains(c));
    let kept = WORD.find_iter(&text).filter_map(|found| match found.as_str() {
        "-" | "–" if follows_number(found.start()) && starts_number(found.end()) => Some("to"),
        "-" | "_" | "'" | "\"" | "“" | "”" | "‘" | "`" | "*" => None,
        word => Some(word),
    });
    kept.map(Word::new).collect()
}

/// Methods that search a list of words for fixed phrases. Their `options` argument lists the phrases with `|` between
/// them, as in `"if|as long as"`, and the first phrase that matches is used.
pub trait Phrase {
    /// If the words start with one of the phrases in `options`, which are separated by `|`, returns the number of words
    /// in that phrase.
    fn opening(&self, options: &str) -> Option<usize>;

    fn place_of(&self, options: &str) -> Option<Range<usize>>;

    fn has(&self, options: &str) -> bool {
        self.place_of(options).is_some()
    }

    fn has_a(&self, class: Class) -> bool;
}

impl Phrase for [Word] {
    fn opening(&self, options: &str) -> Option<usize> {
        let fits = |option: &&str| {
            option.split(' ').enumerate().all(|(at, text)| self.get(at).is_some_and(|word| word.text == text))
        };
        options.split('|').find(fits).map(|option| option.split(' ').count())
    }

    fn place_of(&self, options: &str) -> Option<Range<usize>> {
        (0..self.len()).find_map(|at| Some(at..at + self[at..].opening(options)?))
    }

    fn has_a(&self, class: Class) -> bool {
        self.iter().any(|word| word.is_a(class))
    }
}
