//! Tests of the PDF layout, on runs of text that are positioned by hand.

use super::columns::in_reading_order;
use super::extract::Page;
use super::layout::lay_out;
use super::line::{self, TextRun};
use crate::documents::{Content, Document, Position, Row, Table};

/// A run of 10-point text in which every character is 5 points wide. A larger `y` is higher on the page.
fn run(left: f32, y: f32, text: &str) -> TextRun {
    let right = left + 5.0 * text.chars().count() as f32;
    TextRun { text: text.into(), left, right, y, size: 10.0, bold: false, content_id: None }
}

fn bold(left: f32, y: f32, text: &str) -> TextRun {
    TextRun { bold: true, ..run(left, y, text) }
}

fn page(runs: Vec<TextRun>) -> Page {
    Page { runs, has_large_picture: false }
}

fn document_of(pages: Vec<Page>) -> Document {
    lay_out(pages).unwrap().into_document("brd.pdf").unwrap()
}

fn contents_of(pages: Vec<Page>) -> Vec<Content> {
    document_of(pages).blocks.into_iter().map(|block| block.content).collect()
}

fn paragraph(text: &str) -> Content {
    Content::Paragraph(text.into())
}

#[test]
fn large_and_bold_lines_are_headings_and_the_larger_ranks_higher() {
    let contents = contents_of(vec![page(vec![
        TextRun { size: 18.0, ..run(50.0, 700.0, "Expense claims") },
        bold(50.0, 670.0, "Approval"),
        run(50.0, 650.0, "A manager approves each claim."),
    ])]);
    let [Content::Heading { level: outer, text: title }, Content::Heading { level: inner, text: section }, body] =
        &contents[..]
    else {
        panic!("expected two headings and a paragraph: {contents:?}");
    };
    assert_eq!([title, section], ["Expense claims", "Approval"]);
    assert!(outer < inner);
    assert_eq!(*body, paragraph("A manager approves each claim."));
}

#[test]
fn wrapped_lines_are_one_paragraph_until_a_wider_gap() {
    let contents = contents_of(vec![page(vec![
        run(50.0, 700.0, "Each claim is checked by the"),
        run(50.0, 688.0, "finance team before it is paid."),
        run(50.0, 660.0, "Receipts are kept for a year."),
    ])]);
    assert_eq!(
        contents,
        [
            paragraph("Each claim is checked by the finance team before it is paid."),
            paragraph("Receipts are kept for a year.")
        ]
    );
}

#[test]
fn a_broken_word_loses_its_hyphen_and_a_compound_keeps_it() {
    let contents = contents_of(vec![page(vec![
        run(50.0, 700.0, "Only a manager has ac-"),
        run(50.0, 688.0, "cess to refunds for a change-"),
        run(50.0, 676.0, "of-mind return."),
    ])]);
    assert_eq!(contents, [paragraph("Only a manager has access to refunds for a change-of-mind return.")]);
}

#[test]
fn bulleted_lines_are_items_and_not_a_table() {
    let contents = contents_of(vec![page(vec![
        run(50.0, 700.0, "The system shall:"),
        run(62.0, 688.0, "•"),
        run(80.0, 688.0, "Log each claim"),
        run(62.0, 676.0, "•"),
        run(80.0, 676.0, "Notify the claimant"),
    ])]);
    let item = |text: &str| Content::Item { depth: 1, label: None, text: text.into() };
    assert_eq!(contents, [paragraph("The system shall:"), item("Log each claim"), item("Notify the claimant")]);
}

#[test]
fn the_left_column_is_read_before_the_right() {
    let title = "A title that runs across both columns";
    let column = |side: &str| [1, 2, 3, 4, 5].map(|number| format!("{side} column, line {number}"));
    let mut runs = vec![run(50.0, 730.0, title)];
    for (left, side) in [(170.0, "Right"), (50.0, "Left")] {
        for (y, text) in [700.0, 688.0, 676.0, 664.0, 652.0].into_iter().zip(column(side)) {
            runs.push(run(left, y, &text));
        }
    }
    let texts: Vec<String> = in_reading_order(line::lines(1, runs)).into_iter().map(|line| line.text).collect();
    assert_eq!(texts[0], title);
    assert_eq!(texts[1..], [column("Left"), column("Right")].concat());
}

#[test]
fn running_headers_and_page_numbers_are_left_out() {
    let bodies = ["Claims are checked.", "Refunds are paid.", "Receipts are kept."];
    let pages = bodies.into_iter().zip(1..).map(|(body, number)| {
        page(vec![
            run(50.0, 780.0, "Acme Ltd, confidential"),
            run(50.0, 700.0, body),
            run(50.0, 40.0, &format!("Page {number} of 3")),
        ])
    });
    assert_eq!(contents_of(pages.collect()), bodies.map(paragraph));
}

#[test]
fn aligned_text_is_a_table_and_a_wrapped_cell_stays_in_its_row() {
    let contents = contents_of(vec![page(vec![
        bold(50.0, 700.0, "Category"),
        bold(200.0, 700.0, "Approver"),
        run(50.0, 680.0, "Travel"),
        run(200.0, 680.0, "The line manager, or else the"),
        run(200.0, 668.0, "head of department"),
        run(50.0, 648.0, "Equipment"),
        run(200.0, 648.0, "Procurement"),
    ])]);
    let rows = [
        ["Category", "Approver"],
        ["Travel", "The line manager, or else the head of department"],
        ["Equipment", "Procurement"],
    ];
    let rows = rows.map(|cells| Row { position: Position::Page(1), cells: cells.map(String::from).into() });
    assert_eq!(contents, [Content::Table(Table { rows: rows.into() })]);
}

#[test]
fn a_scanned_page_is_noted_and_the_others_are_read() {
    let scan = Page { runs: Vec::new(), has_large_picture: true };
    let document = document_of(vec![scan, page(vec![run(50.0, 700.0, "Claims are checked.")])]);
    assert_eq!(document.notes, ["page 1 is a picture with no text, and was not read"]);
    assert_eq!(document.blocks[0].position, Position::Page(2));
}
