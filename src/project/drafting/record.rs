//! Records a run as a draft: the run's replies become the mocks, and its result becomes the expectation.

use std::path::PathBuf;

use everypath_core::case::{Case, Draft, Expect, Mock, Mocks, Origin, SuiteEntry};
use everypath_core::engine::{self, OutsideCalls, Probes, Run};
use everypath_core::explore::Route;
use everypath_core::expr::{Text, Value};
use everypath_core::source::{Problem, Yaml, plural};
use everypath_core::validate::{CaseResult, expectation_of, try_with};
use everypath_core::workflow::{Mockable, RunStatus, Status};
use everypath_formats::ParsedFile;
use indexmap::IndexMap;
use serde::Deserialize;

use super::drafted::Drafted;
use crate::draft::{fill_mocks, leave_out_secrets};
use crate::project::files::read_text;
use crate::project::running::{LiveCalls, Person, RunOptions};
use crate::project::{Error, Project};

/// Where the run to record comes from.
#[derive(Clone, Debug)]
pub(crate) enum Recording {
    /// A file that holds a workflow engine's execution history, a log with the keys `input` and `trace`, or one case to
    /// run.
    File(PathBuf),
    /// The name of a case in the suite, which is run.
    Case(String),
    /// An input in YAML or JSON. The workflow is run on it, with a mock generated for each node that calls a service or
    /// waits for a person.
    Input(String),
}

/// The JSON log of one run, in the format that `everypath run --trace --json` prints.
#[derive(Deserialize)]
struct Log {
    #[serde(default)]
    input: Value,
    case: Option<Case>,
    status: Option<RunStatus>,
    output: Option<Value>,
    trace: Vec<LoggedStep>,
}

#[derive(Deserialize)]
struct LoggedStep {
    node: Text,
    status: Option<Status>,
    #[serde(default)]
    output: Value,
    #[serde(default)]
    error: Value,
    #[serde(default)]
    message: Value,
}

impl Project {
    /// Drafts a case from a run. If `person` is given to answer questions, nodes whose mock says `actual: true` are
    /// really executed instead of being mocked.
    pub(crate) fn record(
        &self,
        source: &Recording,
        name: Option<String>,
        person: Option<&mut dyn Person>,
    ) -> Result<Drafted, Error> {
        let (mut case, mut notes) = match source {
            Recording::File(path) => {
                self.read_log(&read_text(path)?, person).map_err(|problems| Error::in_file(path, problems))?
            }
            Recording::Case(name) => {
                let options = RunOptions { names: vec![name.clone()], ..RunOptions::default() };
                options.check_names(std::slice::from_ref(self))?;
                let entry = self.selected(&options)?.swap_remove(0);
                let case =
                    self.replayable(&entry, person).map_err(|problems| Error::in_file(&self.suite_path, problems))?;
                (Case { name: format!("{name}, as recorded"), ..case }, Vec::new())
            }
            Recording::Input(text) => {
                let source = Yaml::parse(text)?;
                let mut case = Case { input: source.read()?, ..Case::default() };
                let notes = fill_mocks(&self.workflow, &mut case);
                (
                    self.replayable(
                        &SuiteEntry { case, source, problems: Vec::new(), is_in_workflow_file: false },
                        None,
                    )
                    .map_err(without_lines)?,
                    notes,
                )
            }
        };
        let secrets = leave_out_secrets(&mut case);
        notes.extend((secrets > 0).then(|| format!("{} left out", plural(secrets, "secret"))));
        // If the case has no expectations yet, it is run to obtain them. That is done after its secrets have been
        // replaced, so that the expected values contain nothing computed from a secret.
        if case.expect.is_empty() {
            let run = engine::run(&self.workflow, &case.setting());
            case.written_for = Some(Route::of(&run).id(&self.workflow).to_string());
            case.expect = expectation_of(&self.workflow, &run);
        }
        let name = name.or(Some(case.name.clone()).filter(|name| !name.is_empty()));
        case.name = self.unused_name(name.unwrap_or_else(|| "A recorded run".to_owned()))?;
        case.origin = Some(Origin::Recorded);
        Ok(Drafted { proposed: self.propose(vec![Draft::new(case)], |_| false)?, notes })
    }

    fn read_log(&self, text: &str, person: Option<&mut dyn Person>) -> Result<(Case, Vec<String>), Vec<Problem>> {
        let parsed = ParsedFile::new(text).map_err(|problem| vec![problem])?;
        if let Some(recorded) = self
            .as_workflow_file(|workflow_file| workflow_file.case_from_log(&parsed))
            .map_err(|error| error.problems())?
        {
            return recorded.map_err(|problem| vec![problem]);
        }
        let root = match &parsed {
            ParsedFile::Yaml(root) => match root.get("cases").map(Yaml::items) {
                Some([only]) => Some(only),
                Some(_) => None,
                None => Some(root),
            },
            ParsedFile::Xml(_) => None,
        };
        let case = match root {
            Some(log) if log.get("trace").is_some() => self.logged(log.read().map_err(|problem| vec![problem])?),
            Some(case) if case.get("input").or(case.get("mocks")).is_some() => {
                self.replayable(&SuiteEntry::read(case, String::new), person)?
            }
            _ => {
                let help = "expected an execution history, a log with `input` and `trace`, or one case with `input` and `mocks`";
                return Err(vec![Problem::error("this file is not the record of one run").help(help)]);
            }
        };
        Ok((case, Vec::new()))
    }

    fn logged(&self, log: Log) -> Case {
        let is_outside = |id: &str| {
            self.workflow.find(id).is_none_or(|node| matches!(self.workflow[node].mock, Mockable::Required(_)))
        };
        let asked = log.trace.iter().filter(|step| is_outside(&step.node) && step.status != Some(Status::AutoApproved));
        let mocks = as_mocks(asked.clone().map(|step| {
            let status = match step.status {
                Some(Status::Cancelled) if log.status == Some(RunStatus::Withdrawn) => "withdrawn".into(),
                status => status.map_or(Value::Missing, |status| status.as_str().into()),
            };
            let keys = [("output", &step.output), ("error", &step.error), ("message", &step.message)];
            let given =
                keys.into_iter().filter(|(_, value)| **value != Value::Null).map(|(key, value)| (key, value.clone()));
            (step.node.clone(), Value::object([("status", status)].into_iter().chain(given)))
        }));
        let expect = Expect {
            status: log.status.into_iter().collect(),
            nodes: asked.filter_map(|step| Some((step.node.clone(), step.status?.into()))).collect(),
            output: log.output.unwrap_or_default(),
            ..Expect::default()
        };
        let setting =
            log.case.map_or_else(|| Case { input: log.input, ..Case::default() }.setting(), |case| case.setting());
        Case { mocks, expect, ..Case::default().with_setting(setting) }
    }

    /// Runs a case, and returns a copy that repeats that run without calling anything outside: each reply that a node
    /// received becomes a mock. The copy has no expectations yet.
    fn replayable(&self, entry: &SuiteEntry, person: Option<&mut dyn Person>) -> Result<Case, Vec<Problem>> {
        if !entry.problems.is_empty() {
            return Err(entry.problems.clone());
        }
        let case = Case { expect: Expect::default(), ..entry.case.clone() };
        let mut live = person.map(|person| LiveCalls::new(&self.workflow, &case.name, person));
        let trial = try_with(
            &self.workflow,
            &case,
            &Probes::default(),
            live.as_mut().map(|live| live as &mut dyn OutsideCalls),
        );
        if trial.result == CaseResult::Error {
            return Err(trial
                .remarks
                .into_iter()
                .map(|remark| remark.problem.at(entry.source.line_of(&remark.at)))
                .collect());
        }
        Ok(Case {
            name: case.name.clone(),
            mocks: self.replies_of(&trial.run),
            ..Case::default().with_setting(case.setting())
        })
    }

    /// The replies that a run received, as mocks that would repeat them.
    pub(in crate::project) fn replies_of(&self, run: &Run) -> IndexMap<Text, Mocks> {
        let answered = run.calls.iter().filter(|call| !call.reply.is_missing());
        as_mocks(answered.filter_map(|call| {
            let fields = call.reply.as_object()?;
            // A reply with only one field holds just a status, as when a delay node really waited. If the node also
            // runs without a mock, recording such a reply would add nothing, so it is skipped.
            let is_bare = fields.len() == 1 && matches!(self.workflow[call.node].mock, Mockable::Optional(_));
            let is_said =
                |key: &Text, value: &Value| key != "status" || *value != "success".into() || fields.len() == 1;
            let mock = Value::object(
                fields.iter().filter(|(key, value)| is_said(key, value)).map(|(key, value)| (key, value.as_saved())),
            );
            (!is_bare).then(|| (self.workflow[call.node].id.clone(), mock))
        }))
    }
}

fn as_mocks(replies: impl Iterator<Item = (Text, Value)>) -> IndexMap<Text, Mocks> {
    let mut by_node = IndexMap::<Text, Vec<Mock>>::new();
    replies.for_each(|(node, reply)| by_node.entry(node).or_default().push(Mock(reply)));
    by_node.into_iter().map(|(node, mocks)| (node, Mocks::fewest(mocks))).collect()
}

fn without_lines(problems: Vec<Problem>) -> Error {
    Error::Unusable(problems.into_iter().map(|problem| problem.at(0)).collect())
}
