//! What a case feeds to a run: its input, its mocks and its surroundings.

use indexmap::IndexMap;

use crate::expr::{Text, Time, Value};

/// Everything that decides a run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Setting {
    pub input: Value,
    /// An object with some of `start`, `context` and `placeholders`, or `Missing`.
    pub setup: Value,
    pub clock: Option<Time>,
    /// By node id.
    pub mocks: IndexMap<Text, Mocks>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Mocks {
    /// The same result for every call.
    Always(Mock),
    /// One for each call, in order.
    InTurn(Vec<Mock>),
}

impl Mocks {
    pub fn for_call(&self, call: usize) -> Option<&Mock> {
        match self {
            Self::Always(mock) => Some(mock),
            Self::InTurn(mocks) => mocks.get(call),
        }
    }

    pub fn each(&self) -> &[Mock] {
        match self {
            Self::Always(mock) => std::slice::from_ref(mock),
            Self::InTurn(mocks) => mocks,
        }
    }
}

/// One result of a node: an object with the keys of the suite file, as it was written.
#[derive(Clone, Debug, PartialEq)]
pub struct Mock(pub Value);

impl Mock {
    /// What the node's call gives: the mock, with its status filled in.
    pub fn reply(&self) -> Value {
        match self.0.field("status") {
            Value::Missing => crate::expr::apply(
                &crate::expr::Op::With(arcstr::literal!("status")),
                &[self.0.clone(), arcstr::literal!("success").into()],
            ),
            _ => self.0.clone(),
        }
    }
}
