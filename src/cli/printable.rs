//! Keeps control characters in users' text away from the terminal.

/// Replaces each control character, other than a line break or a tab, with the replacement character.
pub(super) fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "\u{fffd}")
}
