//! Splits the JUEL between `${` and `}` into tokens.

use std::ops::Range;

use everypath_core::expr::{Number, Value};

const SIGNS: [&str; 22] = [
    "==", "!=", "<=", ">=", "&&", "||", "<", ">", "!", "+", "-", "*", "/", "%", "?", ":", ".", ",", "(", ")", "[", "]",
];

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token<'a> {
    Literal(Value),
    Name(&'a str),
    /// An operator or a punctuation mark. An operator written as a word, such as `and`, is stored as its sign, `&&`.
    Sign(&'static str),
}

pub(super) type Tokens<'a> = Vec<(Token<'a>, Range<usize>)>;

/// Splits the JUEL expression that starts at byte `at` of `text` into tokens, up to its closing `}`. Returns the
/// tokens, and the byte position just after the `}`.
pub(super) fn until_brace(text: &str, mut at: usize) -> Result<(Tokens<'_>, usize), String> {
    let mut tokens = Vec::new();
    loop {
        let rest = text[at..].trim_start();
        at = text.len() - rest.len();
        let (token, length) = match rest.chars().next() {
            None => return Err("the closing `}` is missing".into()),
            Some('}') => return Ok((tokens, at + 1)),
            Some(quote @ ('"' | '\'')) => string(rest, quote)?,
            Some(first) if first.is_ascii_digit() => number(rest)?,
            Some(first) if is_name_part(first) => word(rest),
            Some(other) => {
                let sign = SIGNS.into_iter().find(|sign| rest.starts_with(sign));
                sign.map(|sign| (Token::Sign(sign), sign.len())).ok_or(format!("`{other}` is not expected"))?
            }
        };
        tokens.push((token, at..at + length));
        at += length;
    }
}

fn is_name_part(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}

fn word(text: &str) -> (Token<'_>, usize) {
    let word = text.split(|character| !is_name_part(character)).next().unwrap_or_default();
    let token = match word {
        "true" | "false" => Token::Literal((word == "true").into()),
        "null" => Token::Literal(Value::Null),
        "and" => Token::Sign("&&"),
        "or" => Token::Sign("||"),
        "not" => Token::Sign("!"),
        "eq" => Token::Sign("=="),
        "ne" => Token::Sign("!="),
        "lt" => Token::Sign("<"),
        "le" => Token::Sign("<="),
        "gt" => Token::Sign(">"),
        "ge" => Token::Sign(">="),
        "div" => Token::Sign("/"),
        "mod" => Token::Sign("%"),
        "empty" => Token::Sign("empty"),
        name => Token::Name(name),
    };
    (token, word.len())
}

fn number(text: &str) -> Result<(Token<'_>, usize), String> {
    let written = text.split(|character: char| !character.is_ascii_alphanumeric() && character != '.').next();
    let written = written.unwrap_or_default();
    let number = written.parse().or_else(|_| Number::from_scientific(written));
    number.map(|number| (Token::Literal(number.into()), written.len())).map_err(|_| format!("`{written}` is no number"))
}

fn string(text: &str, quote: char) -> Result<(Token<'_>, usize), String> {
    let (mut content, mut characters) = (String::new(), text.char_indices().skip(1));
    while let Some((at, character)) = characters.next() {
        match character {
            '\\' => content.extend(characters.next().map(|(_, escaped)| escaped)),
            _ if character == quote => return Ok((Token::Literal(content.into()), at + 1)),
            _ => content.push(character),
        }
    }
    Err("a text has no closing quote".into())
}
