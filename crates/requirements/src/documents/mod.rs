//! Markdown, text, DOCX and PDF, read into one model of located blocks.

mod docx;
mod error;
mod flow;
pub mod label;
mod markdown;
mod model;
mod pdf;
mod read;
mod text;

pub use error::{DocumentError, Fault, Format};
pub use model::{Block, Content, Document, Location, Position, Row, Table};
pub use read::read;
