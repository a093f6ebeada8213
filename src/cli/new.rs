//! The `everypath new` command, which drafts a blank case for a person to fill in.

use everypath_core::source::to_yaml;

use super::{Exit, Screen, Target};
use crate::project::Error;

/// Start a case by hand: a draft with a placeholder for each required field and mock
#[derive(clap::Args)]
#[command(after_help = "Example:\n  everypath new expense.yaml --name 'A gift needs a manager'")]
pub(super) struct Args {
    #[command(flatten)]
    target: Target,
    /// The case's name
    #[arg(long)]
    name: Option<String>,
}

impl Args {
    pub fn run(self, screen: &mut Screen) -> Result<Exit, Error> {
        let project = self.target.open()?;
        let draft = project.new_case(self.name)?;
        screen.answer(&serde_json::json!({ "drafts": [&draft] }), |screen| {
            screen.line(to_yaml(&draft.case));
            screen.line(format!(
                "Fill it in, in {}, and remove the mocks that it does not need.",
                project.drafts_path.display()
            ));
            screen.line(format!("Then add it to the suite with: {} {}", self.target.command("accept"), draft.id));
        });
        Ok(Exit::Fine)
    }
}
