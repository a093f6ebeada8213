//! Splits a VBScript condition into tokens.

use std::ops::Range;
use std::sync::LazyLock;

use everypath_core::expr::{Number, Time, Unit, Value};
use regex::Regex;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token<'a> {
    /// `<NAME>`, without its brackets.
    Data(&'a str),
    Literal(Value),
    /// A keyword, a function's name or a symbol, as it is written.
    Word(&'a str),
}

/// The tokens of a condition, each with its range of bytes. Comments and line continuations are left out.
pub(super) fn tokens(text: &str) -> Result<Vec<(Token<'_>, Range<usize>)>, String> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let parts = [
            r"<(?<data>[\w.]+)>",
            r#""(?<text>(?:[^"]|"")*)""#,
            r"#(?<date>[^#]+)#",
            r"(?<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)",
            r"(?<ignored>'.*|_\s)",
            r"\w+|<>|><|<=|=<|>=|=>|\S",
        ];
        Regex::new(&parts.join("|")).expect("the pattern is valid")
    });
    let found = TOKEN.captures_iter(text).filter(|token| token.name("ignored").is_none());
    found
        .map(|token| {
            let (whole, part) = (token.get_match().as_str(), |name| token.name(name).map(|part| part.as_str()));
            let read = if let Some(name) = part("data") {
                Token::Data(name)
            } else if let Some(text) = part("text") {
                Token::Literal(text.replace("\"\"", "\"").into())
            } else if let Some(text) = part("date") {
                Token::Literal(
                    date(text).ok_or_else(|| format!("`{whole}` is not a date such as #12/31/2026#"))?.into(),
                )
            } else if part("number").is_some() {
                let number = whole.parse::<Number>().or_else(|_| Number::from_scientific(whole));
                Token::Literal(number.map_err(|_| format!("`{whole}` has more than 28 digits"))?.into())
            } else if whole == "\"" {
                return Err("a text has no closing quote".to_owned());
            } else {
                Token::Word(whole)
            };
            Ok((read, token.get_match().range()))
        })
        .collect()
}

/// A date as VBScript writes one, with the month first or in ISO 8601. It is taken to be in UTC.
pub fn date(text: &str) -> Option<Time> {
    let text = text.trim();
    let written = |day: &str| {
        let parse = |time: &str| jiff::civil::DateTime::strptime(format!("{day} {time}"), text).ok();
        let midnight = || jiff::civil::Date::strptime(day, text).ok().map(jiff::civil::DateTime::from);
        ["%H:%M:%S", "%H:%M", "%I:%M:%S %p", "%I:%M %p"].into_iter().find_map(parse).or_else(midnight)
    };
    let civil = ["%m/%d/%Y", "%Y-%m-%d"].into_iter().find_map(written);
    civil.map(|civil| Time::from_civil(Unit::DateTime, civil, Some(0))).or_else(|| Time::parse(Unit::DateTime, text))
}
