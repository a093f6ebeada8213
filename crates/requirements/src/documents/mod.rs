//! Reads Markdown, text, DOCX and PDF into one structure: a list of blocks, each with its position.

mod builder;
mod document;
mod docx;
mod error;
pub mod label;
mod markdown;
mod pdf;
mod read;
mod text;

pub use document::{Block, Content, Document, Location, Position, Row, Table};
pub use error::{DocumentError, DocumentFault, Format};
pub use read::read;
