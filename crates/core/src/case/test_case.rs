//! A case, as the suite file holds it.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Expect, Mocks, Setting};
use crate::expr::{Text, Time, Unit, Value};

/// The prefix of a placeholder: a text that stands for a value which a person has yet to fill in.
pub const PLACEHOLDER: &str = "<fill in";

/// One test of a workflow.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Case {
    /// The case's name, which says what is special about it.
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
    /// The ids of the requirements that the case tests.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub requirements: Vec<String>,
    /// The id of the path that the case was written for. `check` reports the case if it takes another path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub written_for: Option<String>,
    /// Why the case is known to fail for now. A case with this note counts as a failure only once it passes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub known_failure: Option<String>,
    /// What the run starts with.
    #[serde(skip_serializing_if = "Value::is_missing")]
    pub input: Value,
    /// When the run starts, in ISO 8601.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clock: Option<String>,
    /// The start event at which the run begins, if the workflow has several.
    #[serde(skip_serializing_if = "Value::is_missing")]
    pub start: Value,
    /// Fields of the engine's context object.
    #[serde(skip_serializing_if = "Value::is_missing")]
    pub context: Value,
    /// Values for what a deployment would fill into the workflow's file, such as `${TableName}` in a state machine.
    #[serde(skip_serializing_if = "Value::is_missing")]
    pub placeholders: Value,
    /// For each node id, one result for all calls to that node, or a list with a result for each call.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    #[schemars(with = "IndexMap<String, Mocks>")]
    pub mocks: IndexMap<Text, Mocks>,
    #[serde(skip_serializing_if = "Expect::is_empty")]
    pub expect: Expect,
    /// Keys of another tool's test, which an import keeps for the export to write back.
    #[serde(skip_serializing_if = "Value::is_missing")]
    pub vendor: Value,
}

/// What a case was made for, or from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Path,
    Branch,
    Rule,
    Boundary,
    Failure,
    Pairwise,
    Mutant,
    Requirement,
    Prompt,
    Manual,
    Recorded,
    Imported,
}

impl Case {
    /// A case that runs `setting`, and expects only success.
    pub fn new(name: impl Into<String>, origin: Origin, setting: Setting) -> Self {
        Self { name: name.into(), origin: Some(origin), ..Self::default() }.with_setting(setting)
    }

    pub fn with_setting(self, setting: Setting) -> Self {
        Self {
            input: setting.input.as_saved(),
            clock: setting.clock.map(|clock| clock.to_string()),
            start: setting.setup.field("start"),
            context: setting.setup.field("context"),
            placeholders: setting.setup.field("placeholders"),
            mocks: setting.mocks,
            ..self
        }
    }

    /// What this case feeds to a run. An input that is left out becomes an empty object.
    pub fn setting(&self) -> Setting {
        let setup = [("start", &self.start), ("context", &self.context), ("placeholders", &self.placeholders)];
        let has_setup = setup.iter().any(|(_, value)| !value.is_missing());
        Setting {
            input: if self.input.is_missing() { Value::empty_object() } else { self.input.clone() },
            setup: if has_setup {
                Value::object(setup.map(|(key, value)| (key, value.clone())))
            } else {
                Value::Missing
            },
            clock: self.start_time(),
            mocks: self.mocks.clone(),
        }
    }

    /// The time at which the run starts, or `None` if the clock is not set or is not a time. A date alone stands for
    /// its midnight in UTC.
    fn start_time(&self) -> Option<Time> {
        let clock = self.clock.as_deref()?;
        Time::parse(Unit::DateTime, clock).or_else(|| Time::parse(Unit::DateTime, &format!("{clock}T00:00:00Z")))
    }

    /// Whether the case's expectations state what a requirement demands, rather than what the workflow did.
    pub fn is_from_requirement(&self) -> bool {
        match self.origin {
            Some(Origin::Requirement | Origin::Prompt) => true,
            _ => !self.requirements.is_empty(),
        }
    }
}
