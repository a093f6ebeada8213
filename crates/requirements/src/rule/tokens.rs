//! Splits a rule's text into words, names, literals and signs.

use std::ops::Range;

use rust_decimal::Decimal;

/// A rule with more tokens than this is a syntax error. The limit keeps a deeply nested rule from overflowing the
/// stack.
const MAX_TOKENS: usize = 1000;
const SIGNS: [&str; 16] = ["<=", ">=", "!=", "==", "<", ">", "=", "+", "-", "*", "/", "(", ")", "[", "]", ","];

/// An error in the syntax of a rule's text, with a message for the user and the place where parsing failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct SyntaxError {
    pub message: String,
    /// Where the error is, in bytes from the start of the rule.
    pub offset: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    /// A word without quotes, dots or backticks, which may be a keyword.
    Word(String),
    /// A name written with dots or backticks, such as `pay.input.amount`, split at the dots. It is never taken for a
    /// keyword.
    Name(Vec<String>),
    Text(String),
    Number(Decimal),
    Sign(&'static str),
}

pub(super) fn is_word(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || c == '_') && text.chars().all(is_word_character)
}

fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The tokens of a rule's text, each with the bytes that it spans.
pub(super) fn tokens(text: &str) -> Result<Vec<(Token, Range<usize>)>, SyntaxError> {
    let mut found = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let offset = text.len() - rest.len();
        if found.len() == MAX_TOKENS {
            return Err(SyntaxError { message: format!("a rule has at most {MAX_TOKENS} words; split it"), offset });
        }
        let (token, after) = token(rest).map_err(|message| SyntaxError { message, offset })?;
        found.push((token, offset..text.len() - after.len()));
        rest = after.trim_start();
    }
    Ok(found)
}

fn token(text: &str) -> Result<(Token, &str), String> {
    if let Some(sign) = SIGNS.iter().find(|sign| text.starts_with(**sign)) {
        return Ok((Token::Sign(sign), &text[sign.len()..]));
    }
    match text.chars().next() {
        Some(quote @ ('"' | '\'')) => quoted(text, quote).map(|(inner, rest)| (Token::Text(inner), rest)),
        Some('0'..='9') => number(text),
        Some(c) if c == '`' || is_word_character(c) => name(text),
        Some('$' | '€' | '£' | '%') => Err("write a number without its unit, as in `5000` or `0.15`".into()),
        other => Err(format!("`{}` has no meaning in a rule", other.unwrap_or_default())),
    }
}

/// Reads the quoted string at the start of `text`. Returns its contents without the quotes, and the rest of `text`
/// after the closing quote. Inside the string, a doubled quote mark stands for a single one.
fn quoted(text: &str, quote: char) -> Result<(String, &str), String> {
    let mut inner = String::new();
    let mut rest = &text[1..];
    loop {
        let (part, after) = rest.split_once(quote).ok_or_else(|| format!("this {quote} is never closed"))?;
        inner.push_str(part);
        let Some(after) = after.strip_prefix(quote) else {
            return Ok((inner, after));
        };
        inner.push(quote);
        rest = after;
    }
}

fn number(text: &str) -> Result<(Token, &str), String> {
    let (digits, rest) = text.split_at(text.find(|c: char| !is_word_character(c) && c != '.').unwrap_or(text.len()));
    let number = Decimal::from_str_exact(digits)
        .map_err(|_| format!("`{digits}` is not a number; write it in full, as in `5000.50`"))?;
    Ok((Token::Number(number), rest))
}

fn name(text: &str) -> Result<(Token, &str), String> {
    let mut parts = Vec::new();
    let mut rest = text;
    loop {
        let (part, after) = if rest.starts_with('`') {
            quoted(rest, '`')?
        } else {
            let (word, after) = rest.split_at(rest.find(|c| !is_word_character(c)).unwrap_or(rest.len()));
            (word.to_owned(), after)
        };
        if part.is_empty() {
            return Err("a name is missing after the dot".into());
        }
        parts.push(part);
        match after.strip_prefix('.') {
            Some(next) => rest = next,
            None if parts.len() == 1 && !text.starts_with('`') => {
                return Ok((Token::Word(parts.remove(0)), after));
            }
            None => return Ok((Token::Name(parts), after)),
        }
    }
}
