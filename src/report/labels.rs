//! The text of a diagram's labels, how much room it takes, and where its lines break.

use everypath_core::source::starts_camel_case_word;

use everypath_core::workflow::Workflow;
use indexmap::IndexSet;

pub(super) const LETTER_WIDTH: f64 = 7.0;
pub(super) const LINE_HEIGHT: f64 = 15.0;
pub(super) const CAPTION_WIDTH: f64 = 26.0 * LETTER_WIDTH;

/// Wraps text into at most `rows` lines. It breaks at spaces, or else between the words of a name such as
/// `SendOrderToQueue`.
pub(super) fn wrap(text: &str, width: f64, rows: usize) -> Vec<String> {
    let room = ((width / LETTER_WIDTH) as usize).max(4);
    let letters: Vec<char> = text.split_whitespace().collect::<Vec<_>>().join(" ").chars().collect();
    let (mut rest, mut lines) = (letters.as_slice(), Vec::new());
    while rest.len() > room && lines.len() + 1 < rows {
        let starts_a_word = |at: &usize| {
            starts_camel_case_word(rest[at - 1], rest[*at]) || matches!(rest[at - 1], '_' | '-' | '.' | '/')
        };
        let places = || (1..=room).rev();
        let end = places().find(|at| rest[*at] == ' ').or_else(|| places().find(starts_a_word)).unwrap_or(room);
        lines.push(rest[..end].iter().collect());
        rest = rest[end..].strip_prefix(&[' ']).unwrap_or(&rest[end..]);
    }
    lines.extend((!rest.is_empty()).then(|| shortened(rest, room)));
    lines
}

fn shortened(letters: &[char], room: usize) -> String {
    if letters.len() <= room { letters.iter().collect() } else { letters[..room - 1].iter().chain(&['…']).collect() }
}

/// The caption of a diagram's arrow. One arrow can stand for several edges between the same two nodes, so their labels
/// are joined.
pub(super) fn caption(workflow: &Workflow, edges: &[usize]) -> Option<String> {
    let labels: IndexSet<&str> = edges.iter().filter_map(|at| workflow.edges[*at].label.as_deref()).collect();
    Some(Vec::from_iter(labels).join(", ").replace('_', " ")).filter(|text| !text.trim().is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_breaks_at_spaces_then_at_capitals_and_is_cut_at_the_last_line() {
        let lines = |text| wrap(text, 10.0 * LETTER_WIDTH, 2);
        assert_eq!(lines("Place the\norder"), ["Place the", "order"]);
        assert_eq!(lines("SendOrderToQueue"), ["SendOrder", "ToQueue"]);
        assert_eq!(lines("ééééééééééééééééééééééééé"), ["éééééééééé", "ééééééééé…"]);
    }
}
