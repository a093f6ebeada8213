//! The review page's server: a [`Desk`](crate::project::Desk) over HTTP, for one person on this machine.

mod guard;
mod routes;
mod server;

pub use server::Server;
