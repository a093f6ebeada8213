//! `everypath check`.

use super::{Exit, Screen, Target, Tone};
use crate::project::Error;
use crate::source::{Problem, plural};

/// Validate a workflow and its suite
#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    target: Target,
}

impl Args {
    pub fn run(self, screen: &mut Screen) -> Result<Exit, Error> {
        let checked = self.target.open()?.check()?;
        screen.answer(&checked, |screen| {
            screen.problems(&checked.problems);
            screen.say(Tone::Strong, format!("{}: {}", checked.workflow, plural(checked.problems.len(), "problem")));
        });
        Ok(Exit::findings_if(checked.problems.iter().any(Problem::is_error)))
    }
}
