//! Finds how far a table reaches, and its columns, from the gutters that no text crosses.

use super::line::{Line, Run, WIDE_GAP, join};
use crate::documents::flow::clean;
use crate::documents::label::Label;

const MAX_COLUMNS: usize = 64;
/// How far apart, in points, two things may be and still line up.
const TOLERANCE: f32 = 1.5;

#[derive(Clone, Copy)]
struct Span {
    left: f32,
    right: f32,
}

pub struct Grid {
    /// From left to right.
    gutters: Vec<Span>,
    left: f32,
    size: f32,
    /// How many lines it takes up.
    pub length: usize,
}

impl Grid {
    /// The table that begins at the first of `lines`, if one does.
    pub fn find(lines: &[Line]) -> Option<Self> {
        let first = lines.first().filter(|line| opens_table(line))?;
        let mut grid = Self { gutters: Vec::new(), left: first.left(), size: first.size, length: 1 };
        grid.fit(&grid.spans(first));
        let mut divided = 1;
        for pair in lines.windows(2) {
            let spans = grid.spans(&pair[1]);
            if grid.ends_at(&pair[0], &pair[1], &spans) {
                break;
            }
            grid.fit(&spans);
            grid.length += 1;
            divided += usize::from(spans.len() > 1);
        }
        let is_lone_row = first.has_hanging_label() && grid.gutters.len() > 1;
        let is_header = first.is_bold() && grid.length > 2;
        (divided > 1 || is_lone_row || is_header).then_some(grid)
    }

    /// The text of `line` in each column.
    pub fn cells(&self, line: &Line) -> Vec<String> {
        let mut columns: Vec<Vec<&Run>> = vec![Vec::new(); self.gutters.len() + 1];
        for phrase in self.phrases(line) {
            let middle = phrase[0].left + phrase[phrase.len() - 1].right;
            columns[self.gutters.partition_point(|gutter| gutter.left + gutter.right < middle)].extend(phrase);
        }
        columns.into_iter().map(join).collect()
    }

    /// Runs part at a wide gap, or at a narrow one that ends just where a column begins.
    fn phrases<'a>(&self, line: &'a Line) -> impl Iterator<Item = &'a [Run]> {
        line.runs.chunk_by(move |a, b| {
            let gap = (b.left - a.right) / line.size;
            let at_column = self.gutters.iter().any(|gutter| (gutter.right - b.left).abs() < TOLERANCE);
            let after_bullet = || Label::whole(&clean(&a.text)) == Some(Label::Bullet) && gap < 2.0 && !at_column;
            gap <= if at_column { 0.2 } else { WIDE_GAP } || after_bullet()
        })
    }

    fn spans(&self, line: &Line) -> Vec<Span> {
        self.phrases(line).map(|runs| Span { left: runs[0].left, right: runs[runs.len() - 1].right }).collect()
    }

    fn ends_at(&self, above: &Line, line: &Line, spans: &[Span]) -> bool {
        let covers = |span: &Span, gutter: &Span| span.left < gutter.left && span.right > gutter.right;
        let crosses = spans.iter().any(|span| self.gutters.iter().any(|gutter| covers(span, gutter)));
        let in_first_column =
            spans.len() == 1 && self.gutters.first().is_some_and(|gutter| spans[0].left < gutter.left);
        let set_apart = line.drop_from(above).is_none_or(|drop| drop > 1.7 * self.size);
        let outdented = line.left() < self.left - 2.0 * TOLERANCE && self.length > 1;
        let is_prose =
            in_first_column && (set_apart || outdented && line.size > self.size) && Label::whole(&line.text).is_none();
        let is_heading =
            line.size > 1.15 * self.size && (in_first_column || line.has_hanging_label() && spans.len() == 2);
        crosses || is_prose || is_heading
    }

    /// Narrows the gutters to what `spans` leave free, and adds those that they show for the first time.
    fn fit(&mut self, spans: &[Span]) {
        for span in spans {
            self.left = self.left.min(span.left);
            for gutter in &mut self.gutters {
                if span.left <= gutter.left && span.right > gutter.left {
                    gutter.left = span.right;
                } else if span.right >= gutter.right && span.left < gutter.right {
                    gutter.right = span.left;
                }
            }
        }
        for gap in spans.windows(2).map(|pair| Span { left: pair[0].right, right: pair[1].left }) {
            let first = self.gutters.partition_point(|gutter| gutter.right <= gap.left);
            let end = self.gutters.partition_point(|gutter| gutter.left < gap.right);
            if end == first + 1 {
                let gutter = &mut self.gutters[first];
                *gutter = Span { left: gutter.left.max(gap.left), right: gutter.right.min(gap.right) };
            } else if end == first && self.gutters.len() < MAX_COLUMNS && self.is_new_gutter(first) {
                self.gutters.insert(first, gap);
            }
        }
    }

    /// Past its first rows, a gap inside a column is a tab or stretched text, unless a column opens at the edge.
    fn is_new_gutter(&self, index: usize) -> bool {
        self.length < 3 || index == 0 || index == self.gutters.len() && self.gutters.len() > 1
    }
}

/// A line with text side by side, other than a label before its paragraph.
fn opens_table(line: &Line) -> bool {
    let texts: Vec<String> = line.phrases().take(4).map(|phrase| clean(&join(phrase))).collect();
    let is_number = |text: &str| text.len() <= 2 && text.chars().all(|c| c.is_ascii_digit());
    let labels = match texts.as_slice() {
        [first, second, ..] if Label::whole(first) == Some(Label::Bullet) => {
            1 + usize::from(Label::whole(second).is_some())
        }
        [first, ..] => {
            usize::from(Label::whole(first).is_some() || is_number(first) || first == "o" || first.ends_with(':'))
        }
        [] => 0,
    };
    texts.len() > labels + 1
}
