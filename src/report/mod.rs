//! The report for people who never run the tool, and the diagram and templates that it shares with the review page.

mod diagram;
mod layout;
mod mermaid;
mod render;
mod templates;
mod view;

pub use render::{Format, diagram, render};
pub use templates::Templates;
