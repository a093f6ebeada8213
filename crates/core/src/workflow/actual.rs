//! What a node does when a case marks it `{ actual: true }`.

use crate::expr::{Text, Time};

#[derive(Clone, Debug)]
pub enum Actual {
    /// Sends the request, with the input of its call as the JSON body.
    Request(HttpRequest),
    /// A person answers at the terminal.
    Person,
    /// A person gives the callback's body. Its mocks may also hold `query`, `headers` and `bypass_timeout`.
    Callback,
    /// Waits. The input of its call is `{ duration }`, and its mocks hold `duration`, as ISO 8601 text.
    Delay,
    /// The reply keeps `actual: true`, and the node does the rest. It needs no `--live`.
    Purge,
}

/// In the address and the headers, `${env.NAME}` stands for an environment variable, and
/// `${input.field}` for a field of the call's input. Neither is filled in before the request is sent.
#[derive(Clone, Debug)]
pub struct HttpRequest {
    pub method: Text,
    pub url: Text,
    pub headers: Vec<(Text, Text)>,
    pub timeout: Option<Time>,
}
