//! The keys of a native workflow file. The doc comments and type names here are printed in the JSON Schema, as help for
//! editors.

use everypath_core::expr::Value;
use everypath_core::source::{Problem, Yaml};
use everypath_core::workflow::RunStatus;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::table::Aggregation;

/// A JSON Schema for each name.
pub(super) type Fields = IndexMap<String, Value>;
/// A value for each name. A text that starts with `=` is an expression.
pub(super) type Values = IndexMap<String, Value>;

/// The JSON Schema of a native workflow file.
pub fn json_schema() -> schemars::Schema {
    schemars::schema_for!(File)
}

/// A native workflow of everypath.
#[derive(Deserialize, JsonSchema)]
#[schemars(title = "Workflow", deny_unknown_fields)]
pub(super) struct File {
    pub name: Option<String>,
    #[serde(rename = "description")]
    _description: Option<String>,
    /// A JSON Schema for each field, which is required unless it says `optional: true`.
    #[serde(default)]
    pub input: Fields,
    /// Named FEEL conditions that every valid input meets.
    #[serde(default)]
    pub constraints: IndexMap<String, String>,
    /// The bot users who can act in a test.
    #[serde(default)]
    pub users: Vec<String>,
    /// The run starts at the first.
    #[serde(rename = "nodes")]
    #[schemars(with = "Vec<WholeNode>")]
    _nodes: Vec<IgnoredAny>,
}

/// The YAML keys that a node of any type may have.
pub(super) const COMMON_KEYS: [&str; 4] = ["id", "type", "name", "description"];

#[derive(Deserialize, JsonSchema)]
pub(super) struct Common {
    /// What cases and expressions call the node.
    pub id: String,
    /// What people call it.
    pub name: Option<String>,
    pub description: Option<String>,
}

#[derive(JsonSchema)]
#[schemars(rename = "Node", deny_unknown_fields)]
struct WholeNode {
    #[schemars(flatten)]
    _common: Common,
    #[schemars(flatten)]
    _kind: Kind,
}

macro_rules! kinds {
    ($($(#[$doc:meta])* $word:literal => $variant:ident($keys:ty),)*) => {
        #[derive(JsonSchema)]
        #[schemars(tag = "type")]
        pub(super) enum Kind {
            $($(#[$doc])* #[schemars(rename = $word)] $variant($keys),)*
        }

        impl Kind {
            pub const WORDS: &[&str] = &[$($word),*];

            /// Reads the YAML keys that are specific to a node's type, such as `branches` for a `decision`. `word` is
            /// the node's `type` as it is written.
            pub fn read(word: &str, node: &Yaml, problems: &mut Vec<Problem>) -> Option<Self> {
                match word {
                    $($word => node.read_struct(&COMMON_KEYS, problems).map(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

kinds! {
    /// A person starts the run.
    "manual_trigger" => ManualTrigger(Plain),
    /// A caller starts the run, and waits for its output.
    "trigger_sync" => TriggerSync(Plain),
    /// The person who started the run fills in a form.
    "initiator_input" => InitiatorInput(Form),
    /// Someone fills in a form.
    "input" => Input(Form),
    /// Someone approves or rejects.
    "approval" => Approval(Approval),
    /// Calls an outside service.
    "action" => Action(Call),
    /// Waits for an outside service to call back.
    "async_callback" => Callback(Callback),
    /// Takes the first branch that holds.
    "decision" => Decision(Decision),
    /// Computes its output, unless a case mocks it.
    "function" => Function(Function),
    /// Computes its output.
    "mapper" => Mapper(Function),
    /// Stores values in `vars`.
    "update" => Update(Update),
    /// Waits.
    "delay" => Delay(Delay),
    /// Erases data from the run.
    "purge" => Purge(Purge),
    /// Starts all of `next` side by side.
    "branch" => Branch(Fork),
    /// Goes on once, when no branch is still on its way here.
    "merge" => Merge(Plain),
    /// Looks its output up in a table.
    "decision_table" => Table(Table),
    /// Runs named checks, which give findings.
    "rules" => Rules(Checks),
    /// Runs its nodes for each item of a list.
    "map" => Map(Map),
    /// Runs another workflow file.
    "subworkflow" => Subworkflow(Subworkflow),
    /// Runs its nodes as one step.
    "synchronous_block" => Block(Block),
    /// Ends the run.
    "end" => End(End),
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Plain {
    pub next: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Form {
    /// A JSON Schema for each field. The answers are the node's output.
    #[serde(default)]
    pub form: Fields,
    /// Who may fill it in.
    #[serde(default)]
    pub users: Vec<String>,
    /// An ISO 8601 duration, such as `P3D`.
    pub timeout: Option<String>,
    /// Whether the run can be withdrawn while it waits here.
    #[serde(default)]
    pub withdrawable: bool,
    pub next: Option<String>,
    /// Without it, a timeout fails the run.
    pub on_timeout: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Approval {
    #[serde(default)]
    pub approvers: Vec<String>,
    /// A JSON Schema for each field. The answers are the node's output.
    #[serde(default)]
    pub form: Fields,
    /// A FEEL condition on which nobody is asked.
    pub auto_approve_when: Option<String>,
    /// An ISO 8601 duration, such as `P3D`.
    pub timeout: Option<String>,
    /// Whether the run can be withdrawn while it waits here.
    #[serde(default)]
    pub withdrawable: bool,
    pub next: Option<String>,
    /// Without it, a rejection ends the run as rejected.
    pub on_rejected: Option<String>,
    /// Without it, a timeout fails the run.
    pub on_timeout: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Call {
    /// The service, such as `payments.transfer`.
    pub connector: Option<String>,
    /// What is sent. A text that starts with `=` is an expression.
    pub input: Option<Value>,
    /// A JSON Schema for each field of the reply.
    pub output: Option<Fields>,
    /// The request that `run --live` sends, where a case says `actual: true`.
    pub http: Option<Http>,
    pub next: Option<String>,
    /// Without it, a failure fails the run.
    pub on_failure: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Http {
    /// `POST` unless it is given.
    pub method: Option<String>,
    /// `${env.NAME}` and `${input.field}` are filled in, here and in the headers.
    pub url: String,
    #[serde(default)]
    pub headers: IndexMap<String, String>,
    /// An ISO 8601 duration, such as `PT10S`.
    pub timeout: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Callback {
    /// A JSON Schema for each field of the body.
    pub output: Option<Fields>,
    /// An ISO 8601 duration, such as `PT24H`.
    pub timeout: Option<String>,
    pub next: Option<String>,
    /// Without it, a failure fails the run.
    pub on_failure: Option<String>,
    /// Without it, a timeout fails the run.
    pub on_timeout: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Decision {
    pub branches: Vec<Branch>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Branch {
    pub name: Option<String>,
    /// A FEEL condition. A branch without one is the default, and comes last.
    pub when: Option<String>,
    pub next: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Function {
    /// A text that starts with `=` is an expression.
    pub output: Value,
    pub next: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Update {
    /// A value for each variable. A text that starts with `=` is an expression.
    pub set: Values,
    pub next: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Delay {
    /// An ISO 8601 duration, such as `P2D`, or an expression after `=`.
    pub duration: String,
    pub next: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Purge {
    /// Paths that become null, such as `input.iban`.
    #[serde(default)]
    pub fields: Vec<String>,
    pub next: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Fork {
    pub next: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Table {
    #[serde(default)]
    pub hit_policy: HitPolicy,
    /// What `collect` makes of each column.
    pub aggregation: Option<Aggregation>,
    /// A FEEL expression for each column of conditions.
    #[serde(default)]
    pub inputs: Vec<String>,
    /// A name for each column of results.
    pub outputs: Vec<String>,
    pub rules: Vec<Row>,
    pub next: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum HitPolicy {
    /// The first rule that matches.
    #[default]
    First,
    /// The one rule that matches. The run fails if two do.
    Unique,
    /// Every rule that matches.
    Collect,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Row {
    /// Its position, unless it is given.
    pub id: Option<String>,
    #[serde(rename = "name")]
    _name: Option<String>,
    /// FEEL unary tests, one for each input: `-`, `>= 780`, `[720..779]`, `"a", "b"`.
    #[serde(default)]
    pub when: Vec<Value>,
    /// A value for each output. A text that starts with `=` is an expression.
    pub then: Vec<Value>,
    /// `false` switches the rule off.
    pub enabled: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Checks {
    pub rules: Vec<Check>,
    /// What a check that is neither true nor false counts as.
    #[serde(default)]
    pub on_missing: OnMissing,
    pub next: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Check {
    /// Its position, unless it is given.
    pub id: Option<String>,
    pub name: Option<String>,
    /// A FEEL condition that should hold.
    pub check: String,
    /// A FEEL condition without which the rule is passed over.
    pub applies_when: Option<String>,
    #[serde(default)]
    pub severity: Gravity,
    /// What its finding says. A text that starts with `=` is an expression.
    pub message: Option<Value>,
    /// In place of the node's.
    pub on_missing: Option<OnMissing>,
    /// `false` switches the rule off.
    pub enabled: Option<bool>,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Gravity {
    #[default]
    Fail,
    Warn,
    Info,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum OnMissing {
    /// A finding with the status `not_evaluated`.
    #[default]
    NotEvaluated,
    /// As if it were false.
    Fail,
    /// No finding.
    NotApplicable,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Map {
    /// A FEEL expression for the list.
    pub items: String,
    /// What expressions call the item: `item` unless it is given.
    #[serde(rename = "as")]
    pub variable: Option<String>,
    /// Each item starts at the first.
    #[serde(default, rename = "nodes")]
    #[schemars(with = "Vec<WholeNode>")]
    _nodes: Option<Vec<IgnoredAny>>,
    /// The result of one item. The node's output is the list of them.
    pub output: Option<Value>,
    pub next: Option<String>,
    /// Where a failure that no node inside handles leads. Without it, the run fails.
    pub on_failure: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Block {
    /// The block starts at the first.
    #[serde(rename = "nodes")]
    #[schemars(with = "Vec<WholeNode>")]
    _nodes: Vec<IgnoredAny>,
    /// A text that starts with `=` is an expression.
    pub output: Option<Value>,
    pub next: Option<String>,
    /// Where a failure that no node inside handles leads. Without it, the run fails.
    pub on_failure: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Subworkflow {
    /// A native workflow file, relative to this one.
    pub workflow: String,
    /// A value for each field of its input. A text that starts with `=` is an expression.
    pub input: Option<Value>,
    pub next: Option<String>,
    /// Without it, a rejection there ends this run as rejected.
    pub on_rejected: Option<String>,
    /// Without it, a failure there fails this run.
    pub on_failure: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct End {
    /// `success` unless it is given.
    pub status: Option<RunStatus>,
    /// A text that starts with `=` is an expression.
    pub output: Option<Value>,
}

impl Kind {
    /// The id in the node's `next` key: the node that follows when this one succeeds. It is `None` if the key is
    /// absent, or if the node's type has no single successor, as with `decision`.
    pub fn next(&self) -> Option<&str> {
        match self {
            Self::ManualTrigger(Plain { next }) | Self::TriggerSync(Plain { next }) | Self::Merge(Plain { next }) => {
                next
            }
            Self::InitiatorInput(Form { next, .. }) | Self::Input(Form { next, .. }) => next,
            Self::Function(Function { next, .. }) | Self::Mapper(Function { next, .. }) => next,
            Self::Approval(Approval { next, .. })
            | Self::Action(Call { next, .. })
            | Self::Callback(Callback { next, .. })
            | Self::Update(Update { next, .. })
            | Self::Delay(Delay { next, .. })
            | Self::Purge(Purge { next, .. })
            | Self::Table(Table { next, .. })
            | Self::Rules(Checks { next, .. })
            | Self::Map(Map { next, .. })
            | Self::Subworkflow(Subworkflow { next, .. })
            | Self::Block(Block { next, .. }) => next,
            Self::Decision(_) | Self::Branch(_) | Self::End(_) => &None,
        }
        .as_deref()
    }
}
