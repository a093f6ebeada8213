//! Removes running headers and footers, page numbers and the table of contents.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;

use super::line::Line;
use crate::documents::builder::is_contents_entry;
use crate::documents::label::{Label, ends_sentence, pattern};

/// Only this many lines at the top and at the bottom of a page are considered as a possible header or footer.
const MAX_LINES: usize = 5;

static PAGE_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^[-– ]*(?:page )?(?:[0-9]{1,4}|[ivx]{1,5})(?: ?(?:of|/) ?[0-9]{1,4})?[-– ]*$"));
static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"[0-9]+"));

/// A key for counting how often a line recurs on a PDF's pages. A line near the top or bottom whose key occurs on
/// several pages is taken to be a page header or footer.
#[derive(PartialEq, Eq, Hash)]
enum Fingerprint {
    Text(String),
    /// The key for a line that may hold a page number, whose text therefore differs on each page. It holds the line's
    /// vertical position, and the printed number minus the actual page number. "Page 3" on page 5 and "Page 4" on page
    /// 6 both give -2, so they match.
    PageNumber(i32, i64),
}

fn fingerprints(line: &Line) -> Vec<Fingerprint> {
    let mut fingerprints = vec![Fingerprint::Text(format!("{} {}", (line.y / 4.0).round(), line.text))];
    let is_body =
        ends_sentence(&line.text) || matches!(Label::split_id(&line.text), Some((_, rest)) if rest.len() > 40);
    if !is_body {
        let mut numbers: Vec<i64> =
            NUMBER.find_iter(&line.text).filter_map(|number| number.as_str().parse().ok()).collect();
        numbers.sort_unstable();
        numbers.dedup();
        fingerprints.extend(
            numbers.into_iter().map(|number| Fingerprint::PageNumber(line.y.round() as i32, number - line.page as i64)),
        );
    }
    fingerprints
}

pub fn remove_running_lines(pages: &mut [Vec<Line>]) {
    let mut counts: FxHashMap<Fingerprint, usize> = FxHashMap::default();
    for lines in pages.iter() {
        let outer =
            lines.iter().enumerate().filter(|(index, _)| *index < MAX_LINES || index + MAX_LINES >= lines.len());
        for fingerprint in outer.flat_map(|(_, line)| fingerprints(line)) {
            *counts.entry(fingerprint).or_default() += 1;
        }
    }
    let enough = (pages.len() / 3).clamp(2, 6);
    let recurs = |line: &Line| {
        PAGE_NUMBER.is_match(&line.text)
            || fingerprints(line)
                .iter()
                .any(|fingerprint| counts.get(fingerprint).is_some_and(|&count| count >= enough))
    };
    for lines in pages {
        let footer = running_length(lines.iter().rev(), recurs);
        lines.truncate(lines.len() - footer);
        let header = running_length(lines.iter(), recurs);
        lines.drain(..header);
    }
}

/// How many lines at the top or bottom of a page are a header or footer: they recur on other pages, and a gap separates
/// them from the body.
fn running_length<'a>(from_edge: impl Iterator<Item = &'a Line>, recurs: impl Fn(&Line) -> bool) -> usize {
    let lines: Vec<&Line> = from_edge.take(MAX_LINES + 1).collect();
    let recurring = lines.iter().take(MAX_LINES).take_while(|line| recurs(line) && !is_table_header(line)).count();
    let stands_apart = |count: &usize| {
        let last = lines[count - 1];
        lines.get(*count).is_none_or(|next| (last.y - next.y).abs() > 1.6 * last.size.min(next.size))
    };
    (1..=recurring).rev().find(stands_apart).unwrap_or(0)
}

/// Whether a line looks like the header row of a table. A long table repeats that row at the top of each page, so it
/// could be mistaken for a page header and removed.
fn is_table_header(line: &Line) -> bool {
    line.is_bold() && line.phrases().count() > 1 && !line.text.contains(|c: char| c.is_ascii_digit())
}

pub fn remove_contents(lines: &mut Vec<Line>) {
    // How many lines without a page number may come between two entries of a table of contents, since an entry may
    // wrap. After more, the contents are taken to have ended.
    const SLACK: usize = 2;
    let mut keep = vec![true; lines.len()];
    let mut last_entry: Option<usize> = None;
    for (index, line) in lines.iter().enumerate() {
        let open = last_entry.filter(|last| index - last <= SLACK + 1);
        let is_title = ["contents", "table of contents"].iter().any(|title| line.text.eq_ignore_ascii_case(title));
        if is_title || is_contents_entry(&line.text) || open.is_some() && ends_in_page_number(line) {
            keep[open.unwrap_or(index)..=index].fill(false);
            last_entry = Some(index);
        }
    }
    let mut keep = keep.into_iter();
    lines.retain(|_| keep.next().unwrap_or(true));
}

fn ends_in_page_number(line: &Line) -> bool {
    line.phrases().skip(1).last().is_some_and(|phrase| PAGE_NUMBER.is_match(&super::line::join(phrase)))
}
