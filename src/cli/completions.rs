//! The `everypath completions` command, which prints a shell completion script.

use clap::CommandFactory;

use super::app::App;
use super::{Exit, Screen};
use crate::project::Error;

/// Print a script that completes commands in your shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  everypath completions bash > ~/.local/share/bash-completion/completions/everypath")]
pub(super) struct Args {
    shell: clap_complete::Shell,
}

impl Args {
    pub fn run(self, screen: &mut Screen) -> Result<Exit, Error> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut App::command(), "everypath", &mut script);
        let script = String::from_utf8_lossy(&script);
        screen.answer(&serde_json::json!({ "script": script }), |screen| screen.line(script.trim_end()));
        Ok(Exit::Fine)
    }
}
