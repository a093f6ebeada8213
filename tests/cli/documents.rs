use std::fs;

use serde_json::Value as Json;

use crate::support::{Sandbox, fixture};

fn field<'a>(found: &'a Json, list: &str, name: &str) -> Vec<&'a str> {
    found[list].as_array().unwrap().iter().map(|requirement| requirement[name].as_str().unwrap()).collect()
}

#[test]
fn requirements_are_listed_with_their_places() {
    let sandbox = Sandbox::new();
    sandbox.write("brd.md", "# Permits\r\n\r\nBR-1: Permits shall be\r\nlogged.\r\n\r\nBR-2: DELETED\r\n");
    insta::assert_snapshot!(sandbox.run(&["requirements", "brd.md"]).exits(0).stdout, @"
    1 requirement, 1 withdrawn

    Permits
    BR-1      Permits shall be logged.  brd.md:3

    note      withdrawn by the document, so not tested: BR-2
    ");
}

#[test]
fn a_pdf_table_is_read_across_pages_without_its_headers() {
    let found = Sandbox::with("documents").json(&["requirements", "table.pdf"]);
    assert_eq!(field(&found, "requirements", "id"), ["PP-1", "PP-2", "PP-3", "PP-4", "PP-5"]);
    let texts = field(&found, "requirements", "text");
    assert_eq!(texts[1], "Blue badge holders pay nothing.");
    assert_eq!(texts[3], "If the payment fails, the applicant shall be told by email and no permit shall be printed.");
    assert_eq!(found["requirements"][4]["location"], "table.pdf, page 2");
    assert_eq!(found["requirements"][4]["tables"][0]["rows"], serde_json::json!([["Inner", "120"], ["Outer", "60"]]));
}

#[test]
fn a_pdf_in_two_columns_is_read_down_each_without_what_is_struck_out() {
    let found = Sandbox::with("documents").json(&["requirements", "columns.pdf"]);
    assert_eq!(field(&found, "requirements", "id"), ["1.1", "1.2", "1.3", "1.4", "1.5", "1.6"]);
    let first = "A permit shall be refused where the applicant lives outside the zone for which it is asked.";
    assert_eq!(found["requirements"][0]["text"], first);
    assert_eq!(field(&found, "withdrawn", "id"), ["1.7"]);
}

#[test]
fn a_scanned_page_is_named_and_the_rest_is_read() {
    let output = Sandbox::with("documents").run(&["requirements", "partly-scanned.pdf"]).exits(0);
    output.says("Permits shall be logged.").says("page 2 is a picture with no text");
}

#[test]
fn a_pdf_that_only_forbids_printing_is_read() {
    Sandbox::with("documents").run(&["requirements", "no-printing.pdf"]).exits(0).says("Permits shall be logged.");
}

#[test]
fn each_unreadable_file_is_told_what_is_wrong_with_it() {
    let sandbox = Sandbox::with("documents");
    let pdf = fs::read(fixture("documents/table.pdf")).unwrap();
    let docx = fs::read(fixture("example/brd.docx")).unwrap();
    let old_office = [0xD0, 0xCF, 0x11, 0xE0, 0xA1, 0xB1, 0x1A, 0xE1];
    let package: Vec<u8> = "EncryptedPackage".encode_utf16().flat_map(u16::to_le_bytes).collect();
    sandbox.write("pdf.docx", &pdf).write("docx.pdf", &docx).write("login.pdf", "<!DOCTYPE html><p>Sign in");
    sandbox.write("cut.pdf", &pdf[..300]).write("cut.docx", &docx[..docx.len() / 2]).write("empty.md", "\n");
    sandbox.write("old.doc", old_office).write("locked.docx", [&old_office[..], &package].concat());
    sandbox.write("latin.txt", b"Caf\xE9s shall open.");
    let expected = [
        ("scanned.pdf", "is a scan"),
        ("encrypted.pdf", "is encrypted"),
        ("locked.docx", "is encrypted"),
        ("pdf.docx", "is named as a DOCX file, but is a PDF file"),
        ("docx.pdf", "is named as a PDF file, but is a DOCX file"),
        ("login.pdf", "is named as a PDF file, but is a web page"),
        ("cut.pdf", "is damaged"),
        ("cut.docx", "is damaged"),
        ("empty.md", "holds no text"),
        ("old.doc", "is an Office 97-2003 file"),
        ("latin.txt", "is not UTF-8 text"),
    ];
    let output = sandbox.run(&[&["requirements"][..], &expected.map(|(name, _)| name)].concat()).exits(2);
    assert_eq!(output.stderr.matches("help:").count(), expected.len());
    expected.iter().fold(output, |output, (name, fault)| output.says(&format!("{name} {fault}")));
}

#[test]
fn a_document_without_requirements_is_a_finding() {
    let sandbox = Sandbox::new();
    sandbox.write("menu.md", "# Lunch\n\nThe soup of the day is leek.\n");
    sandbox.run(&["requirements", "menu.md"]).exits(1).says("no requirements were found");
}

#[test]
fn documents_of_the_same_name_are_told_apart_by_their_folders() {
    let sandbox = Sandbox::new();
    sandbox.write("a/brd.md", "BR-1: Orders shall be logged.").write("b/brd.md", "BR-1: Gifts shall be declared.");
    let found = sandbox.json(&["requirements", "a/brd.md", "b/brd.md"]);
    assert_eq!(field(&found, "requirements", "id"), ["BR-1", "b/brd.md:BR-1"]);
}
