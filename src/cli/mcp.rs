//! The `everypath mcp` command, which starts the MCP server for AI assistants.

use std::path::PathBuf;

use super::{Exit, Screen};
use crate::project::Error;

/// Serve an AI assistant, by the Model Context Protocol on standard input and output
///
/// The assistant can read nothing outside the folder, and can write only drafts.
#[derive(clap::Args)]
#[command(after_help = r#"In the assistant's settings:
  { "mcpServers": { "everypath": { "command": "everypath", "args": ["mcp", "/path/to/workflows"] } } }"#)]
pub(super) struct Args {
    /// The folder of the workflows and their documents
    #[arg(default_value = ".")]
    folder: PathBuf,
}

impl Args {
    pub fn run(self, _: &mut Screen) -> Result<Exit, Error> {
        crate::mcp::serve(&self.folder).map(|()| Exit::Fine)
    }
}
