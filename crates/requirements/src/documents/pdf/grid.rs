//! Finds where a table in a PDF ends and where its columns are, from its gutters: the vertical strips that no text
//! crosses.

use super::line::{Line, TextRun, WIDE_GAP, join};
use crate::documents::builder::clean;
use crate::documents::label::Label;

const MAX_COLUMNS: usize = 64;
/// Two x coordinates that differ by less than this many points count as aligned, as when checking whether text starts
/// at the left edge of a table column.
const TOLERANCE: f32 = 1.5;

#[derive(Clone, Copy)]
struct Span {
    left: f32,
    right: f32,
}

impl Span {
    fn covers(self, other: Self) -> bool {
        self.left < other.left && self.right > other.right
    }
}

/// A strip down the table in which there is no text.
struct Gutter {
    span: Span,
    /// Whether this empty strip surely separates two columns, because the table's first line or several lines have text
    /// on both sides of it. Otherwise it may be only a tab inside one cell.
    is_certain: bool,
}

pub struct Grid {
    /// The gutters between the columns, from left to right.
    gutters: Vec<Gutter>,
    /// The horizontal ranges that the table's text has occupied so far, leaving out any range that lies inside another.
    /// If a later line has a gap inside one of these ranges, text runs across that gap higher up, so it cannot be a
    /// boundary between columns.
    widest: Vec<Span>,
    left: f32,
    size: f32,
    has_ids: bool,
    /// How many lines the table takes up.
    pub length: usize,
}

impl Grid {
    /// Checks whether a table starts at the first of a PDF's `lines`. If so, returns the positions of its columns and
    /// how many lines it takes up.
    pub fn find(lines: &[Line]) -> Option<Self> {
        let (start, first) = lines.iter().enumerate().take(3).find(|(_, line)| opens_table(line))?;
        if !lines[..=start].windows(2).all(|pair| is_top_of_header(&pair[0], &pair[1], first)) {
            return None;
        }
        let mut grid = Self {
            gutters: Vec::new(),
            widest: Vec::new(),
            left: first.left(),
            size: first.size,
            has_ids: false,
            length: start,
        };
        grid.fit(&grid.spans(first));
        for line in &lines[..start] {
            grid.record_gaps_across(line, first);
        }
        for gutter in &mut grid.gutters {
            gutter.is_certain = true;
        }
        let mut divided = 1;
        for pair in lines[start..].windows(2) {
            let spans = grid.spans(&pair[1]);
            if grid.is_crossed(&spans) && grid.opens_with_id(&pair[1]) {
                grid.length += 1;
                continue;
            }
            if grid.ends_at(&pair[0], &pair[1], &spans) {
                break;
            }
            grid.fit(&spans);
            grid.has_ids = grid.has_ids || first_word_is_id(&pair[1]);
            if is_interleaved(&pair[0], &pair[1]) {
                grid.record_gaps_across(&pair[0], &pair[1]);
            }
            divided += usize::from(spans.len() > 1);
        }
        let is_lone_row = first.has_hanging_label() && grid.gutters.len() > 1;
        let is_header = first.is_bold() && grid.length > 2;
        (divided > 1 || is_lone_row || is_header).then_some(grid)
    }

    /// The text of `line` in each column.
    pub fn cells(&self, line: &Line) -> Vec<String> {
        let mut columns: Vec<Vec<TextRun>> = vec![Vec::new(); self.gutters.len() + 1];
        for mut run in line.runs.iter().cloned() {
            let column_of = |run: &TextRun| {
                self.gutters.partition_point(|gutter| gutter.span.left + gutter.span.right < run.left + run.right)
            };
            // PDF extraction may merge the text of two neighbouring cells into one piece, so a piece that spans a gap
            // between columns is split there.
            for gutter in &self.gutters {
                if (Span { left: run.left, right: run.right }).covers(gutter.span)
                    && let Some(rest) = run.split_near(gutter.span.right)
                {
                    columns[column_of(&run)].push(std::mem::replace(&mut run, rest));
                }
            }
            columns[column_of(&run)].push(run);
        }
        columns.iter().map(join).collect()
    }

    /// Groups a line's pieces of text into those that belong to one cell. A new group starts after a wide gap, or after
    /// a narrow one that ends just where a column begins.
    fn phrases<'a>(&self, line: &'a Line) -> impl Iterator<Item = &'a [TextRun]> {
        line.runs.chunk_by(move |a, b| {
            let gap = (b.left - a.right) / line.size;
            let at_column = self.gutters.iter().any(|gutter| (gutter.span.right - b.left).abs() < TOLERANCE);
            let after_bullet = || Label::whole(&clean(&a.text)) == Some(Label::Bullet) && gap < 2.0 && !at_column;
            gap <= if at_column { 0.2 } else { WIDE_GAP } || after_bullet()
        })
    }

    fn spans(&self, line: &Line) -> Vec<Span> {
        self.phrases(line).map(|runs| Span { left: runs[0].left, right: runs[runs.len() - 1].right }).collect()
    }

    /// Whether the table ends before `line`. It does if the line's text runs across a gap between columns, or if it
    /// looks like a paragraph or a heading.
    fn ends_at(&self, above: &Line, line: &Line, spans: &[Span]) -> bool {
        let in_first_column =
            spans.len() == 1 && self.gutters.first().is_some_and(|gutter| spans[0].left < gutter.span.left);
        let set_apart = line.drop_from(above).is_none_or(|drop| drop > 1.7 * self.size);
        let outdented = line.left() < self.left - 2.0 * TOLERANCE && self.length > 1;
        let is_prose =
            in_first_column && (set_apart || outdented && line.size > self.size) && Label::whole(&line.text).is_none();
        let is_heading =
            line.size > 1.15 * self.size && (in_first_column || line.has_hanging_label() && spans.len() == 2);
        self.is_crossed(spans) || is_prose || is_heading
    }

    /// Whether a line starts with an ID such as "FR-1" in the way that a table row does. Such a line stays in the table
    /// even if its text runs across columns, since PDF extraction may merge cells that are close together.
    fn opens_with_id(&self, line: &Line) -> bool {
        let is_in_place =
            self.has_ids && line.size == self.size && !line.is_bold() && line.left() - self.left < line.size;
        first_word_is_id(line) && (is_in_place || line.has_hanging_label())
    }

    fn is_crossed(&self, spans: &[Span]) -> bool {
        spans.iter().any(|span| self.gutters.iter().any(|gutter| gutter.is_certain && span.covers(gutter.span)))
    }

    /// Adds one line to the table. `spans` are the horizontal ranges that the line's text occupies. The empty strips
    /// between columns are narrowed so that they do not overlap this text, and new gaps in the line are recorded as
    /// possible column boundaries.
    fn fit(&mut self, spans: &[Span]) {
        for &span in spans {
            self.left = self.left.min(span.left);
            self.gutters.retain(|gutter| !span.covers(gutter.span));
            for Gutter { span: gutter, .. } in &mut self.gutters {
                if span.left <= gutter.left && span.right > gutter.left {
                    gutter.left = span.right;
                } else if span.right >= gutter.right && span.left < gutter.right {
                    gutter.right = span.left;
                }
            }
        }
        for pair in spans.windows(2) {
            self.record_gap(Span { left: pair[0].right, right: pair[1].left });
        }
        for &span in spans {
            self.widest.retain(|other| span.left > other.left || span.right < other.right);
            if self.widest.len() < MAX_COLUMNS
                && !self.widest.iter().any(|other| other.left <= span.left && other.right >= span.right)
            {
                self.widest.push(span);
            }
        }
        self.length += 1;
    }

    /// Looks for column boundaries in two lines taken together. This is needed when cells are centred vertically,
    /// because the text of neighbouring cells is then on different lines.
    fn record_gaps_across(&mut self, above: &Line, below: &Line) {
        let mut spans = [self.spans(above), self.spans(below)].concat();
        spans.sort_by(|a, b| a.left.total_cmp(&b.left));
        let mut reach = f32::INFINITY;
        for (index, span) in spans.into_iter().enumerate() {
            if span.left > reach + TOLERANCE {
                self.record_gap(Span { left: reach, right: span.left });
            }
            reach = if index == 0 { span.right } else { reach.max(span.right) };
        }
    }

    /// Records a horizontal gap between two pieces of text as evidence of a boundary between table columns. If it
    /// overlaps exactly one boundary seen earlier, that boundary is confirmed. If it overlaps none, and no earlier text
    /// runs across it, it is added as an unconfirmed boundary.
    fn record_gap(&mut self, gap: Span) {
        let first = self.gutters.partition_point(|gutter| gutter.span.right <= gap.left);
        let end = self.gutters.partition_point(|gutter| gutter.span.left < gap.right);
        if end == first + 1 {
            let known = self.gutters[first].span;
            let span = Span { left: known.left.max(gap.left), right: known.right.min(gap.right) };
            self.gutters[first] = Gutter { span, is_certain: true };
        } else if end == first && self.gutters.len() < MAX_COLUMNS && !self.widest.iter().any(|text| text.covers(gap)) {
            self.gutters.insert(first, Gutter { span: gap, is_certain: false });
        }
    }
}

/// Whether a line could be a table's first row, because it has several pieces of text with wide gaps between them. A
/// leading bullet, number or ID does not count as a piece.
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

/// Whether `line` is an upper line of a header cell that wraps over several lines, above the line `header` that has the
/// other header cells. `below` is the line after `line`.
fn is_top_of_header(line: &Line, below: &Line, header: &Line) -> bool {
    let is_close =
        |drop: f32| is_interleaved(line, below) || drop < 1.8 * line.size && line.is_bold() && header.is_bold();
    line.size == header.size && line.left() > header.runs[0].right && below.drop_from(line).is_some_and(is_close)
}

fn is_interleaved(above: &Line, below: &Line) -> bool {
    below.drop_from(above).is_some_and(|drop| drop < 0.9 * above.size.min(below.size))
}

fn first_word_is_id(line: &Line) -> bool {
    matches!(line.text.split(' ').next().and_then(Label::whole), Some(Label::Id(_)))
}
