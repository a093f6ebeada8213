//! What a node does when a case's mock says `{ actual: true }`, which asks for the node to run for real.

use crate::expr::{Text, Time};

#[derive(Clone, Debug)]
pub enum Actual {
    /// The node sends this request, with the input of its call as the JSON body.
    Request(HttpRequest),
    /// A person answers at the terminal.
    Person,
    /// The node waits for a callback (an incoming HTTP request). When it runs for real, a person types the request's
    /// body at the terminal. A mock of such a node may also give the request's `query` and `headers`, and
    /// `bypass_timeout` to make a failed callback fail at once.
    Callback,
    /// The node is a delay, and running it for real waits in real time. Its call sends `{ duration }`, the time to
    /// wait. A mock of it gives a `duration` instead, as ISO 8601 text such as `PT2H`.
    Delay,
    /// The node deletes data that the run has stored. It does so only if its mock says `actual: true`. The deletion
    /// happens inside the engine, so it needs no `--live` flag, unlike calls to the outside world.
    Purge,
}

/// The HTTP request of a node that runs for real. In the URL and the headers, `${env.NAME}` stands for an environment
/// variable, and `${input.field}` for a field of the call's input. Both are filled in only when the request is sent.
#[derive(Clone, Debug)]
pub struct HttpRequest {
    pub method: Text,
    pub url: Text,
    pub headers: Vec<(Text, Text)>,
    pub timeout: Option<Time>,
}
