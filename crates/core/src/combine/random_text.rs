//! Random texts that match a regular expression.

use std::ops::RangeInclusive;

use fastrand::Rng;
use regex_syntax::hir::{Class, Hir, HirKind};

use crate::expr::Pattern;

/// In a generated text, an unbounded repetition such as `*` or `+` repeats at most this many times more than its
/// minimum.
const MAX_EXTRA_REPEATS: u32 = 8;
const PRINTABLE: RangeInclusive<char> = ' '..='~';

#[derive(Clone, Debug)]
pub struct RandomText {
    pub source: String,
    /// The pattern anchored at both ends, so that it must match a whole text.
    pub whole: Pattern,
    tree: Hir,
}

impl RandomText {
    pub fn new(source: &str) -> Result<Self, String> {
        Pattern::new(source)?;
        let whole = Pattern::new(&format!("^(?:{source})$"))?;
        let tree = regex_syntax::parse(source).map_err(|error| error.to_string())?;
        Ok(Self { source: source.to_owned(), whole, tree })
    }

    /// Draws a text. Anchors and word boundaries are ignored, so the text may fail to match a pattern that relies on
    /// them.
    pub fn draw(&self, rng: &mut Rng) -> String {
        let mut text = String::new();
        spell(&self.tree, rng, &mut text);
        text
    }
}

fn spell(tree: &Hir, rng: &mut Rng, text: &mut String) {
    match tree.kind() {
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(literal) => text.push_str(&String::from_utf8_lossy(&literal.0)),
        HirKind::Class(Class::Unicode(class)) => {
            text.extend(letter(class.iter().map(|range| range.start()..=range.end()).collect(), rng))
        }
        HirKind::Class(Class::Bytes(class)) => {
            text.extend(letter(class.iter().map(|range| range.start().into()..=range.end().into()).collect(), rng));
        }
        HirKind::Repetition(repetition) => {
            let most = repetition.max.unwrap_or(repetition.min.saturating_add(MAX_EXTRA_REPEATS));
            (0..rng.u32(repetition.min..=most)).for_each(|_| spell(&repetition.sub, rng, text));
        }
        HirKind::Capture(capture) => spell(&capture.sub, rng, text),
        HirKind::Concat(parts) => parts.iter().for_each(|part| spell(part, rng, text)),
        HirKind::Alternation(options) => spell(&options[rng.u32(..options.len() as u32) as usize], rng, text),
    }
}

/// Draws a character from a class. Printable ASCII is preferred, so that `\d` gives the digits that people expect.
fn letter(ranges: Vec<RangeInclusive<char>>, rng: &mut Rng) -> Option<char> {
    let ascii = ranges.iter().take_while(|range| range.start().is_ascii());
    let printable: Vec<char> = PRINTABLE.filter(|letter| ascii.clone().any(|range| range.contains(letter))).collect();
    rng.choice(printable).or_else(|| rng.choice(ranges).map(|range| rng.char(range)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drawn_texts_match_their_pattern() {
        let mut rng = Rng::with_seed(0);
        for source in [r"TR-\d{4}", r"^[a-z]+@(example|test)\.com$", r"[α-ω]{2,5}.?", r"(?i)ab*\w\s"] {
            let pattern = RandomText::new(source).unwrap();
            for _ in 0..50 {
                let text = pattern.draw(&mut rng);
                assert!(pattern.whole.occurs_in(&text), "{source}: {text}");
            }
        }
    }
}
