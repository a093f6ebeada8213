//! Decodes the bytes of a file into text, and refuses those that are not in the expected encoding.

use super::Problem;

/// The largest workflow, suite or CSV file that is read, in bytes.
pub const MAX_FILE_BYTES: u64 = 100 << 20;

/// Reads UTF-8, or the UTF-16 that a byte order mark announces.
pub fn decode(bytes: &[u8]) -> Result<String, Problem> {
    decode_as(bytes, "utf-8")
}

/// Reads the encoding with this name, such as `windows-1252`, unless a byte order mark announces another.
pub fn decode_as(bytes: &[u8], encoding: &str) -> Result<String, Problem> {
    let unknown = || Problem::error(format!("there is no encoding `{encoding}`")).help("try windows-1252 or shift_jis");
    let (text, encoding, malformed) =
        encoding_rs::Encoding::for_label(encoding.as_bytes()).ok_or_else(unknown)?.decode(bytes);
    match text.find(|c| c == '\0' || (malformed && c == char::REPLACEMENT_CHARACTER)) {
        None => Ok(text.into_owned()),
        Some(at) => Err(Problem::error(format!("this is not {} text", encoding.name()))
            .at(text[..at].matches('\n').count() as u32 + 1)
            .help("save the file with the encoding UTF-8 (in Excel, as \"CSV UTF-8\")")),
    }
}
