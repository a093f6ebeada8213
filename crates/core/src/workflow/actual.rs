//! What a node does when a case's mock says `{ actual: true }`, which asks for the node to run for real.

use crate::expr::{Text, Time};

#[derive(Clone, Debug)]
pub enum Actual {
    /// The node sends this request, with the input of its call as the JSON body.
    Request(HttpRequest),
    /// A person answers at the terminal.
    Person,
    /// The node waits for a callback (an incoming HTTP request), and a person types its body. The node's mocks may also
    /// hold `query`, `headers` and `bypass_timeout`.
    Callback,
    /// The node really waits. The input of its call is `{ duration }`, and its mocks hold `duration`, as ISO 8601 text.
    Delay,
    /// The node is a `purge` node, which deletes data of the run. Its own steps do that when they see `actual: true` in
    /// the mock, so nothing outside is called and `--live` is not needed.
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
