//! The ZIP archive that holds a Word document's parts.
//!
//! It is unpacked here, since `docx_rs::read_docx` allocates whatever size the archive declares, and loads every picture.

use std::io::{Cursor, Read};

use zip::ZipArchive;
use zip::result::ZipError;

use super::numbering::Numbering;
use super::styles::Styles;
use super::{body, guard};
use crate::documents::flow::Flow;
use crate::documents::{Fault, Format};

const MAX_PART_BYTES: u64 = 100 << 20;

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

    let document = guard::parse(&document)?;
    if guard::has_only_pictures(&document) {
        return Err(Fault::Scanned);
    }
    let styles = Styles::new(&guard::read("styles", guard::parse(&styles)?)?);
    let numbering = Numbering::new(&guard::read("numbering", guard::parse(&numbering)?)?);
    Ok(body::read(&guard::read("document", document)?, &styles, numbering))
}

fn open(bytes: &[u8]) -> Result<Archive<'_>, Fault> {
    ZipArchive::new(Cursor::new(bytes)).map_err(|_| Fault::Damaged("its archive is cut short or corrupt".into()))
}

/// Word for the web calls it `document2.xml`.
fn main_part(archive: &mut Archive) -> Result<String, Fault> {
    let relationships = part(archive, "_rels/.rels")?.unwrap_or_else(|| "<Relationships/>".into());
    let relationships = guard::parse(&relationships)?;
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
