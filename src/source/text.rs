//! Bytes to text.

use super::Problem;

/// No workflow, suite or sheet is read past this size.
pub const MAX_FILE_BYTES: u64 = 100 << 20;

/// Reads UTF-8, or the UTF-16 that a byte order mark announces.
pub fn decode(bytes: &[u8]) -> Result<String, Problem> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    match text.find(|c| c == '\0' || (malformed && c == char::REPLACEMENT_CHARACTER)) {
        None => Ok(text.into_owned()),
        Some(at) => Err(Problem::error("this is not UTF-8 text")
            .at(text[..at].matches('\n').count() as u32 + 1)
            .help("save the file with the encoding UTF-8 (in Excel, as \"CSV UTF-8\")")),
    }
}
