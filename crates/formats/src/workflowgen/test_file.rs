//! The format of the JSON test file that `wfg process test` runs.

use everypath_core::expr::{Text, Value};
use serde::{Deserialize, Serialize};

use super::process::{ActivityKind, DataKind};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct TestFile {
    pub process_name: Text,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub process_version: Option<u32>,
    pub tests: Vec<Test>,
    pub delete_request: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Test {
    pub describe: String,
    pub request_parameters: Vec<Parameter>,
    pub actions: Vec<ActionEntry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assertions: Option<RequestAssertions>,
}

/// One entry of a test's `actions`, which says what to do with one action or what to check of it. On import, the parts
/// of an entry that a mock cannot express are saved in this same form under the mock's `vendor` key, for a later
/// export.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", rename = "Step", expecting = "struct Step")]
pub(super) struct ActionEntry {
    #[serde(skip_serializing_if = "str::is_empty")]
    pub name: Text,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operation: Option<Operation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parameters: Vec<Parameter>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sub_request_file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sub_request: Option<SubRequest>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exception: Option<Exception>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assertions: Option<ActionAssertions>,
    /// Whether the test leaves the action open. This key is everypath's own, and WorkflowGen does not know it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub open: bool,
    /// Whether the test does not list the action. This key is everypath's own, and WorkflowGen does not know it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unlisted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum Operation {
    Complete,
    Check,
    Subprocess,
    Cancel,
}

impl Operation {
    /// The operation with which a test takes an action of this kind to a successful end.
    pub fn usual(kind: ActivityKind) -> Self {
        match kind {
            ActivityKind::Automatic => Self::Check,
            ActivityKind::Subprocess => Self::Subprocess,
            ActivityKind::Manual | ActivityKind::Route => Self::Complete,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct SubRequest {
    pub actions: Vec<ActionEntry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assertions: Option<RequestAssertions>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Exception {
    #[serde(rename = "type")]
    pub kind: ExceptionKind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<Text>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Text>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum ExceptionKind {
    Error,
    Cancel,
    Timeout,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct ActionAssertions {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<State>,
    #[serde(alias = "substatus", skip_serializing_if = "Option::is_none")]
    pub sub_status: Option<SubState>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub data: Vec<Parameter>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct RequestAssertions {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub completed_action_count: Option<usize>,
    #[serde(alias = "status", skip_serializing_if = "Option::is_none")]
    pub request_status: Option<State>,
    #[serde(alias = "substatus", alias = "subStatus", skip_serializing_if = "Option::is_none")]
    pub request_sub_status: Option<SubState>,
    #[serde(alias = "data", skip_serializing_if = "Vec::is_empty")]
    pub request_data: Vec<Parameter>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum State {
    Open,
    Closed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub(super) enum SubState {
    Completed,
    Aborted,
    Running,
    NotRunningNotStarted,
}

impl SubState {
    pub fn state(self) -> State {
        if matches!(self, Self::Completed | Self::Aborted) { State::Closed } else { State::Open }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Parameter {
    pub name: Text,
    #[serde(skip_serializing_if = "Value::is_missing")]
    text_value: Value,
    #[serde(skip_serializing_if = "Value::is_missing")]
    numeric_value: Value,
    #[serde(skip_serializing_if = "Value::is_missing")]
    date_time_value: Value,
    #[serde(skip_serializing_if = "Value::is_missing")]
    file_value: Value,
}

impl Parameter {
    pub fn new(name: &Text, kind: DataKind, value: &Value) -> Self {
        let mut parameter = Self { name: name.clone(), ..Self::default() };
        *match kind {
            DataKind::Text => &mut parameter.text_value,
            DataKind::Numeric => &mut parameter.numeric_value,
            DataKind::DateTime => &mut parameter.date_time_value,
            DataKind::File => &mut parameter.file_value,
        } = value.clone();
        parameter
    }

    /// The parameter's value, whichever type it has, or null if it has none.
    pub fn value(&self) -> Value {
        let values = [&self.text_value, &self.numeric_value, &self.date_time_value, &self.file_value];
        values.into_iter().find(|value| !matches!(value, Value::Missing | Value::Null)).cloned().unwrap_or(Value::Null)
    }
}

/// The parts of an imported WorkflowGen test that a case cannot express. They are saved under the case's `vendor` key,
/// so that a later export can restore them.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Kept {
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub delete_request: bool,
    /// The names of the actions in the test's order. This is kept only if the test lists parallel actions in a
    /// different order from the one in which everypath runs them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub order: Vec<Text>,
    /// The items of the test's `actions` that only inspect an action without ending it, each with its index in that
    /// list.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<(usize, ActionEntry)>,
    /// The detailed status, such as running, that the test expects if it stops before the process has finished.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request_sub_status: Option<SubState>,
}

/// Converts `kept`, the details of a WorkflowGen test that a case cannot express, to the value that is saved under a
/// `vendor` key. Returns `Missing` if there are no such details.
pub(super) fn to_vendor<T: Serialize + Default + PartialEq>(kept: &T) -> Value {
    if *kept == T::default() {
        return Value::Missing;
    }
    serde_json::to_value(kept).and_then(serde_json::from_value).unwrap_or_default()
}

pub(super) fn from_vendor<T: serde::de::DeserializeOwned + Default>(vendor: &Value) -> Result<T, serde_json::Error> {
    if vendor.is_missing() { Ok(T::default()) } else { serde_json::to_value(vendor).and_then(serde_json::from_value) }
}
