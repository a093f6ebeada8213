//! The format of a test, as an automation's file holds it under `tests`.

use everypath_core::expr::{Text, Value};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// The most tests that Tale allows in one automation.
pub(super) const MAX_TESTS: usize = 50;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Test {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    pub input: Value,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub mocks: IndexMap<Text, Value>,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub failures: IndexMap<Text, Text>,
    #[serde(skip_serializing_if = "Expectation::is_empty")]
    pub expect: Expectation,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Expectation {
    #[serde(skip_serializing_if = "Value::is_missing")]
    pub output: Value,
    #[serde(skip_serializing_if = "Value::is_missing")]
    pub output_includes: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub nodes: IndexMap<Text, State>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub effects: Vec<Effect>,
}

impl Expectation {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Failure {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<Text>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum State {
    Ran,
    Skipped,
    /// The node failed, and the run went on.
    Failed,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Effect {
    pub connector: Text,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node: Option<Text>,
    #[serde(skip_serializing_if = "Value::is_missing")]
    pub input: Value,
    #[serde(skip_serializing_if = "Value::is_missing")]
    pub input_includes: Value,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub absent: bool,
}
