//! The `everypath reject` command, which drops drafts so that they are not offered again.

use everypath_core::source::plural;

use super::target::Chosen;
use super::{Exit, Screen, Target};
use crate::project::Error;

/// Drop drafts, so that they are not offered again
///
/// The drafts file lists them under `rejected`. Delete one there to have it drafted again.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  everypath reject expense.yaml k3d9 --reason 'covered by the ERP tests'")]
pub(super) struct Args {
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    chosen: Chosen,
    /// Why, for the next reader of the drafts file
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

impl Args {
    pub fn run(self, screen: &mut Screen) -> Result<Exit, Error> {
        let rejected = self.target.open()?.reject(&self.chosen.into(), self.reason.as_deref())?;
        screen.answer(&serde_json::json!({ "rejected": rejected }), |screen| {
            screen.line(format!("{} rejected", plural(rejected.len(), "draft")));
        });
        Ok(Exit::Fine)
    }
}
