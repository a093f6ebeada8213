//! Finds the separator and the header of a sheet, and its rows.

use everypath_core::source::{Line, Problem};
use everypath_core::workflow::Workflow;

use super::column::Column;

const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// The header is looked for among this many non-empty rows at the top of a sheet, since a title or notes may come
/// before it.
const HEADER_WITHIN: usize = 20;
const MAX_COLUMNS: usize = 16_384;
/// A marker that is appended to the CSV text as an extra last row. If the parser does not return it as a row of its
/// own, the sheet has a quote that is never closed.
const END: &str = "\0";

pub(super) struct Sheet {
    pub separator: u8,
    pub header: Row,
    pub rows: Vec<Row>,
}

#[derive(Clone)]
pub(super) struct Row {
    pub line: Line,
    pub cells: Vec<String>,
}

impl Sheet {
    /// Reads a sheet with up to `most + 1` rows, so that the caller can tell when there are more than `most`.
    pub fn read(text: &str, workflow: &Workflow, most: usize) -> Result<Self, Problem> {
        let lines = if text.contains('\n') { text } else { &text.replace('\r', "\n") };
        let text = format!("{lines}\n{END}");
        let candidates = SEPARATORS.into_iter().flat_map(|separator| {
            rows(&text, separator).take(HEADER_WITHIN).enumerate().map(move |(at, row)| (separator, at, row))
        });
        let candidates: Vec<_> = candidates.filter(|(.., row)| row.cells != [END]).collect();
        // Each possible separator is tried on the first rows, and the row with the most recognised column names becomes
        // the header. In a tie, the earliest row and separator win.
        let best = candidates
            .into_iter()
            .rev()
            .max_by_key(|(_, at, row)| (row.likeness_to_a_header(workflow), usize::MAX - at));
        let (separator, at, header) = best.ok_or_else(|| Problem::error("this sheet is empty"))?;
        if header.cells.len() > MAX_COLUMNS {
            return Err(Problem::error(format!("this sheet has more than {MAX_COLUMNS} columns")).at(header.line));
        }
        let mut rows: Vec<Row> = rows(&text, separator).skip(at + 1).take(most + 2).collect();
        match rows.pop() {
            Some(last) if last.cells == [END] || rows.len() > most => Ok(Self { separator, header, rows }),
            last => Err(Problem::error("a quote in this row is never closed").at(last.unwrap_or(header).line)),
        }
    }
}

impl Row {
    /// Scores how much this row looks like the sheet's header, as a pair that is compared in order. It is `(n, 0)` if
    /// `n` cells are column names that we recognise. If none is, it is `(0, number of non-empty cells)`.
    fn likeness_to_a_header(&self, workflow: &Workflow) -> (usize, usize) {
        let cells = || self.cells.iter().take(MAX_COLUMNS).filter(|cell| !cell.trim().is_empty());
        match cells().filter(|cell| Column::parse(cell, workflow).is_known(workflow)).count() {
            0 => (0, cells().count()),
            known => (known, 0),
        }
    }
}

/// Splits a text into rows, and leaves out the empty ones.
fn rows(text: &str, separator: u8) -> impl Iterator<Item = Row> {
    let reader =
        csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let records = reader.into_records().map_while(Result::ok);
    records.filter(|record| record.iter().any(|cell| !cell.trim().is_empty())).map(|record| {
        // The `csv` crate gives a record the line number of the first blank line before it, if there is one. Adding the
        // number of blank lines gives the record's real line.
        let (line, start) = record.position().map_or((0, 0), |position| (position.line(), position.byte() as usize));
        let blank_lines =
            text.bytes().skip(start).take_while(|byte| b"\r\n".contains(byte)).filter(|&byte| byte == b'\n').count();
        Row { line: line as Line + blank_lines as Line, cells: record.iter().map(str::to_owned).collect() }
    })
}
