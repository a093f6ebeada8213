//! The review page's server, which offers a [`ReviewSession`](crate::project::ReviewSession) over HTTP to one person on
//! this machine.

mod guard;
mod routes;
mod server;

pub use server::Server;
