//! Starts the review page's server, which listens only on this machine's loopback address.

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use everypath_core::source::Problem;

use super::guard::{self, Guard};
use super::routes::{self, Site};
use crate::project::{Error, ReviewSession, STACK_BYTES};
use crate::report::Templates;

pub struct Server {
    listener: TcpListener,
    guard: Guard,
}

impl Server {
    /// Starts listening on a port. With port 0, the system chooses a free one.
    pub fn bind(port: u16) -> Result<Self, Error> {
        let refused = |error: io::Error| {
            Problem::error(format!("cannot listen on port {port}: {error}")).help("choose another with --port")
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(refused)?;
        let guard = Guard::new(listener.local_addr().map_err(refused)?.port())
            .map_err(|error| Problem::error(format!("cannot make a token: {error}")))?;
        Ok(Self { listener, guard })
    }

    /// The review page's URL. It includes the secret access token, so anyone on this machine who has the URL can change
    /// the suite.
    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.guard.port, self.guard.token)
    }

    /// Serves until the process ends.
    pub fn serve(self, session: ReviewSession, templates: Templates) -> Result<(), Error> {
        let site = Arc::new(Site { session, templates });
        let router = routes::router(&self.guard.token, site)
            .layer(axum::middleware::from_fn_with_state(Arc::new(self.guard), guard::check));
        let serve = || {
            self.listener.set_nonblocking(true)?;
            let runtime =
                tokio::runtime::Builder::new_current_thread().enable_all().thread_stack_size(STACK_BYTES).build()?;
            runtime.block_on(async { axum::serve(tokio::net::TcpListener::from_std(self.listener)?, router).await })
        };
        serve().map_err(|error: io::Error| Problem::error(format!("cannot serve the page: {error}")).into())
    }
}
