//! Walks a Word document's paragraphs and tables.

use roxmltree::Node;

use super::numbering::{Number, Numbering};
use super::styles::{Properties, Styles};
use super::xml::{at, attribute, name, number, value};
use crate::documents::flow::{Flow, Look, STRUCK, unwrap_lines};
use crate::documents::label::Label;
use crate::documents::{Fault, Position, Row};

const MAX_NESTING: usize = 100;
const MAX_COLUMNS: u32 = 64;
const TWIPS_PER_DEPTH: u32 = 180;
const MAX_COPIED_CELL: usize = 500;

pub fn read<'a>(root: Node<'a, '_>, styles: &Styles<'a>, numbering: Numbering<'a>) -> Result<Flow, Fault> {
    if root.descendants().any(|node| node.ancestors().nth(MAX_NESTING).is_some()) {
        return Err(Fault::TooLarge(format!("its XML is nested more than {MAX_NESTING} deep")));
    }
    let mut body = Body { styles, numbering, flow: Flow::default(), count: 0, carried: String::new() };
    body.blocks(root);
    Ok(body.flow)
}

/// The outermost `wanted` elements below `node` that Word shows.
fn shown<'a, 'i>(node: Node<'a, 'i>, wanted: &[&str]) -> Vec<Node<'a, 'i>> {
    fn gather<'a, 'i>(node: Node<'a, 'i>, wanted: &[&str], found: &mut Vec<Node<'a, 'i>>) {
        for child in node.children() {
            match name(child) {
                element if wanted.contains(&element) => found.push(child),
                "del" | "moveFrom" | "Fallback" | "pPr" | "rPr" => {}
                "sdt" if is_generated(child) => {}
                _ => gather(child, wanted, found),
            }
        }
    }
    let mut found = Vec::new();
    gather(node, wanted, &mut found);
    found
}

/// A table of contents, or a content control that still shows its prompt.
fn is_generated(control: Node) -> bool {
    value(control, &["sdtPr", "docPartObj", "docPartGallery"]) == Some("Table of Contents")
        || at(control, &["sdtPr", "showingPlcHdr"]).is_some()
}

struct Paragraph {
    text: String,
    number: Option<Number>,
    heading_level: Option<u8>,
    look: Look,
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

struct Body<'a, 's> {
    styles: &'s Styles<'a>,
    numbering: Numbering<'a>,
    flow: Flow,
    /// Paragraphs with text so far. A row of a table counts as one.
    count: usize,
    /// The text of a paragraph whose end was deleted, and which so runs into the next.
    carried: String,
}

impl<'a> Body<'a, '_> {
    fn blocks(&mut self, parent: Node<'a, '_>) {
        for node in shown(parent, &["p", "tbl"]) {
            if name(node) == "tbl" {
                self.table(node);
                continue;
            }
            if let Some(paragraph) = self.paragraph(node).filter(|paragraph| !paragraph.text.trim().is_empty()) {
                self.add(&paragraph);
            }
            for text_box in shown(node, &["txbxContent"]) {
                self.blocks(text_box);
            }
        }
    }

    fn next_position(&mut self) -> Position {
        self.count += 1;
        Position::Paragraph(self.count)
    }

    fn add(&mut self, paragraph: &Paragraph) {
        let position = self.next_position();
        let look = paragraph.look;
        if let Some(level) = paragraph.heading_level {
            return self.flow.heading(position, level, &paragraph.labelled_text());
        }
        let numbers_a_title = paragraph.label().and_then(Label::whole).is_some_and(|label| match label {
            Label::Ordinal(number) | Label::Clause(number) => number.starts_with(|c: char| c.is_ascii_digit()),
            Label::Bullet | Label::Id(_) => false,
        });
        if look.prominence.is_some() && numbers_a_title {
            return self.flow.passage(position, look, &paragraph.labelled_text());
        }
        for (index, text) in
            unwrap_lines(paragraph.text.lines().enumerate()).into_iter().map(|(_, text)| text).enumerate()
        {
            if index == 0 && paragraph.number.is_some() {
                self.flow.item(position, look.depth, paragraph.label().map(String::from), &text);
            } else {
                self.flow.passage(position, Look { depth: look.depth + u8::from(index > 0), ..look }, &text);
            }
        }
    }

    fn paragraph(&mut self, node: Node<'a, '_>) -> Option<Paragraph> {
        let style = value(node, &["pPr", "pStyle"]);
        let own = Properties::of(node);
        let properties = own.over(self.styles.resolve(style));
        if properties.in_contents {
            return None;
        }
        let (text, prominence) = self.runs(node, properties);
        self.carried.push_str(&text);
        if at(node, &["pPr", "rPr", "del"]).or(at(node, &["pPr", "rPr", "moveFrom"])).is_some() {
            return None;
        }
        let number = properties.list.and_then(|list| {
            let tied = self.styles.lineage(style).find_map(|style| self.numbering.level_of_style(list, style));
            self.numbering.next(list, own.list_level.or(tied).or(properties.list_level).unwrap_or(0))
        });
        // Lists are nested by their levels, and often by indentation alone.
        let indent = own.indent.or(number.as_ref().and_then(|number| number.indent)).or(properties.indent);
        let depth = indent.unwrap_or(0) / TWIPS_PER_DEPTH + number.as_ref().map_or(0, |number| number.level.min(8));
        Some(Paragraph {
            text: std::mem::take(&mut self.carried),
            number,
            heading_level: properties.heading_level(),
            look: Look { prominence, depth: depth.min(60) as u8 },
        })
    }

    /// The text of a paragraph, and its size if all of it is bold or large.
    fn runs(&self, paragraph: Node<'a, '_>, base: Properties) -> (String, Option<f32>) {
        let body_size = self.styles.body_half_points;
        let (mut text, mut prominent, mut largest) = (String::new(), true, 0);
        for run in shown(paragraph, &["r"]) {
            let properties = Properties::of(run).over(self.styles.resolve(value(run, &["rPr", "rStyle"]))).over(base);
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

    fn table(&mut self, table: Node<'a, '_>) {
        let mut rows: Vec<Row> = Vec::new();
        for row in live_rows(table) {
            let mut cells =
                vec![String::new(); number(row, &["trPr", "gridBefore"]).unwrap_or(0).min(MAX_COLUMNS) as usize];
            for cell in shown(row, &["tc"]) {
                let text = self.cell(cell);
                let merged =
                    at(cell, &["tcPr", "vMerge"]).is_some_and(|merge| attribute(merge, "val") != Some("restart"));
                let above = rows.last().and_then(|row| row.cells.get(cells.len()));
                cells.push(above.filter(|above| merged && above.len() <= MAX_COPIED_CELL).cloned().unwrap_or(text));
                let span = number(cell, &["tcPr", "gridSpan"]).unwrap_or(1).clamp(1, MAX_COLUMNS);
                cells.extend((1..span).map(|_| String::new()));
            }
            rows.push(Row { position: self.next_position(), cells });
        }
        self.flow.table(rows);
    }

    fn cell(&mut self, cell: Node<'a, '_>) -> String {
        let mut lines = Vec::new();
        for node in shown(cell, &["p", "tbl"]) {
            if name(node) == "p" {
                lines.extend(self.paragraph(node).map(|paragraph| paragraph.labelled_text()));
                continue;
            }
            for row in live_rows(node) {
                let cells: Vec<String> = shown(row, &["tc"]).into_iter().map(|cell| self.cell(cell)).collect();
                lines.push(cells.join(" | "));
            }
        }
        lines.push(std::mem::take(&mut self.carried));
        lines.join("\n")
    }
}

fn live_rows<'a, 'i>(table: Node<'a, 'i>) -> impl Iterator<Item = Node<'a, 'i>> {
    shown(table, &["tr"]).into_iter().filter(|row| at(*row, &["trPr", "del"]).is_none())
}

fn run_text(run: Node) -> String {
    let pieces = run.children().map(|child| match name(child) {
        "t" => child.text().unwrap_or(""),
        "tab" | "ptab" => " ",
        "br" | "cr" => "\n",
        "noBreakHyphen" => "-",
        "sym" if attribute(child, "font") == Some("Symbol") => symbol(attribute(child, "char").unwrap_or("")),
        _ => "",
    });
    pieces.collect()
}

/// The signs of the Symbol font that can stand in a condition.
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
