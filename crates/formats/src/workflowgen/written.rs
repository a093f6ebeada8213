//! The JSON test file of `wfg process test`.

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
    pub actions: Vec<Step>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assertions: Option<RequestAssertions>,
}

/// One entry of `actions`. What a mock cannot say of it is kept in this form, under the mock's `vendor`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Step {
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
    /// Ours: the test leaves the action open.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub open: bool,
    /// Ours: the test does not list the action.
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
    /// What a test does with an action of this kind that goes well.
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
    pub actions: Vec<Step>,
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

    /// Null if it has none.
    pub fn value(&self) -> Value {
        let values = [&self.text_value, &self.numeric_value, &self.date_time_value, &self.file_value];
        values.into_iter().find(|value| !matches!(value, Value::Missing | Value::Null)).cloned().unwrap_or(Value::Null)
    }
}

/// What a case cannot say of a test, kept under its `vendor`.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Kept {
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub delete_request: bool,
    /// The names of the actions, where the test takes parallel ones in another order than a run does.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub order: Vec<Text>,
    /// Entries that only look at an action, each with its place among all the entries.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<(usize, Step)>,
    /// The sub-status of a request that is left open.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request_sub_status: Option<SubState>,
}

/// `Missing` if there is nothing to keep.
pub(super) fn to_vendor<T: Serialize + Default + PartialEq>(kept: &T) -> Value {
    let value = serde_json::to_value(kept).and_then(serde_json::from_value);
    value.ok().filter(|_| *kept != T::default()).unwrap_or_default()
}

pub(super) fn from_vendor<T: serde::de::DeserializeOwned + Default>(vendor: &Value) -> Result<T, serde_json::Error> {
    if vendor.is_missing() { Ok(T::default()) } else { serde_json::to_value(vendor).and_then(serde_json::from_value) }
}
