//! Gathers the requirements of several documents.

use super::{Found, Requirement};
use crate::documents::{Content, Document};

pub fn find(documents: &[Document]) -> Found {
    let mut found = Found::default();
    for document in documents {
        for block in &document.blocks {
            if let Content::Paragraph(text) = &block.content
                && (text.contains(" shall ") || text.contains(" must "))
            {
                let id = format!("R-{}", found.requirements.len() + 1);
                found.requirements.push(Requirement::new(id, text, document.locate(block.position)));
            }
        }
    }
    found
}
