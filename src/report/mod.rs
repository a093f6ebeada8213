//! The report for people who never run the tool, and the diagram and templates that it shares with the review page.

mod diagram;
mod labels;
mod layout;
mod mermaid;
mod render;
mod templates;
mod view;

pub use render::{ReportFormat, diagram, render};
pub use templates::Templates;
