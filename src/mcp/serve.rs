//! Serving one client on standard input and output.

use std::fmt::Display;
use std::path::Path;

use everypath_core::source::Problem;
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

use super::tools::Server;
use crate::project::{self, Error, STACK_BYTES};

/// Serves one client until it disconnects. The whole process is [confined](project::confine_to) to `folder`.
pub fn serve(folder: &Path) -> Result<(), Error> {
    project::confine_to(folder)?;
    let mut builder = tokio::runtime::Builder::new_current_thread();
    let runtime = builder.enable_time().thread_stack_size(STACK_BYTES).build().map_err(broken)?;
    let served = runtime.block_on(async {
        match Server.serve(rmcp::transport::stdio()).await {
            Ok(session) => session.waiting().await.map(drop).map_err(broken),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(broken(error)),
        }
    });
    // Shuts down the async runtime without waiting. Simply dropping it would block until a pending read of standard
    // input returned.
    runtime.shutdown_background();
    served
}

fn broken(error: impl Display) -> Error {
    let help = "this command is for an MCP client to start; `everypath mcp --help` shows how";
    Problem::error(format!("the MCP session failed: {error}")).help(help).into()
}
