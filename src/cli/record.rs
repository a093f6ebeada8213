//! The `everypath record` command, which turns one run of a workflow into a draft.

use std::path::PathBuf;

use super::terminal::Terminal;
use super::{Exit, Screen, Target, drafted};
use crate::project::{Error, Person, Recording};

/// Turn a run into a draft, with its replies as mocks and its result as the expectation
///
/// Values that look like secrets are left out, and counted.
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("run").required(true).args(["file", "case", "input"]),
    after_help = "\
Examples:
  everypath record expense.yaml --input '{ amount: 250, category: meals }'
  everypath record expense.yaml --case 'Pays through the sandbox' --live
  everypath record order.asl.json history.json"
)]
pub(super) struct Args {
    #[command(flatten)]
    target: Target,
    /// A Step Functions execution history, a log with `input` and `trace`, or one case to run
    file: Option<PathBuf>,
    /// Run the case of the suite with this name
    #[arg(long, value_name = "NAME")]
    case: Option<String>,
    /// Run this input, in JSON or YAML, with every outside node going as usual
    #[arg(long, value_name = "JSON")]
    input: Option<String>,
    /// Run the nodes that the case marks `actual: true` for real
    #[arg(long, conflicts_with = "input")]
    live: bool,
    /// The new case's name
    #[arg(long)]
    name: Option<String>,
}

impl Args {
    pub fn run(self, screen: &mut Screen) -> Result<Exit, Error> {
        let source = match (self.file, self.case) {
            (Some(file), _) => Recording::File(file),
            (_, Some(name)) => Recording::Case(name),
            _ => Recording::Input(self.input.unwrap_or_default()),
        };
        let mut terminal = Terminal;
        let person = self.live.then_some(&mut terminal as &mut dyn Person);
        let recorded = self.target.open()?.record(&source, self.name, person)?;
        Ok(drafted::answer(screen, &recorded, &self.target))
    }
}
