//! Tells a file's format, and hands it to that format's reader.

use super::{Block, Content, Document, DocumentError, Fault, Position};

/// Reads the bytes of the file called `name`.
pub fn read(name: &str, bytes: &[u8]) -> Result<Document, DocumentError> {
    let blocks: Vec<Block> = String::from_utf8_lossy(bytes)
        .lines()
        .zip(1..)
        .filter(|(line, _)| !line.trim().is_empty())
        .map(|(line, number)| Block { position: Position::Line(number), content: Content::Paragraph(line.into()) })
        .collect();
    if blocks.is_empty() {
        return Err(DocumentError { name: name.into(), fault: Fault::Empty });
    }
    Ok(Document { name: name.into(), blocks, notes: Vec::new() })
}
