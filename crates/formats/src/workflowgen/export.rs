//! A suite as a test file, with the files of its sub-requests.

use std::collections::VecDeque;
use std::path::{Component, Path};

use everypath_core::case::{Case, Origin};
use everypath_core::engine::{self, Run};
use everypath_core::expr::{Text, Value};
use everypath_core::source::Problem;
use everypath_core::workflow::{RunStatus, Workflow};
use indexmap::IndexMap;
use serde_json::json;

use super::process::{Activity, ActivityKind, DataKind, Process};
use super::written::{
    ActionAssertions, Exception, ExceptionKind, Kept, Operation, Parameter, RequestAssertions, State, Step, SubRequest,
    SubState, Test, TestFile, from_vendor,
};
use crate::Exported;
use crate::xml::Element;

const FILE: &str = "tests.json";

/// Seconds that a test waits for an action that runs by itself, and beyond the limit of one that is to time out.
const PATIENCE: u64 = 60;

pub fn export(package: &Element, workflow: &Workflow, cases: &[Case]) -> Result<Exported, Vec<Problem>> {
    let process = Process::read(package)?;
    let mut exporter = Exporter { process: &process, workflow, sub_requests: IndexMap::new(), remarks: Vec::new() };
    let mut file = TestFile {
        process_name: process.name.clone(),
        process_version: process.version.or(Some(1)),
        ..TestFile::default()
    };
    let mut notes = Vec::new();
    for case in cases {
        let test = from_vendor(&case.vendor).and_then(|kept: Kept| {
            file.delete_request |= kept.delete_request;
            exporter.test(case, kept)
        });
        let unreadable = |error| vec![Problem::error(format!("`vendor` in \"{}\" cannot be read: {error}", case.name))];
        file.tests.push(test.map_err(unreadable)?);
        exporter.remarks.dedup();
        notes.extend(exporter.remarks.drain(..).map(|remark| format!("\"{}\" {remark}", case.name)));
    }
    let others = exporter.sub_requests.into_iter().map(|(path, request)| (path, json!(request)));
    let files = [(FILE.to_owned(), json!(file))].into_iter().chain(others);
    Ok(Exported { files: files.map(|(name, content)| (name, format!("{content:#}\n"))).collect(), notes })
}

struct Exporter<'a> {
    process: &'a Process<'a>,
    workflow: &'a Workflow,
    sub_requests: IndexMap<String, SubRequest>,
    /// About the current case, each reading on from its name.
    remarks: Vec<String>,
}

impl Exporter<'_> {
    fn test(&mut self, case: &Case, kept: Kept) -> Result<Test, serde_json::Error> {
        let run = engine::run(self.workflow, &case.setting());
        let mut steps = Vec::new();
        for call in &run.calls {
            let step: Step = from_vendor(&call.reply.field("vendor"))?;
            if !step.unlisted {
                let step = Step { name: self.workflow[call.node].id.clone(), ..step };
                steps.push(self.step(step, &self.process.activities[call.node.0], &call.reply));
            }
        }
        let mut actions = reordered(steps, &kept.order);
        for (at, check) in &kept.checks {
            actions.insert(actions.len().min(*at), check.clone());
        }
        if !case.context.is_missing() || case.clock.is_some() {
            self.remarks.push("sets macros or the clock, which a test file cannot".to_owned());
        }
        if !case.expect.conditions.is_empty() && case.origin != Some(Origin::Imported) {
            self.remarks.push("has `conditions`, which a test file cannot hold".to_owned());
        }
        let assertions = Some(self.assertions(case, &run, &kept)).filter(|it| *it != RequestAssertions::default());
        Ok(Test { describe: case.name.clone(), request_parameters: self.parameters(&case.input), actions, assertions })
    }

    fn parameters(&self, values: &Value) -> Vec<Parameter> {
        let kind = |name: &Text| self.process.data.get(name).map_or(DataKind::Text, |data| data.kind);
        values.as_object().into_iter().flatten().map(|(name, value)| Parameter::new(name, kind(name), value)).collect()
    }

    /// Fills in `step`, which holds what an import kept, from the mock.
    fn step(&mut self, mut step: Step, activity: &Activity, reply: &Value) -> Step {
        let (status, given) = (reply.field("status"), self.parameters(&reply.field("output")));
        let is_new = step.operation.is_none();
        let closed = |sub_status, data| {
            Some(ActionAssertions { status: Some(State::Closed), sub_status: Some(sub_status), data })
        };
        match status.as_str() {
            _ if !is_new => {}
            Some("timed_out") => {
                let limit = u64::from(activity.limit.unwrap_or_default()) * 60;
                (step.operation, step.timeout) = (Some(Operation::Check), Some(limit + PATIENCE));
                step.assertions = closed(SubState::Aborted, Vec::new());
                self.remarks.push(format!(
                    "waits until `{}` is overdue; shorten its limit in the version under test",
                    step.name
                ));
            }
            Some(status @ ("failed" | "cancelled")) => {
                let message = reply.field("message").as_str().map(Text::from);
                step.exception =
                    (status == "failed").then_some(Exception { kind: ExceptionKind::Error, message, source: None });
                (step.operation, step.assertions) = (Some(Operation::Cancel), closed(SubState::Aborted, Vec::new()));
            }
            _ if activity.kind == ActivityKind::Manual => step.operation = Some(Operation::Complete),
            _ => {
                (step.operation, step.assertions) =
                    (Some(Operation::usual(activity.kind)), closed(SubState::Completed, given.clone()));
                if activity.kind == ActivityKind::Subprocess {
                    step.sub_request = Some(SubRequest::default());
                    self.remarks.push(format!(
                        "needs the actions of the subprocess `{}` filled in under `subRequest`",
                        step.name
                    ));
                } else {
                    step.timeout = Some(PATIENCE);
                    let note =
                        format!("passes only if `{}`, which runs by itself, gives what its mock does", step.name);
                    self.remarks.extend((!given.is_empty()).then_some(note));
                }
            }
        }
        let is_learnt = |parameter: &Parameter| {
            step.assertions
                .iter()
                .flat_map(|it| &it.data)
                .any(|data| data.name == parameter.name || activity.parameters.get(&data.name) == Some(&parameter.name))
        };
        let sends_all = step.operation == Some(Operation::Complete);
        step.parameters = given.into_iter().filter(|parameter| sends_all || !is_learnt(parameter)).collect();
        self.file_sub_request(step)
    }

    /// Moves a sub-request back into its file, if that lies inside the export and holds no other.
    fn file_sub_request(&mut self, step: Step) -> Step {
        let (Some(path), Some(request)) = (&step.sub_request_file, &step.sub_request) else { return step };
        let path = path.replace('\\', "/").trim_start_matches("./").to_owned();
        let is_inside = Path::new(&path).components().all(|part| matches!(part, Component::Normal(_)));
        if is_inside
            && path.ends_with(".json")
            && path != FILE
            && self.sub_requests.entry(path).or_insert_with(|| request.clone()) == request
        {
            Step { sub_request: None, ..step }
        } else {
            Step { sub_request_file: None, ..step }
        }
    }

    fn assertions(&self, case: &Case, run: &Run, kept: &Kept) -> RequestAssertions {
        let expect = &case.expect;
        let expected = |key: &str| {
            [&expect.output, &expect.output_includes]
                .map(|output| output.field(key))
                .into_iter()
                .find(|value| !value.is_missing())
        };
        let is_imported = case.origin == Some(Origin::Imported);
        let count = expected("completedActionCount").and_then(|count| count.as_number()?.try_into().ok());
        let is_action = |id: &&Text| self.process.activities.get(*id).is_some_and(|it| it.kind != ActivityKind::Route);
        let count = count.or(expect.path.as_ref().map(|path| path.iter().filter(is_action).count()));
        let status = expected("requestStatus")
            .map(|status| if status.as_str() == Some("OPEN") { State::Open } else { State::Closed });
        let sub_status = match expect.allowed_statuses() {
            _ if status == Some(State::Open) => kept.request_sub_status,
            [RunStatus::Success] => Some(SubState::Completed),
            [RunStatus::Failed] => Some(SubState::Aborted),
            _ => None,
        };
        // A form may write data that a mock leaves alone, so a pinned output vouches only for what the case set.
        let was_set = |name: &str| {
            [&case.input]
                .into_iter()
                .cloned()
                .chain(run.calls.iter().map(|call| call.reply.field("output")))
                .any(|given| !given.field(name).is_missing())
        };
        let mut data = self.parameters(&expected("requestData").unwrap_or_default());
        data.retain(|data| expect.output.is_missing() || was_set(&data.name));
        RequestAssertions {
            completed_action_count: count.or((!is_imported).then_some(run.calls.len())),
            request_status: status.or(sub_status.map(SubState::state)),
            request_sub_status: sub_status,
            request_data: data,
        }
    }
}

/// The steps in the order of these names, if they are the same names.
fn reordered(steps: Vec<Step>, order: &[Text]) -> Vec<Step> {
    let mut by_name = IndexMap::<&Text, VecDeque<&Step>>::new();
    steps.iter().for_each(|step| by_name.entry(&step.name).or_default().push_back(step));
    let ordered: Option<Vec<Step>> = order.iter().map(|name| by_name.get_mut(name)?.pop_front().cloned()).collect();
    ordered.filter(|ordered| ordered.len() == steps.len()).unwrap_or(steps)
}
