//! A cursor over the characters of a JSONPath or of a call of an intrinsic function.

use everypath_core::expr::{Number, Value};

const MAX_DEPTH: usize = 32;

pub(super) type Parsed<T> = Result<T, String>;

pub(super) struct Cursor<'a> {
    pub rest: &'a str,
    depth: usize,
}

impl<'a> Cursor<'a> {
    /// Calls the parser `read` on `source`, and fails if any text is left over.
    pub fn whole<T>(source: &'a str, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let mut cursor = Self { rest: source.trim(), depth: 0 };
        let result = read(&mut cursor)?;
        if cursor.rest.is_empty() { Ok(result) } else { Err(cursor.expected("the end")) }
    }

    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_DEPTH {
            return Err(format!("it is nested more than {MAX_DEPTH} deep"));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    pub fn expected(&self, what: &str) -> String {
        match self.rest {
            "" => format!("expected {what} at the end"),
            rest => format!("expected {what} before `{}`", rest.chars().take(20).collect::<String>()),
        }
    }

    /// Consumes `token` if it comes next, with no space before it.
    pub fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    pub fn skip_spaces(&mut self) {
        self.rest = self.rest.trim_start();
    }

    /// Skips spaces, and then consumes `token` if it comes next.
    pub fn token(&mut self, token: &str) -> bool {
        self.skip_spaces();
        self.eat(token)
    }

    pub fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.token(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(|letter| !wanted(letter)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    /// Reads up to the first unescaped character for which `end` holds. Backslashes are kept.
    pub fn until(&mut self, end: impl Fn(char) -> bool) -> &'a str {
        let escaped = std::cell::Cell::new(false);
        self.take_while(|letter| escaped.replace(letter == '\\' && !escaped.get()) || !end(letter))
    }

    /// Reads a quoted text, if one comes next, and gives what is between the quotes. Backslashes are kept.
    pub fn quoted(&mut self) -> Parsed<Option<&'a str>> {
        let Some(quote) = ["'", "\""].into_iter().find(|quote| self.token(quote)) else {
            return Ok(None);
        };
        let inside = self.until(|letter| quote.starts_with(letter));
        self.expect(quote).map(|()| Some(inside))
    }

    /// Reads items that are separated by commas, up to and including the token `close`.
    pub fn listed<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.token(close) {
            if !items.is_empty() && !self.eat(",") {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
            self.skip_spaces();
            items.push(self.nested(&mut item)?);
        }
        Ok(items)
    }

    /// Reads a number, a boolean or null.
    pub fn constant(&mut self) -> Parsed<Value> {
        let expected = self.expected("a value");
        match self.take_while(|letter| letter.is_ascii_alphanumeric() || "+-.".contains(letter)) {
            "true" => Ok(Value::TRUE),
            "false" => Ok(Value::FALSE),
            "null" => Ok(Value::Null),
            word => {
                word.parse::<Number>().or_else(|_| Number::from_scientific(word)).map(Value::from).or(Err(expected))
            }
        }
    }
}

/// Removes from `text` each backslash that escapes a symbol. A backslash before a letter or a digit stays.
pub(super) fn unescaped(text: &str) -> String {
    let mut letters = text.chars().peekable();
    let mut plain = String::with_capacity(text.len());
    while let Some(letter) = letters.next() {
        plain.push(letters.next_if(|next| letter == '\\' && !next.is_alphanumeric()).unwrap_or(letter));
    }
    plain
}
