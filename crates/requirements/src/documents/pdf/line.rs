//! The pieces of positioned text (runs) that are extracted from a PDF, and the lines that they form.

use crate::documents::builder::clean;
use crate::documents::label::Label;

/// A horizontal gap wider than this many times the font size separates two pieces of text, such as table cells, and is
/// not just a space between words.
pub const WIDE_GAP: f32 = 0.9;

/// Text in one font. Lengths are in points, and `y` is the baseline's height on the page.
#[derive(Clone)]
pub struct TextRun {
    pub text: String,
    pub left: f32,
    pub right: f32,
    pub y: f32,
    pub size: f32,
    pub bold: bool,
    /// The id by which a tagged (accessible) PDF links this text to its logical structure. Pieces of text with the same
    /// id are in the same paragraph.
    pub content_id: Option<i64>,
}

impl TextRun {
    /// Splits this piece of text in two, for when PDF extraction has merged two table cells. `self` keeps the left
    /// part, and the right part is returned. The split is at the space nearest to the coordinate `x`, or just after an
    /// ID or list number if the text starts with one. Returns `None` if the text has no space.
    pub fn split_near(&mut self, x: f32) -> Option<TextRun> {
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
        let rest = TextRun { text: self.text.split_off(space), left: x, ..*self };
        self.right = x - self.size;
        Some(rest)
    }
}

pub struct Line {
    pub page: usize,
    /// The line's pieces of text from left to right. There is at least one.
    pub runs: Vec<TextRun>,
    pub text: String,
    pub y: f32,
    /// The font size of the line's longest piece of text.
    pub size: f32,
    /// The right margin of the page column that the line is in: the furthest right that any line in that column
    /// reaches.
    pub margin: f32,
}

impl Line {
    pub fn new(page: usize, mut runs: Vec<TextRun>) -> Option<Self> {
        runs.sort_by(|a, b| a.left.total_cmp(&b.left));
        // Some programs imitate bold by drawing the same text twice in almost the same place, so such duplicates are
        // removed.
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

    /// How far this line stands below `above`, if they are in the same column of the same page.
    pub fn drop_from(&self, above: &Line) -> Option<f32> {
        (self.page == above.page && self.y < above.y).then_some(above.y - self.y)
    }

    /// The line's pieces of text, in groups that are separated by gaps wider than `WIDE_GAP`.
    pub fn phrases(&self) -> impl Iterator<Item = &[TextRun]> {
        self.runs.chunk_by(|a, b| b.left - a.right <= WIDE_GAP * self.size)
    }

    /// Whether the line starts with a bullet, number or ID that a wide gap separates from the text after it.
    pub fn has_hanging_label(&self) -> bool {
        let mut phrases = self.phrases();
        phrases.next().is_some_and(|first| Label::whole(&clean(&join(first))).is_some()) && phrases.next().is_some()
    }
}

/// Groups a page's pieces of text into lines, from the top down.
pub fn lines(page: usize, mut runs: Vec<TextRun>) -> Vec<Line> {
    runs.sort_by(|a, b| b.y.total_cmp(&a.y));
    let mut groups: Vec<Vec<TextRun>> = Vec::new();
    for run in runs {
        match groups.last_mut() {
            Some(group) if group[0].y - run.y <= 0.35 * run.size.max(group[0].size) => group.push(run),
            _ => groups.push(vec![run]),
        }
    }
    groups.into_iter().filter_map(|runs| Line::new(page, runs)).collect()
}

pub fn join<'a>(runs: impl IntoIterator<Item = &'a TextRun>) -> String {
    let mut text = String::new();
    let mut edge = f32::INFINITY;
    for run in runs {
        let apart = run.left - edge > 0.12 * run.size && !run.text.starts_with([',', '.', ';', ')']);
        // Word draws second-level bullets as the letter "o", so a lone "o" at the start of a line becomes a bullet.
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
