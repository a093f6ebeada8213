//! Divides the lines of a table into rows, even where cells wrap, are centred or continue on the next page.

use super::grid::Grid;
use super::hyphens::Vocabulary;
use super::line::Line;
use crate::documents::builder::{STRUCK, begins_passage, clean};
use crate::documents::label::{Label, ends_sentence, starts_lowercase};
use crate::documents::{Position, Row};

/// A line of a table, cut into its columns.
struct TableLine<'a> {
    line: &'a Line,
    cells: Vec<String>,
}

pub fn rows(grid: &Grid, lines: &[Line], words: &Vocabulary) -> Vec<Row> {
    let slices =
        without_repeated_header(lines.iter().map(|line| TableLine { line, cells: grid.cells(line) }).collect());
    let table = TableLines { leading: leading(&slices), slices };
    let mut starts = table.row_starts();
    starts.push(table.slices.len());
    starts.windows(2).map(|pair| table.row(&table.slices[pair[0]..pair[1]], words)).collect()
}

fn without_repeated_header(slices: Vec<TableLine>) -> Vec<TableLine> {
    let mut kept: Vec<TableLine> = Vec::new();
    for page in slices.into_iter().fold(Vec::<Vec<TableLine>>::new(), by_page) {
        let repeated = page.iter().zip(&kept).take_while(|(slice, first)| slice.cells == first.cells).count();
        kept.extend(page.into_iter().skip(repeated));
    }
    kept
}

fn by_page<'a>(mut pages: Vec<Vec<TableLine<'a>>>, slice: TableLine<'a>) -> Vec<Vec<TableLine<'a>>> {
    match pages.last_mut() {
        Some(page) if page[0].line.page == slice.line.page => page.push(slice),
        _ => pages.push(vec![slice]),
    }
    pages
}

/// The vertical distance, in points, between two wrapped lines within one table cell. Lines of different rows are
/// further apart, so this is estimated as the smallest distance between successive lines in any column.
fn leading(slices: &[TableLine]) -> f32 {
    let size = slices[slices.len() / 2].line.size;
    let drops = (0..slices[0].cells.len()).flat_map(|column| {
        let filled: Vec<&Line> =
            slices.iter().filter(|slice| !slice.cells[column].is_empty()).map(|slice| slice.line).collect();
        filled.windows(2).filter_map(|pair| pair[1].drop_from(pair[0])).collect::<Vec<_>>()
    });
    drops.filter(|drop| *drop > size).fold(1.7 * size, f32::min)
}

struct TableLines<'a> {
    slices: Vec<TableLine<'a>>,
    leading: f32,
}

impl TableLines<'_> {
    fn filled(&self, column: usize) -> impl Iterator<Item = (usize, &str)> {
        self.slices
            .iter()
            .map(move |slice| slice.cells[column].as_str())
            .enumerate()
            .filter(|(_, text)| !text.is_empty())
    }

    fn drop_before(&self, index: usize) -> Option<f32> {
        self.slices[index].line.drop_from(self.slices[index - 1].line)
    }

    fn is_wide(&self, drop: f32) -> bool {
        drop > 1.15 * self.leading
    }

    fn row_starts(&self) -> Vec<usize> {
        let anchors = self.anchors();
        if !self.is_centred(&anchors) {
            return anchors;
        }
        let cuts = anchors.windows(2).map(|pair| self.widest_gap(pair[0], pair[1]));
        std::iter::once(0).chain(cuts).collect()
    }

    /// For each table row, the index of one line that surely belongs to it, called its *anchor*. That is the line on
    /// which the row's ID starts, or its leftmost cell if the table has no IDs.
    fn anchors(&self) -> Vec<usize> {
        let is_label = |text: &str| {
            text.ends_with('-')
                || text.starts_with(STRUCK)
                || Label::whole(&clean(text)).is_some_and(|label| label != Label::Bullet)
        };
        let holds_ids = |column: &usize| {
            self.filled(*column).filter(|(_, text)| is_label(text)).count() * 2 >= self.filled(*column).count().max(1)
        };
        let id_column = (0..self.slices[0].cells.len().min(2)).find(holds_ids);
        let mut anchors = vec![0];
        let mut above: Option<(usize, &str)> = None;
        for (index, text) in self.filled(id_column.unwrap_or(0)) {
            let wraps = above.is_some_and(|(above, above_text)| {
                let close =
                    self.slices[index].line.drop_from(self.slices[above].line).is_some_and(|drop| !self.is_wide(drop));
                above_text.ends_with(['-', '_']) && above_text.len() > 1
                    || close && !is_label(text) && self.runs_on(index)
            });
            let is_header = above.is_none() && !is_label(text);
            if index > 0 && !wraps && !is_header {
                anchors.push(index);
            }
            above = Some((index, text));
        }
        if id_column.is_some() {
            anchors.extend((1..self.slices.len()).filter(|&index| self.is_subheading(index)));
            anchors.sort_unstable();
            anchors.dedup();
        }
        anchors
    }

    /// Whether a line of the table is a title for the rows below it, judging by the space above it and its larger or
    /// bold font.
    fn is_subheading(&self, index: usize) -> bool {
        let (line, above) = (self.slices[index].line, self.slices[index - 1].line);
        let is_apart = self.drop_before(index).is_none_or(|drop| self.is_wide(drop));
        let is_bold = line.is_bold() && !above.is_bold();
        is_apart
            && (line.size > 1.2 * self.slices[self.slices.len() / 2].line.size
                || is_bold && line.phrases().count() == 1 && line.text.contains(' ') && !line.text.contains(':'))
    }

    /// Whether the table's line at `index` looks like wrapped text from the row above, and not like a new row. The
    /// signs are that at least half of its cells are empty, or that a cell starts in lower case.
    fn runs_on(&self, index: usize) -> bool {
        let filled = || self.slices[index].cells.iter().filter(|text| !text.is_empty());
        let first_cell_began_alike = starts_lowercase(&self.slices[index - 1].cells[0]);
        filled().count() * 2 <= self.slices[index].cells.len()
            || filled().any(|text| starts_lowercase(text)) && !first_cell_began_alike
    }

    /// Whether the table's cells are centred vertically. `anchors` holds, for each row, the index of the line with the
    /// row's ID or first cell. With centred cells, that line is in the middle of a tall row, so it cannot be taken as
    /// the row's first line.
    fn is_centred(&self, anchors: &[usize]) -> bool {
        let length = |column: &usize| self.filled(*column).map(|(_, text)| text.len()).sum::<usize>();
        let widest = (0..self.slices[0].cells.len()).max_by_key(length).unwrap_or(0);
        let has_text_just_above = |pair: &&[usize]| {
            let cut = self.widest_gap(pair[0], pair[1]);
            let own = &self.slices[pair[1]].cells[widest];
            let above = &self.slices[pair[1] - 1].cells[widest];
            cut < pair[1] && (own.is_empty() || starts_lowercase(own) || !above.is_empty() && !ends_sentence(above))
        };
        anchors.windows(2).filter(has_text_just_above).count() * 4 >= anchors.len()
    }

    /// Finds the boundary between two table rows, given that line `from` is in one row and line `to` is in the next.
    /// Returns the index of the second row's first line: the line after the widest vertical gap between them. If no gap
    /// is unusually wide, it is the first line of a new page, or else `to`.
    fn widest_gap(&self, from: usize, to: usize) -> usize {
        let width = |index: &usize| match self.drop_before(*index) {
            Some(drop) if self.is_wide(drop) => 2 + drop.round() as u32,
            Some(_) => 0,
            None => 1,
        };
        (from + 1..=to).max_by_key(width).unwrap_or(to)
    }

    fn row(&self, slices: &[TableLine], words: &Vocabulary) -> Row {
        let cell = |column: usize| {
            let mut text = String::new();
            let mut above: Option<&TableLine> = None;
            for slice in slices.iter().filter(|slice| !slice.cells[column].is_empty()) {
                let line = &slice.cells[column];
                let begins = above.is_some_and(|above| {
                    let spaced = slice.line.drop_from(above.line).is_some_and(|drop| drop > 1.4 * self.leading);
                    spaced && !starts_lowercase(line) || begins_passage(&above.cells[column], line)
                });
                if begins && !text.ends_with('-') {
                    text.push('\n');
                    text.push_str(line);
                } else {
                    words.join(&mut text, line);
                }
                above = Some(slice);
            }
            text
        };
        Row { position: Position::Page(slices[0].line.page), cells: (0..slices[0].cells.len()).map(cell).collect() }
    }
}
