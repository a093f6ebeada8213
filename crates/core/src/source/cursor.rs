//! A cursor over a list of tokens, for parsers that split their whole text into tokens before parsing it.

use std::ops::Range;

/// The tokens of a text, each with the bytes that it spans, and how far a parser has read them.
pub struct TokenCursor<'a, T> {
    text: &'a str,
    tokens: Vec<(T, Range<usize>)>,
    position: usize,
}

impl<'a, T> TokenCursor<'a, T> {
    pub fn new(text: &'a str, tokens: Vec<(T, Range<usize>)>) -> Self {
        Self { text, tokens, position: 0 }
    }

    /// How many tokens have been read.
    pub fn position(&self) -> usize {
        self.position
    }

    pub fn move_to(&mut self, position: usize) {
        self.position = position;
    }

    pub fn is_at_end(&self) -> bool {
        self.position >= self.tokens.len()
    }

    /// The token that is `ahead` tokens after the next one, so that `peek(0)` is the next token.
    pub fn peek(&self, ahead: usize) -> Option<&T> {
        self.tokens.get(self.position + ahead).map(|(token, _)| token)
    }

    pub fn skip(&mut self, count: usize) {
        self.position += count;
    }

    /// Moves past the next token if `read` gives a value for it, and returns that value.
    pub fn take<U>(&mut self, read: impl FnOnce(&T) -> Option<U>) -> Option<U> {
        let value = read(self.peek(0)?)?;
        self.position += 1;
        Some(value)
    }

    /// Moves past the next token if it equals `wanted`, and says whether it did.
    pub fn eat(&mut self, wanted: &T) -> bool
    where
        T: PartialEq,
    {
        self.take(|token| (token == wanted).then_some(())).is_some()
    }

    /// The byte at which the next token starts, or the length of the text if there is none.
    pub fn offset(&self) -> usize {
        self.tokens.get(self.position).map_or(self.text.len(), |(_, span)| span.start)
    }

    /// The next token as it is written.
    pub fn next_text(&self) -> Option<&'a str> {
        self.tokens.get(self.position).map(|(_, span)| &self.text[span.clone()])
    }

    /// The text of the tokens that have been read since an earlier [position](Self::position).
    pub fn text_since(&self, start: usize) -> &'a str {
        match &self.tokens[start..self.position] {
            [] => "",
            [(_, first), ..] => &self.text[first.start..self.tokens[self.position - 1].1.end],
        }
    }
}
