//! Renders a report as HTML or Markdown.

use everypath_core::workflow::Workflow;
use serde::Serialize;

use super::Templates;
use super::diagram::Diagram;
use super::mermaid::flowchart;
use super::view::View;
use crate::project::{Error, Overview, Shading};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReportFormat {
    /// A self-contained HTML file with no script.
    Html,
    Markdown,
}

#[derive(Serialize)]
struct Page<'a> {
    #[serde(flatten)]
    view: View<'a>,
    /// The diagram as SVG for HTML or as Mermaid for Markdown, or `None` if the workflow is too large to draw.
    diagram: Option<String>,
    style: String,
}

pub fn render(
    workflow: &Workflow,
    overview: &Overview,
    format: ReportFormat,
    templates: &Templates,
) -> Result<String, Error> {
    let (view, shading) = (View::of(workflow, overview), &overview.shading);
    match format {
        ReportFormat::Html => {
            let sheets = ["report/theme.css", "report/diagram.css", "report/report.css"];
            let style = sheets.into_iter().map(|name| templates.text(name)).collect::<Result<_, _>>()?;
            let diagram = diagram(workflow, Some(shading), templates)?;
            templates.render("report/report.html", &Page { view, diagram, style })
        }
        ReportFormat::Markdown => {
            let diagram = flowchart(workflow, shading);
            templates.render("report/report.md", &Page { view, diagram, style: String::new() })
        }
    }
}

/// The workflow's diagram as SVG, or `None` if the workflow is too large to draw.
pub fn diagram(workflow: &Workflow, shading: Option<&Shading>, templates: &Templates) -> Result<Option<String>, Error> {
    Diagram::of(workflow, shading).map(|diagram| templates.render("report/diagram.svg", &diagram)).transpose()
}
