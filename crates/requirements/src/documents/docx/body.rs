//! Walks a Word document's paragraphs and tables.

use docx_rs::{
    Document, DocumentChild, DrawingData, InsertChild, MoveToChild, ParagraphChild, Run, RunChild, Table, TableCell,
    TableCellContent, TableChild, TableRow, TableRowChild, TextBoxContentChild,
};

use super::numbering::{Number, Numbering};
use super::private_values;
use super::styles::{Properties, Styles};
use crate::documents::builder::{Appearance, DocumentBuilder, STRUCK, unwrap_lines};
use crate::documents::label::Label;
use crate::documents::{Position, Row};

const MAX_COLUMNS: u32 = 64;
const TWIPS_PER_DEPTH: u32 = 180;
const MAX_COPIED_CELL: usize = 500;

pub fn read(document: &Document, styles: &Styles, numbering: Numbering) -> DocumentBuilder {
    let mut body = Body { styles, numbering, builder: DocumentBuilder::default(), count: 0, carried: String::new() };
    for child in &document.children {
        match child {
            DocumentChild::Paragraph(paragraph) => body.passage(paragraph),
            DocumentChild::Table(table) => body.table(table),
            _ => {}
        }
    }
    body.builder
}

struct Paragraph {
    text: String,
    number: Option<Number>,
    heading_level: Option<u8>,
    appearance: Appearance,
}

impl Paragraph {
    fn label(&self) -> Option<&str> {
        self.number.as_ref()?.label.as_deref()
    }

    fn labelled_text(&self) -> String {
        match (&self.number, self.label()) {
            (_, Some(label)) => format!("{label} {}", self.text),
            (Some(_), None) if self.heading_level.is_none() && !self.text.trim().is_empty() => {
                format!("• {}", self.text)
            }
            _ => self.text.clone(),
        }
    }
}

struct Body<'a> {
    styles: &'a Styles,
    numbering: Numbering,
    builder: DocumentBuilder,
    /// How many non-empty paragraphs have been read so far, with each table row counted as one. It gives the positions
    /// shown to the user, such as "paragraph 17".
    count: usize,
    /// Text waiting to be joined to the next paragraph, because a tracked change deleted the paragraph break between
    /// them.
    carried: String,
}

impl Body<'_> {
    /// Adds a Word paragraph that is outside any table to the document being built, followed by the contents of any
    /// text boxes anchored in it.
    fn passage(&mut self, source: &docx_rs::Paragraph) {
        if let Some(paragraph) = self.paragraph(source).filter(|paragraph| !paragraph.text.trim().is_empty()) {
            self.add(&paragraph);
        }
        for child in live_runs(source).into_iter().flat_map(|run| &run.children) {
            let RunChild::Drawing(drawing) = child else { continue };
            let Some(DrawingData::TextBox(text_box)) = &drawing.data else { continue };
            for content in &text_box.children {
                match content {
                    TextBoxContentChild::Paragraph(paragraph) => self.passage(paragraph),
                    TextBoxContentChild::Table(table) => self.table(table),
                }
            }
        }
    }

    fn next_position(&mut self) -> Position {
        self.count += 1;
        Position::Paragraph(self.count)
    }

    fn add(&mut self, paragraph: &Paragraph) {
        let position = self.next_position();
        let appearance = paragraph.appearance;
        if let Some(level) = paragraph.heading_level {
            return self.builder.heading(position, level, &paragraph.labelled_text());
        }
        let numbers_a_title = paragraph.label().and_then(Label::whole).is_some_and(|label| match label {
            Label::Ordinal(number) | Label::Clause(number) => number.starts_with(|c: char| c.is_ascii_digit()),
            Label::Bullet | Label::Id(_) => false,
        });
        if appearance.prominence.is_some() && numbers_a_title {
            return self.builder.passage(position, appearance, &paragraph.labelled_text());
        }
        for (index, text) in
            unwrap_lines(paragraph.text.lines().enumerate()).into_iter().map(|(_, text)| text).enumerate()
        {
            if index == 0 && paragraph.number.is_some() {
                self.builder.item(position, appearance.depth, paragraph.label().map(String::from), &text);
            } else {
                self.builder.passage(
                    position,
                    Appearance { depth: appearance.depth + u8::from(index > 0), ..appearance },
                    &text,
                );
            }
        }
    }

    fn paragraph(&mut self, source: &docx_rs::Paragraph) -> Option<Paragraph> {
        let style = source.property.style.as_ref().map(|style| style.val.as_str());
        let own = Properties::of_paragraph(&source.property);
        let properties = own.over(self.styles.resolve(style));
        if properties.in_contents {
            return None;
        }
        let (text, prominence) = self.runs(source, properties);
        self.carried.push_str(&text);
        if source.property.run_property.del.is_some() {
            return None;
        }
        let number = properties.list.and_then(|list| {
            let tied = self.styles.lineage(style).find_map(|style| self.numbering.level_of_style(list, style));
            self.numbering.next(list, own.list_level.or(tied).or(properties.list_level).unwrap_or(0))
        });
        // Authors often nest a list only by indenting it, so an item's depth comes from both its indent and its list
        // level.
        let indent = own.indent.or(number.as_ref().and_then(|number| number.indent)).or(properties.indent);
        let depth = indent.unwrap_or(0) / TWIPS_PER_DEPTH + number.as_ref().map_or(0, |number| number.level.min(8));
        Some(Paragraph {
            text: std::mem::take(&mut self.carried),
            number,
            heading_level: properties.heading_level(),
            appearance: Appearance { prominence, depth: depth.min(60) as u8 },
        })
    }

    /// Returns a paragraph's visible text and, if all of it is bold or larger than the body text, its font size in
    /// points. The size is used to recognise headings that have no heading style. `base` is the formatting that the
    /// text inherits from the paragraph.
    fn runs(&self, paragraph: &docx_rs::Paragraph, base: Properties) -> (String, Option<f32>) {
        let body_size = self.styles.body_half_points;
        let (mut text, mut prominent, mut largest) = (String::new(), true, 0);
        for run in live_runs(paragraph) {
            let style = run.run_property.style.as_ref().map(|style| style.val.as_str());
            let properties = Properties::of_run(&run.run_property).over(self.styles.resolve(style)).over(base);
            let written = run_text(run);
            if properties.hidden == Some(true) {
                continue;
            }
            if properties.struck == Some(true) && !written.trim().is_empty() {
                text.push(STRUCK);
                prominent = false;
                continue;
            }
            if written.contains(char::is_alphanumeric) {
                let size = properties.half_points.unwrap_or(body_size);
                prominent &= properties.bold == Some(true) || size >= body_size.saturating_add(5);
                largest = largest.max(size);
            }
            text.push_str(&written);
        }
        (text, prominent.then_some(largest as f32 / 2.0))
    }

    fn table(&mut self, table: &Table) {
        let mut rows: Vec<Row> = Vec::new();
        for row in live_rows(table) {
            let mut cells = vec![
                String::new();
                private_values::number(&row.property, "/gridBefore").unwrap_or(0).min(MAX_COLUMNS)
                    as usize
            ];
            for TableRowChild::TableCell(cell) in &row.cells {
                let text = self.cell(cell);
                let merged =
                    private_values::text(&cell.property, "/verticalMerge").is_some_and(|merge| merge != "restart");
                let above = rows.last().and_then(|row| row.cells.get(cells.len()));
                cells.push(above.filter(|above| merged && above.len() <= MAX_COPIED_CELL).cloned().unwrap_or(text));
                let span = private_values::number(&cell.property, "/gridSpan").unwrap_or(1).clamp(1, MAX_COLUMNS);
                cells.extend((1..span).map(|_| String::new()));
            }
            rows.push(Row { position: self.next_position(), cells });
        }
        self.builder.table(rows);
    }

    fn cell(&mut self, cell: &TableCell) -> String {
        let mut lines = Vec::new();
        for content in &cell.children {
            match content {
                TableCellContent::Paragraph(paragraph) => {
                    lines.extend(self.paragraph(paragraph).map(|paragraph| paragraph.labelled_text()));
                }
                TableCellContent::Table(table) => lines.extend(live_rows(table).map(|row| self.inner_row(row))),
                _ => {}
            }
        }
        lines.push(std::mem::take(&mut self.carried));
        lines.join("\n")
    }

    fn inner_row(&mut self, row: &TableRow) -> String {
        row.cells.iter().map(|TableRowChild::TableCell(cell)| self.cell(cell)).collect::<Vec<_>>().join(" | ")
    }
}

fn live_rows(table: &Table) -> impl Iterator<Item = &TableRow> {
    table.rows.iter().map(|TableChild::TableRow(row)| row).filter(|row| row.property.del.is_none())
}

/// The paragraph's runs (Word's pieces of uniformly formatted text), except those that a tracked change deleted or
/// moved away.
fn live_runs(paragraph: &docx_rs::Paragraph) -> Vec<&Run> {
    let mut runs: Vec<&Run> = Vec::new();
    for child in &paragraph.children {
        match child {
            ParagraphChild::Run(run) => runs.push(run),
            ParagraphChild::Insert(inserted) => runs.extend(inserted.children.iter().filter_map(|child| match child {
                InsertChild::Run(run) => Some(&**run),
                _ => None,
            })),
            ParagraphChild::MoveTo(moved) => runs.extend(moved.children.iter().filter_map(|child| match child {
                MoveToChild::Run(run) => Some(&**run),
                _ => None,
            })),
            _ => {}
        }
    }
    runs
}

fn run_text(run: &Run) -> String {
    let pieces = run.children.iter().map(|child| match child {
        RunChild::Text(text) => text.text.as_str(),
        RunChild::Tab(_) => " ",
        RunChild::Break(_) | RunChild::CarriageReturn(_) => "\n",
        RunChild::Sym(sign) if sign.font == "Symbol" => symbol(&sign.char),
        _ => "",
    });
    pieces.collect()
}

/// Translates a hexadecimal character code of Word's Symbol font into Unicode. Only signs that matter in a requirement,
/// such as ≤, are kept, and others become empty.
fn symbol(code: &str) -> &'static str {
    match code.to_uppercase().trim_start_matches("F0").trim_start_matches("00") {
        "3C" => "<",
        "3D" => "=",
        "3E" => ">",
        "A3" => "≤",
        "B3" => "≥",
        "B9" => "≠",
        "B1" => "±",
        "B4" => "×",
        "AE" => "→",
        _ => "",
    }
}
