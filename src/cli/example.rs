//! The `everypath example` command, which writes a sample workflow and requirements document to try the tool on.

use std::path::PathBuf;

use super::target::quoted;
use super::{Exit, Screen};
use crate::project::{Error, write_example};

/// Write a small workflow and its BRD into a folder, to try the other commands on
#[derive(clap::Args)]
#[command(after_help = "Example:\n  everypath example demo")]
pub(super) struct Args {
    #[arg(default_value = "everypath-example")]
    folder: PathBuf,
}

impl Args {
    pub fn run(self, screen: &mut Screen) -> Result<Exit, Error> {
        let files = write_example(&self.folder)?.map(|path| path.display().to_string());
        screen.answer(&serde_json::json!({ "files": files }), |screen| {
            let [workflow, document] = files.each_ref().map(|file| quoted(file));
            screen.line(format!("Wrote {workflow} and {document}. Try:\n"));
            screen.line(format!("  everypath paths {workflow}"));
            screen.line(format!("  everypath generate {workflow} --requirements {document}"));
            screen.line(format!("  everypath review {workflow}"));
            screen.line(format!("  everypath run {workflow}"));
        });
        Ok(Exit::Fine)
    }
}
