//! Markdown, text, DOCX and PDF, read into one model of located blocks.

mod error;
mod model;
mod read;

pub use error::{DocumentError, Fault};
pub use model::{Block, Content, Document, Location, Position, Row, Table};
pub use read::read;
