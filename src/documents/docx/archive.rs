//! The ZIP archive that holds a Word document's parts.

use std::io::{Cursor, Read};

use roxmltree::{Document, ParsingOptions};
use zip::ZipArchive;
use zip::result::ZipError;

use super::numbering::Numbering;
use super::styles::Styles;
use super::{body, xml};
use crate::documents::flow::Flow;
use crate::documents::{Fault, Format};

const MAX_PART_BYTES: u64 = 100 << 20;
const MAX_NODES: u32 = 5_000_000;

type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

pub fn format_of_archive(bytes: &[u8]) -> Result<Format, Fault> {
    let archive = open(bytes)?;
    let holds = |prefix: &str| archive.file_names().any(|name| name.starts_with(prefix));
    let marks = [
        ("word/", Format::Docx),
        ("xl/", Format::Spreadsheet),
        ("ppt/", Format::Slides),
        ("content.xml", Format::OpenDocument),
    ];
    Ok(marks.into_iter().find(|(prefix, _)| holds(prefix)).map_or(Format::Archive, |(_, format)| format))
}

pub fn read(bytes: &[u8]) -> Result<Flow, Fault> {
    let mut archive = open(bytes)?;
    let main = main_part(&mut archive)?;
    let document = part(&mut archive, &main)?.ok_or_else(|| Fault::Damaged(format!("it has no {main}")))?;
    let styles = part(&mut archive, "word/styles.xml")?.unwrap_or_else(|| "<styles/>".into());
    let numbering = part(&mut archive, "word/numbering.xml")?.unwrap_or_else(|| "<numbering/>".into());
    let (document, styles, numbering) = (parse(&document)?, parse(&styles)?, parse(&numbering)?);

    let styles = Styles::read(styles.root_element());
    let numbering = Numbering::read(numbering.root_element());
    let flow = body::read(document.root_element(), &styles, numbering)?;
    let holds = |wanted: &str| document.descendants().any(|node| xml::name(node) == wanted);
    if !holds("t") && (holds("drawing") || holds("pict")) {
        return Err(Fault::Scanned);
    }
    Ok(flow)
}

fn open(bytes: &[u8]) -> Result<Archive<'_>, Fault> {
    ZipArchive::new(Cursor::new(bytes)).map_err(|_| Fault::Damaged("its archive is cut short or corrupt".into()))
}

/// Word for the web calls it `document2.xml`.
fn main_part(archive: &mut Archive) -> Result<String, Fault> {
    let relationships = part(archive, "_rels/.rels")?.unwrap_or_else(|| "<Relationships/>".into());
    let relationships = parse(&relationships)?;
    let target = relationships
        .descendants()
        .find(|node| node.attribute("Type").is_some_and(|kind| kind.ends_with("/officeDocument")))
        .and_then(|node| node.attribute("Target"));
    Ok(target.unwrap_or("word/document.xml").trim_start_matches('/').into())
}

fn part(archive: &mut Archive, name: &str) -> Result<Option<String>, Fault> {
    let corrupt = || Fault::Damaged(format!("its part {name} is corrupt"));
    let too_large = || Fault::TooLarge(format!("its text unpacks to more than {} MB", MAX_PART_BYTES >> 20));
    let file = match archive.by_name(name) {
        Ok(file) if file.size() > MAX_PART_BYTES => return Err(too_large()),
        Ok(file) => file,
        Err(ZipError::FileNotFound) => return Ok(None),
        Err(ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED)) => return Err(Fault::Encrypted),
        Err(_) => return Err(corrupt()),
    };
    // The size that the archive declares may be false.
    let mut bytes = Vec::new();
    file.take(MAX_PART_BYTES + 1).read_to_end(&mut bytes).map_err(|_| corrupt())?;
    if bytes.len() as u64 > MAX_PART_BYTES {
        return Err(too_large());
    }
    Ok(Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned()))
}

fn parse(text: &str) -> Result<Document<'_>, Fault> {
    let options = ParsingOptions { nodes_limit: MAX_NODES, ..ParsingOptions::default() };
    Document::parse_with_options(text, options).map_err(|error| match error {
        roxmltree::Error::NodesLimitReached => Fault::TooLarge(format!("it has more than {MAX_NODES} XML nodes")),
        error => Fault::Damaged(format!("its XML is not well formed ({error})")),
    })
}
