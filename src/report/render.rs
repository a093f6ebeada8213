//! A report's text.

use everypath_core::workflow::Workflow;
use serde::Serialize;

use super::Templates;
use super::diagram::Diagram;
use super::mermaid::flowchart;
use super::view::View;
use crate::project::{Error, Overview, Shading};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// One file that needs no other, and has no script.
    Html,
    Markdown,
}

#[derive(Serialize)]
struct Page<'a> {
    #[serde(flatten)]
    view: View<'a>,
    /// In the report's own language. `None` if the workflow is too large to draw.
    diagram: Option<String>,
    style: String,
}

pub fn render(
    workflow: &Workflow,
    overview: &Overview,
    format: Format,
    templates: &Templates,
) -> Result<String, Error> {
    let (view, shading) = (View::of(workflow, overview), &overview.shading);
    match format {
        Format::Html => {
            let sheets = ["report/theme.css", "report/diagram.css", "report/report.css"];
            let style = sheets.into_iter().map(|name| templates.text(name)).collect::<Result<_, _>>()?;
            let diagram = diagram(workflow, Some(shading), templates)?;
            templates.render("report/report.html", &Page { view, diagram, style })
        }
        Format::Markdown => {
            let diagram = flowchart(workflow, shading);
            templates.render("report/report.md", &Page { view, diagram, style: String::new() })
        }
    }
}

/// As SVG; `None` if the workflow is too large to draw.
pub fn diagram(workflow: &Workflow, shading: Option<&Shading>, templates: &Templates) -> Result<Option<String>, Error> {
    Diagram::of(workflow, shading).map(|diagram| templates.render("report/diagram.svg", &diagram)).transpose()
}
