//! Turns the lines of all pages into headings, paragraphs, items and tables.

use rustc_hash::FxHashMap;

use super::extract::{self, Page};
use super::grid::Grid;
use super::hyphens::Vocabulary;
use super::line::{self, Line};
use super::{columns, headers_and_contents, rows};
use crate::documents::builder::{Appearance, DocumentBuilder, begins_passage, clean};
use crate::documents::label::{Label, ends_passage, starts_lowercase};
use crate::documents::{DocumentFault, Position};

pub fn read(bytes: &[u8]) -> Result<DocumentBuilder, DocumentFault> {
    lay_out(extract::pages(bytes)?)
}

/// Rebuilds the blocks of a document from the positioned text of its pages.
pub(super) fn lay_out(pages: Vec<Page>) -> Result<DocumentBuilder, DocumentFault> {
    let mut builder = DocumentBuilder::default();
    let lines = body_lines(pages, &mut builder)?;
    let mut layout = Layout {
        body_style: BodyStyle::of(&lines),
        words: Vocabulary::of(&lines),
        builder,
        indents: Vec::new(),
        lead_in: None,
    };
    let mut rest = lines.as_slice();
    while !rest.is_empty() {
        let taken = match Grid::find(rest) {
            Some(grid) => {
                layout.builder.table(rows::rows(&grid, &rest[..grid.length], &layout.words));
                grid.length
            }
            None => layout.passage(rest),
        };
        rest = &rest[taken..];
    }
    Ok(layout.builder)
}

fn body_lines(pages: Vec<Page>, builder: &mut DocumentBuilder) -> Result<Vec<Line>, DocumentFault> {
    let pictures: Vec<bool> = pages.iter().map(|page| page.has_large_picture).collect();
    let mut pages: Vec<Vec<Line>> =
        pages.into_iter().zip(1..).map(|(page, number)| line::lines(number, page.runs)).collect();
    headers_and_contents::remove_running_lines(&mut pages);
    let garbled: Vec<bool> = pages.iter().map(|lines| is_garbled(lines)).collect();
    if pages.iter().zip(&garbled).all(|(lines, garbled)| lines.is_empty() || *garbled) {
        return Err(match (pages.is_empty(), garbled.contains(&true), pictures.contains(&true)) {
            (true, ..) => DocumentFault::Damaged("it has no pages".into()),
            (_, true, _) => DocumentFault::Garbled,
            (_, _, true) => DocumentFault::Scanned,
            _ => DocumentFault::Empty,
        });
    }
    for (index, lines) in pages.iter_mut().enumerate() {
        let problem = match (garbled[index], lines.is_empty(), pictures[index]) {
            (true, ..) => "has fonts that do not say which letters they draw, and was not read",
            (_, true, true) => "is a picture with no text, and was not read",
            (_, true, false) => "has no text",
            _ => continue,
        };
        lines.clear();
        builder.note(format!("page {} {problem}", index + 1));
    }
    let mut lines = pages.into_iter().flat_map(columns::in_reading_order).collect();
    headers_and_contents::remove_contents(&mut lines);
    Ok(lines)
}

fn is_garbled(lines: &[Line]) -> bool {
    let characters = || lines.iter().flat_map(|line| line.text.chars()).filter(|c| *c != ' ');
    characters().filter(|c| matches!(c, '\u{FFFD}' | '\u{E000}'..='\u{F8FF}')).count() * 2 > characters().count()
}

/// The font size and line spacing of the document's ordinary text.
struct BodyStyle {
    size: f32,
    /// The distance between the lines of a paragraph, in ems.
    leading: f32,
}

impl BodyStyle {
    fn of(lines: &[Line]) -> Self {
        let prose =
            || lines.iter().map(|line| (line.size, if line.phrases().count() > 2 { 1 } else { line.text.len() }));
        let wraps =
            lines.windows(2).filter(|pair| starts_lowercase(&pair[1].text) && Label::split(&pair[1].text).is_none());
        let drops = wraps.filter_map(|pair| Some((pair[1].drop_from(&pair[0])? / pair[1].size, 1)));

        Self { size: commonest(prose()).unwrap_or(11.0), leading: commonest(drops).unwrap_or(1.2).max(1.1) }
    }

    fn prominence(&self, line: &Line) -> Option<f32> {
        (line.is_bold() || line.size > 1.12 * self.size).then_some(line.size)
    }

    /// Whether `line` continues the current paragraph, heading or list item, whose first line is `first` and whose last
    /// line so far is `above`.
    fn continues(&self, first: &Line, above: &Line, line: &Line) -> bool {
        if first.size > 1.12 * self.size && first.size > 1.12 * line.size {
            return false;
        }
        let drop = line.drop_from(above);
        if drop.is_some_and(|drop| drop > 1.2 * self.leading * line.size.max(above.size)) {
            return starts_lowercase(&line.text) && !ends_passage(&above.text) && Label::split(&line.text).is_none();
        }
        if line.has_hanging_label() || begins_passage(&clean(&above.text), &clean(&line.text)) {
            return false;
        }
        let content_id = if drop.is_some() { line.runs[0].content_id } else { None };
        if starts_lowercase(&line.text)
            || content_id.is_some()
                && content_id == above.runs[above.runs.len() - 1].content_id
                && !(ends_passage(&above.text) && self.stops_short(above, line))
        {
            return true;
        }
        let restyled = self.prominence(above).map(f32::round) != self.prominence(line).map(f32::round);
        let left_hanging_text = !std::ptr::eq(first, above) && line.left() < above.left() - line.size && drop.is_some();
        !restyled
            && !left_hanging_text
            && !self.stops_short(above, line)
            && (drop.is_some() || !ends_passage(&above.text) || Label::split(&first.text).is_some())
    }

    /// Whether the line `above` ends so early that the first word of the next `line` would have fitted on it. If so,
    /// the author broke the line on purpose, and `line` probably starts a new paragraph.
    fn stops_short(&self, above: &Line, line: &Line) -> bool {
        let room = above.margin - above.right();
        let word = line.text.split(' ').next().map_or(0, |word| word.chars().count()) as f32;
        let needed = (0.6 * word + 1.0) * line.size;
        let is_finished = ends_passage(&above.text) || self.prominence(above).is_some();
        room > needed && (is_finished || above.right() - above.left() < 0.5 * room)
    }
}

/// Finds the most common value, such as a font size, among (value, count) pairs. Values are first rounded to the
/// nearest 0.05, so that nearly equal ones are counted together.
fn commonest(weighted: impl Iterator<Item = (f32, usize)>) -> Option<f32> {
    let mut weights: FxHashMap<i32, usize> = FxHashMap::default();
    for (value, weight) in weighted {
        *weights.entry((value * 20.0).round() as i32).or_default() += weight;
    }
    weights.into_iter().max_by_key(|&(value, weight)| (weight, value)).map(|(value, _)| value as f32 / 20.0)
}

struct Layout<'a> {
    body_style: BodyStyle,
    words: Vocabulary<'a>,
    builder: DocumentBuilder,
    /// The x coordinate of the left edge of each enclosing list level, outermost first.
    indents: Vec<f32>,
    /// The left edge of the last paragraph, if it ends in a colon and so may introduce a list. Indented text after it
    /// is read as list items.
    lead_in: Option<f32>,
}

impl Layout<'_> {
    /// Adds the passage at the start of `lines`, and returns the number of lines that it takes up.
    fn passage(&mut self, lines: &[Line]) -> usize {
        let first = &lines[0];
        let goes_on = |index: &usize| {
            let line = &lines[*index];
            self.body_style.continues(first, &lines[index - 1], line)
                && (starts_lowercase(&line.text) || line.phrases().count() < 2)
        };
        let length = 1 + (1..lines.len()).take_while(goes_on).count();
        let mut text = String::new();
        for line in &lines[..length] {
            self.words.join(&mut text, &line.text);
        }
        let position = Position::Page(first.page);
        let prominence = if length <= 2 { self.body_style.prominence(first) } else { None };
        let appearance = Appearance { prominence, depth: self.depth(first) };
        // A PDF printed from a browser draws its bullets as shapes, so they are missing from the extracted text. To
        // still find such lists, text that is indented under a line ending in a colon is taken as a list item.
        let is_indented = self.lead_in.is_some_and(|left| first.left() > left + first.size);
        if is_indented && appearance.prominence.is_none() && Label::split(&text).is_none() {
            self.builder.item(position, appearance.depth, None, &text);
        } else {
            self.lead_in = text.ends_with(':').then_some(first.left());
            self.builder.passage(position, appearance, &text);
        }
        length
    }

    fn depth(&mut self, line: &Line) -> u8 {
        let left = line.left();
        while self.indents.pop_if(|indent| *indent > left - line.size).is_some() {}
        self.indents.push(left);
        (self.indents.len() - 1).min(16) as u8
    }
}
