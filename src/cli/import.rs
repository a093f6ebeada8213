//! The `everypath import` command, which reads existing tests from a file and saves them as drafts.

use std::path::PathBuf;

use super::{Exit, Screen, Target, drafted};
use crate::project::Error;

/// Read tests from a CSV sheet, another suite or an engine's test file, as drafts
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  everypath import expense.yaml claims.csv --fill-mocks
  everypath import order.asl.json MockConfigFile.json")]
pub(super) struct Args {
    #[command(flatten)]
    target: Target,
    /// The file with the tests. Its format is recognised
    file: PathBuf,
    /// Give each case the mocks that it lacks
    #[arg(long)]
    fill_mocks: bool,
    /// The file's encoding, such as windows-1252, in which Excel saves a plain "CSV" in Western Europe
    #[arg(long, value_name = "NAME", default_value = "utf-8")]
    encoding: String,
}

impl Args {
    pub fn run(self, screen: &mut Screen) -> Result<Exit, Error> {
        let mut imported = self.target.open()?.import(&self.file, &self.encoding, self.fill_mocks)?;
        let lacks_mocks = imported
            .proposed
            .drafts
            .iter()
            .flat_map(|draft| &draft.reasons)
            .any(|reason| reason.contains("has no mock"));
        if lacks_mocks && !self.fill_mocks {
            imported.notes.push("import again with --fill-mocks to give the cases the mocks that they lack".to_owned());
        }
        Ok(drafted::answer(screen, &imported, &self.target))
    }
}
