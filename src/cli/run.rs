//! `everypath run`.

use super::{Exit, Screen, Target, Tone};
use crate::project::{Error, RunOptions};
use crate::validate::CaseResult;

/// Run the suite
#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    target: Target,
    /// Show what each node received and returned
    #[arg(long)]
    trace: bool,
}

impl Args {
    pub fn run(self, screen: &mut Screen) -> Result<Exit, Error> {
        let results = self.target.open()?.run(&RunOptions { trace: self.trace, ..RunOptions::default() })?;
        screen.answer(&results, |screen| {
            for report in results.cases.iter().filter(|report| report.result != CaseResult::Passed) {
                screen.tagged(Tone::Bad, report.result, &report.case.name);
                report.problems.iter().for_each(|problem| screen.detail(&problem.message));
            }
            let tally = results.summary;
            screen.say(Tone::Strong, format!("{}: {} of {} passed", results.workflow, tally.passed, tally.total));
        });
        Ok(Exit::findings_if(!results.summary.is_good()))
    }
}
