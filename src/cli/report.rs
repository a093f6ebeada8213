//! The `everypath report` command, which writes an HTML or Markdown report.

use std::path::PathBuf;

use everypath_core::coverage::GoalKind;
use everypath_core::source::Problem;
use serde_json::json;

use super::{Exit, Screen, Target};
use crate::project::{Error, write_file};
use crate::report::{ReportFormat, Templates, render};

const EXAMPLES: &str = "\
Examples:
  everypath report expense.yaml --out report.html
  everypath report expense.yaml --format markdown >> \"$GITHUB_STEP_SUMMARY\"";

/// Write a report for people who will not run the tool
///
/// It runs the suite and proves the saved requirements, and shows the diagram coloured by coverage, the paths, the
/// rules, the results, and which case tests which requirement. It exits with 0 whatever it finds.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    target: Target,
    /// The file to write [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    /// [default: markdown if the file's name ends in .md, else html]
    #[arg(long, value_parser = ["html", "markdown"])]
    format: Option<String>,
    /// Goals to measure beside paths, branches and rules: boundaries, failures, pairwise, mutants
    #[arg(long, value_name = "GOAL", value_delimiter = ',')]
    cover: Vec<GoalKind>,
    /// A folder of templates to use in place of the built-in ones
    #[arg(long, value_name = "DIR")]
    templates: Option<PathBuf>,
}

impl Args {
    pub fn run(self, screen: &mut Screen) -> Result<Exit, Error> {
        let (project, templates) = (self.target.open()?, Templates::new(self.templates.as_deref())?);
        if let Some(out) = self.out.as_ref().filter(|out| project.is_own_file(out)) {
            let problem = Problem::error(format!("the report would replace {}", out.display()));
            return Err(problem.help("name another file, such as report.html").into());
        }
        let overview = project.overview(&self.cover)?;
        let text = render(&project.workflow, &overview, self.format(), &templates)?;
        let mut answer = json!({ "summary": overview.results.summary, "matrix": overview.matrix });
        match &self.out {
            Some(out) => {
                write_file(out, text)?;
                answer["file"] = out.display().to_string().into();
                screen.answer(&answer, |screen| screen.line(format!("Report written to {}", out.display())));
            }
            None => {
                answer["report"] = text.as_str().into();
                screen.answer(&answer, |screen| screen.document(&text));
            }
        }
        Ok(Exit::Fine)
    }

    fn format(&self) -> ReportFormat {
        let extension = self.out.as_ref().and_then(|out| out.extension()?.to_str()).map(str::to_lowercase);
        match self.format.as_deref().or(extension.as_deref()) {
            Some("markdown" | "md") => ReportFormat::Markdown,
            _ => ReportFormat::Html,
        }
    }
}
