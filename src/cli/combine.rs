//! The `everypath combine` command, which prints test data that combines sample values of a workflow's input fields.

use std::path::PathBuf;

use everypath_core::combine::{Ambiguous, Cell, CombineRequest, Feedback, Generator, Recipe, Selection, plain_text};
use everypath_core::source::{Problem, listed, plural, to_yaml};
use indexmap::IndexMap;

use super::{Exit, Screen, Tone};
use crate::project::{Combined, Error, FeedbackSession, Project};

const EXAMPLES: &str = "\
Examples:
  everypath combine expense.yaml                        few rows that hold every pair of choices
  everypath combine expense.yaml --n 3 --template csv   every triple, as CSV
  everypath combine expense.yaml --mock manager         with the manager's answers as a parameter
  everypath combine --request request.json              answer a request in ecFeed's syntax

`everypath generate --cover pairwise` makes rows into whole drafts.";

/// Print rows that combine the choices of the input's fields
///
/// Choices come from the schemas, and from the classes that the workflow's conditions cut each field
/// into. NAME.choices.yaml, beside the workflow, can name others. Every row meets the workflow's constraints.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// The workflow's file
    #[arg(required_unless_present = "request")]
    workflow: Option<PathBuf>,
    /// Answer a request in ecFeed's syntax; the workflow, if named, stands in for its `model`
    #[arg(long, value_name = "FILE", conflicts_with_all = ["Generating", "Selecting", "Reporting"])]
    request: Option<PathBuf>,
    /// The choices file [default: NAME.choices.yaml, beside the workflow]
    #[arg(long, value_name = "FILE")]
    choices: Option<PathBuf>,
    /// Print each parameter's choices, as a choices file, and no rows
    #[arg(long)]
    show_choices: bool,
    /// Another seed gives other rows, and other values for randomized choices
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The suite's file [default: NAME.cases.yaml, beside the workflow]
    #[arg(long, value_name = "FILE")]
    suite: Option<PathBuf>,
    #[command(flatten)]
    generating: Generating,
    #[command(flatten)]
    selecting: Selecting,
    #[command(flatten)]
    reporting: Reporting,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Generators")]
struct Generating {
    /// Cover every combination of the choices of any N parameters [default: 2]
    #[arg(long, short, conflicts_with = "other")]
    n: Option<usize>,
    /// Stop when this share of those combinations is covered [default: 100]
    #[arg(long, value_name = "PERCENT", conflicts_with = "other")]
    coverage: Option<f64>,
    /// Every row that the constraints allow
    #[arg(long, group = "other")]
    cartesian: bool,
    /// This many rows at random
    #[arg(long, value_name = "LENGTH", group = "other")]
    random: Option<usize>,
    /// With --random: no row twice
    #[arg(long, requires = "random")]
    no_duplicates: bool,
    /// With --random: each row as unlike the earlier ones as can be found
    #[arg(long, requires = "random")]
    adaptive: bool,
    /// The cases of saved suites as rows; of every suite unless some are named
    #[arg(long = "static", value_name = "SUITE", num_args = 0.., value_delimiter = ',', group = "other")]
    saved: Option<Vec<String>>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Parameters")]
struct Selecting {
    /// Combine this node's form, or the fields that its table reads, in place of the input
    #[arg(long, value_name = "ID")]
    node: Option<String>,
    /// Make the outcomes of these nodes parameters too, or of `all`
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    mock: Vec<String>,
    /// Use only these choices of a parameter
    #[arg(long, value_name = "PARAMETER=CHOICE,...")]
    only: Vec<String>,
    /// The constraints to meet, by name, or `all` or `none` [default: all]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    constraints: Option<Vec<String>>,
    /// What becomes of a row whose randomized choices only partly meet a constraint [default: include]
    #[arg(long, value_name = "HOW", value_parser = Ambiguous::WORDS, ignore_case = true)]
    ambiguous: Option<String>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
struct Reporting {
    /// csv, json, xml, gherkin, ecfeed, or a Tera file of your own
    #[arg(long, value_name = "NAME")]
    template: Option<String>,
    /// Run the rows, and add their results to NAME.feedback.jsonl
    #[arg(long)]
    feedback: bool,
    /// The id under which the results are recorded [default: a digest of the rows]
    #[arg(long, value_name = "ID", requires = "feedback")]
    session: Option<String>,
    /// A label for the results
    #[arg(long, value_name = "TEXT", requires = "feedback")]
    label: Option<String>,
}

impl Args {
    pub fn run(self, screen: &mut Screen) -> Result<Exit, Error> {
        let (workflow, suite, choices) = (self.workflow.as_deref(), self.suite.as_deref(), self.choices.as_deref());
        let (project, mut request) = match &self.request {
            Some(path) => Project::open_request(path, workflow, suite)?,
            None => {
                let Reporting { template, feedback, session, label } = self.reporting;
                let ambiguous = self.selecting.ambiguous.as_deref().map(Ambiguous::named).unwrap_or_default();
                let request = CombineRequest {
                    selection: self.selecting.selection()?,
                    recipe: Recipe { generator: self.generating.generator(), ambiguous, seed: 0 },
                    template,
                    feedback: feedback.then_some(Feedback { session, label }),
                };
                (Project::open(workflow.expect("clap requires a workflow or a request"), suite)?, request)
            }
        };
        request.recipe.seed = self.seed;
        if self.show_choices {
            let choices = project.choices(&request.selection, choices)?;
            screen
                .answer(&serde_json::json!({ "choices": choices }), |screen| screen.line(to_yaml(&choices).trim_end()));
            return Ok(Exit::Fine);
        }
        let combined = project.combine(&request, choices)?;
        screen.answer(&combined, |screen| match &combined.text {
            Some(text) => {
                screen.document(text);
                remarks(&combined).iter().for_each(|remark| screen.aside(remark));
            }
            None => show_table(screen, &combined),
        });
        let mut results = combined.feedback.iter().flat_map(|session| &session.results);
        Ok(Exit::findings_if(results.any(|result| result.status.is_none())))
    }
}

impl Generating {
    fn generator(self) -> Generator {
        match (self.saved, self.random) {
            (Some(suites), _) => Generator::Static { suites },
            (_, Some(length)) => Generator::Random { length, duplicates: !self.no_duplicates, adaptive: self.adaptive },
            _ if self.cartesian => Generator::Cartesian,
            _ => Generator::NWise { n: self.n, coverage: self.coverage.unwrap_or(100.0) },
        }
    }
}

impl Selecting {
    fn selection(self) -> Result<Selection, Problem> {
        let mut only: IndexMap<String, Vec<String>> = IndexMap::new();
        for text in &self.only {
            let unusable = || {
                Problem::error(format!("`--only {text}` names no choices"))
                    .help("write it as `--only category=travel,meals`")
            };
            let (parameter, choices) = text.split_once('=').ok_or_else(unusable)?;
            only.entry(parameter.trim().to_owned())
                .or_default()
                .extend(choices.split(',').map(|choice| choice.trim().to_owned()));
        }
        Ok(Selection {
            node: self.node,
            mocks: self.mock,
            constraints: self.constraints.and_then(Selection::constraints_named),
            only,
        })
    }
}

fn show_table(screen: &mut Screen, combined: &Combined) {
    let mut header = combined.parameters.clone();
    let text = |cell: &Cell| {
        if cell.value.is_missing() { "-".to_owned() } else { plain_text(&cell.value).replace(['\n', '\t'], " ") }
    };
    let mut rows: Vec<Vec<String>> = combined.cells.iter().map(|row| row.iter().map(text).collect()).collect();
    if let Some(session) = &combined.feedback {
        header.push("result".to_owned());
        for (row, result) in rows.iter_mut().zip(&session.results) {
            let status = result.status.map_or("not run", |status| status.as_str());
            row.push(result.error.as_ref().map_or_else(|| status.to_owned(), |error| format!("{status}: {error}")));
        }
    }
    let width = |column: usize| rows.iter().chain([&header]).map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..header.len()).map(width).collect();
    let aligned = |row: &[String]| {
        let cells = row
            .iter()
            .zip(&widths)
            .map(|(text, width)| format!("{text}{}", " ".repeat(width + 2 - text.chars().count())));
        cells.collect::<String>().trim_end().to_owned()
    };
    screen.say(Tone::Strong, aligned(&header));
    rows.iter().for_each(|row| screen.line(aligned(row)));
    screen.blank();
    screen.line(summary(combined));
    remarks(combined).iter().for_each(|remark| screen.line(remark));
}

fn summary(combined: &Combined) -> String {
    let rows = plural(combined.rows.len(), "row");
    let Some(tuples) = combined.tuples else { return rows };
    let noun = match tuples.n {
        1 => "choice".to_owned(),
        2 => "pair".to_owned(),
        3 => "triple".to_owned(),
        n => format!("{n}-way combination"),
    };
    let share = if tuples.covered == tuples.total { "all".to_owned() } else { format!("{} of", tuples.covered) };
    format!("{rows}, covering {share} {}", plural(tuples.total, &noun))
}

fn remarks(combined: &Combined) -> Vec<String> {
    let dropped =
        format!("{} dropped, whose drawn values broke a constraint", plural(combined.dropped, "ambiguous row"));
    (combined.dropped > 0).then_some(dropped).into_iter().chain(combined.feedback.as_ref().map(recorded)).collect()
}

fn recorded(session: &FeedbackSession) -> String {
    let mut counts: IndexMap<&str, usize> = IndexMap::new();
    for result in &session.results {
        *counts.entry(result.status.map_or("not run", |status| status.as_str())).or_default() += 1;
    }
    let counts = listed(counts.iter().map(|(status, count)| format!("{count} {status}")), "and");
    format!("Recorded in {}: {counts}", session.file)
}
