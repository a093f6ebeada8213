//! Detects a file's format, and hands the file to that format's reader.

use std::panic;

use everypath_core::source::{self, MAX_FILE_BYTES};

use super::builder::DocumentBuilder;
use super::{Document, DocumentError, DocumentFault, Format, docx, markdown, pdf, text};

const MAX_TEXT_BYTES: usize = 20 << 20;

/// Reads the bytes of the file called `name`.
pub fn read(name: &str, bytes: &[u8]) -> Result<Document, DocumentError> {
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension).to_lowercase();
    panic::catch_unwind(|| read_blocks(&extension, bytes))
        .unwrap_or_else(|_| Err(DocumentFault::Damaged("its contents stopped the reader".into())))
        .and_then(|builder| builder.into_document(name))
        .map_err(|fault| DocumentError { name: name.into(), fault })
}

fn read_blocks(extension: &str, bytes: &[u8]) -> Result<DocumentBuilder, DocumentFault> {
    if bytes.is_empty() {
        return Err(DocumentFault::Empty);
    }
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(DocumentFault::TooLarge(format!("the limit is {} MB", MAX_FILE_BYTES >> 20)));
    }
    match (format_named(extension), format_of(bytes)?) {
        (Some(named @ (Format::Pdf | Format::Docx)), Format::Binary) => {
            Err(DocumentFault::Damaged(format!("it does not begin as {named} does")))
        }
        (Some(Format::Text), Format::Binary) => Err(DocumentFault::Encoding),
        (Some(named), found) if named != found => Err(DocumentFault::Misnamed { named, found }),
        (_, Format::Pdf) => pdf::read(bytes),
        (_, Format::Docx) => docx::read(bytes),
        (_, Format::Text) if matches!(extension, "txt" | "text" | "feature") => Ok(text::read(&decode(bytes)?)),
        (_, Format::Text) => Ok(markdown::read(&decode(bytes)?)),
        (_, other) => Err(DocumentFault::Unsupported(other)),
    }
}

fn format_named(extension: &str) -> Option<Format> {
    match extension {
        "md" | "markdown" | "txt" | "text" | "feature" => Some(Format::Text),
        "docx" | "docm" | "dotx" => Some(Format::Docx),
        "pdf" => Some(Format::Pdf),
        _ => None,
    }
}

fn format_of(bytes: &[u8]) -> Result<Format, DocumentFault> {
    let head = &bytes[..bytes.len().min(1024)];
    let opening = String::from_utf8_lossy(head).trim_start_matches('\u{feff}').trim_start().to_lowercase();
    Ok(match head {
        [b'P', b'K', 3, 4, ..] => docx::format_of_archive(bytes)?,
        [0xD0, 0xCF, 0x11, 0xE0, ..] if is_encrypted_package(bytes) => return Err(DocumentFault::Encrypted),
        [0xD0, 0xCF, 0x11, 0xE0, ..] => Format::OldOffice,
        [0x89, b'P', b'N', b'G', ..] | [0xFF, 0xD8, 0xFF, ..] | [b'I', b'I', b'*', 0, ..] => Format::Image,
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => Format::Text,
        _ if opening.lines().any(|line| line.starts_with("%pdf-")) => Format::Pdf,
        _ if opening.starts_with("{\\rtf") => Format::Rtf,
        _ if opening.starts_with("<!doctype html") || opening.starts_with("<html") => Format::Html,
        _ if head.contains(&0) => Format::Binary,
        _ => Format::Text,
    })
}

/// Whether the file is a password-protected Word document. Such a file is not a ZIP archive, but has the binary format
/// of Office 97 with an entry named `EncryptedPackage`, so this looks for that name.
fn is_encrypted_package(bytes: &[u8]) -> bool {
    let name: Vec<u8> = "EncryptedPackage".encode_utf16().flat_map(u16::to_le_bytes).collect();
    bytes.windows(name.len()).any(|window| window == name)
}

fn decode(bytes: &[u8]) -> Result<String, DocumentFault> {
    if bytes.len() > MAX_TEXT_BYTES {
        return Err(DocumentFault::TooLarge(format!("the limit for text is {} MB", MAX_TEXT_BYTES >> 20)));
    }
    let text = source::decode(bytes).map_err(|_| DocumentFault::Encoding)?;
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}
