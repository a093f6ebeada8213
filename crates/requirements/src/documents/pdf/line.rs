//! Runs of text, and the lines that they form.

use crate::documents::flow::clean;
use crate::documents::label::Label;

/// A gap wider than this, in ems, is more than a space.
pub const WIDE_GAP: f32 = 0.9;

/// Text in one font. Lengths are in points, and `y` is the baseline's height on the page.
#[derive(Clone)]
pub struct Run {
    pub text: String,
    pub left: f32,
    pub right: f32,
    pub y: f32,
    pub size: f32,
    pub bold: bool,
    /// In a tagged PDF, the piece of content that it belongs to. One piece never spans two paragraphs.
    pub piece: Option<i64>,
}

impl Run {
    /// Cuts off and returns the words from about `x` onward, or those after an ID.
    pub fn split_near(&mut self, x: f32) -> Option<Run> {
        let opens_with_id = self.text.split(' ').next().and_then(Label::whole).is_some();
        let estimate = if opens_with_id {
            0
        } else {
            ((x - self.left) / (self.right - self.left) * self.text.len() as f32) as usize
        };
        let space = self
            .text
            .trim_end()
            .match_indices(' ')
            .map(|(index, _)| index)
            .min_by_key(|index| (index + 1).abs_diff(estimate))?;
        let rest = Run { text: self.text.split_off(space), left: x, ..*self };
        self.right = x - self.size;
        Some(rest)
    }
}

pub struct Line {
    pub page: usize,
    /// From left to right; never empty.
    pub runs: Vec<Run>,
    pub text: String,
    pub y: f32,
    /// The size of most of its text.
    pub size: f32,
    /// How far to the right the text of its column reaches.
    pub margin: f32,
}

impl Line {
    pub fn new(page: usize, mut runs: Vec<Run>) -> Option<Self> {
        runs.sort_by(|a, b| a.left.total_cmp(&b.left));
        // Some programs make bold by drawing the text twice.
        runs.dedup_by(|b, a| a.text == b.text && b.left - a.left < 1.0);
        let main = runs.iter().max_by_key(|run| run.text.len())?;
        let (y, size) = (main.y, main.size);
        Some(Self { page, text: join(&runs), runs, y, size, margin: 0.0 })
    }

    pub fn left(&self) -> f32 {
        self.runs[0].left
    }

    pub fn right(&self) -> f32 {
        self.runs[self.runs.len() - 1].right
    }

    pub fn is_bold(&self) -> bool {
        self.runs.iter().any(|run| run.bold)
            && self.runs.iter().all(|run| run.bold || !run.text.contains(char::is_alphabetic))
    }

    /// How far below `above` it stands, if they are in the same column of the same page.
    pub fn drop_from(&self, above: &Line) -> Option<f32> {
        (self.page == above.page && self.y < above.y).then_some(above.y - self.y)
    }

    /// Its runs, grouped by the wide gaps between them.
    pub fn phrases(&self) -> impl Iterator<Item = &[Run]> {
        self.runs.chunk_by(|a, b| b.left - a.right <= WIDE_GAP * self.size)
    }

    /// Whether it opens with a label that a wide gap sets apart from the text.
    pub fn has_hanging_label(&self) -> bool {
        let mut phrases = self.phrases();
        phrases.next().is_some_and(|first| Label::whole(&clean(&join(first))).is_some()) && phrases.next().is_some()
    }
}

/// The lines of a page, from the top.
pub fn lines(page: usize, mut runs: Vec<Run>) -> Vec<Line> {
    runs.sort_by(|a, b| b.y.total_cmp(&a.y));
    let mut groups: Vec<Vec<Run>> = Vec::new();
    for run in runs {
        match groups.last_mut() {
            Some(group) if group[0].y - run.y <= 0.35 * run.size.max(group[0].size) => group.push(run),
            _ => groups.push(vec![run]),
        }
    }
    groups.into_iter().filter_map(|runs| Line::new(page, runs)).collect()
}

pub fn join<'a>(runs: impl IntoIterator<Item = &'a Run>) -> String {
    let mut text = String::new();
    let mut edge = f32::INFINITY;
    for run in runs {
        let apart = run.left - edge > 0.12 * run.size && !run.text.starts_with([',', '.', ';', ')']);
        // Word draws the bullets of a list's second level as this letter.
        if apart && text.trim() == "o" {
            text = "•".into();
        }
        if apart && !text.ends_with(' ') {
            text.push(' ');
        }
        text.push_str(&run.text);
        edge = run.right;
    }
    text.trim_matches([' ', '\u{200B}', '\u{A0}']).into()
}
