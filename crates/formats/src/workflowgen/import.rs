//! A test file as cases. Each entry of a test's `actions` becomes one mock of that action.

use everypath_core::case::{Case, Expect, Mock, Mocks, NodeState, Origin};
use everypath_core::engine::{self, Ending};
use everypath_core::expr::{Text, Value};
use everypath_core::source::{Problem, Yaml, suggest};
use everypath_core::workflow::{RunStatus, Workflow};
use indexmap::IndexMap;

use super::process::{Activity, ActivityKind, Process};
use super::written::{
    ExceptionKind, Kept, Operation, Parameter, RequestAssertions, State, Step, SubRequest, SubState, Test, TestFile,
    to_vendor,
};
use crate::xml::Element;
use crate::{Imported, Siblings};

/// How many actions a test may leave unlisted.
const MAX_UNLISTED: usize = 200;

/// `beside` has the files near the test file.
pub fn import(
    package: &Element,
    workflow: &Workflow,
    root: &Yaml,
    beside: &dyn Siblings,
) -> Result<Imported, Vec<Problem>> {
    let process = Process::read(package)?;
    let file: TestFile = root.read().map_err(|problem| vec![problem])?;
    if !file.process_name.eq_ignore_ascii_case(&process.name) {
        let problem =
            Problem::error(format!("these tests are for the process `{}`, not `{}`", file.process_name, process.name));
        return Err(vec![
            problem.at(root.line_of(["processName"])).help("name that process's file, or correct `processName`"),
        ]);
    }
    let mut importer = Importer { process: &process, workflow, beside, problems: Vec::new() };
    if let Some((theirs, ours)) = file.process_version.zip(process.version).filter(|(theirs, ours)| theirs != ours) {
        let problem =
            Problem::warning(format!("these tests are for version {theirs}, and the process is version {ours}"));
        importer.problems.push(problem.at(root.line_of(["processVersion"])));
    }
    let sources = root.get("tests").map_or(&[][..], Yaml::items);
    let tests = file.tests.into_iter().zip(sources).enumerate();
    let cases = tests.map(|(at, (test, source))| {
        let describe = if test.describe.trim().is_empty() { format!("Test {}", at + 1) } else { test.describe };
        importer.case(Test { describe, ..test }, source, file.delete_request)
    });
    let cases = cases.collect();
    if importer.problems.iter().any(Problem::is_error) {
        return Err(importer.problems);
    }
    Ok(Imported {
        cases,
        notes: importer
            .problems
            .into_iter()
            .map(|problem| format!("line {}: {}", problem.line, problem.message))
            .collect(),
    })
}

struct Importer<'a> {
    process: &'a Process<'a>,
    workflow: &'a Workflow,
    beside: &'a dyn Siblings,
    problems: Vec<Problem>,
}

impl Importer<'_> {
    fn case(&mut self, test: Test, source: &Yaml, delete_request: bool) -> Case {
        let assertions = test.assertions.unwrap_or_default();
        let is_open = |sub_status: &SubState| sub_status.state() == State::Open;
        let mut kept = Kept {
            delete_request,
            request_sub_status: assertions.request_sub_status.filter(is_open),
            ..Kept::default()
        };
        let mut case = Case {
            name: test.describe,
            origin: Some(Origin::Imported),
            input: values(&test.request_parameters, None),
            expect: expectation(&assertions),
            ..Case::default()
        };
        let mut mocks = IndexMap::<Text, Vec<Mock>>::new();
        for (at, step) in test.actions.iter().enumerate() {
            let line = source.line_of(["actions", &at.to_string()]);
            let Some(activity) = self.process.activities.get(&step.name).filter(|it| it.kind != ActivityKind::Route)
            else {
                let problem = Problem::error(format!("the process has no action `{}`", step.name)).at(line);
                self.problems.push(problem.help(suggest(&step.name, self.process.activities.keys())));
                continue;
            };
            let first_problem = self.problems.len();
            let is_latest = test.actions[at + 1..]
                .iter()
                .all(|later| later.name != step.name || later.operation == Some(Operation::Check));
            self.check_data(step, activity, is_latest, &mut case.expect);
            if only_looks(step, activity, mocks.contains_key(&step.name)) {
                kept.checks.push((at, step.clone()));
            } else {
                let (mock, state) = self.mock(step.clone(), activity);
                mocks.entry(step.name.clone()).or_default().push(mock);
                case.expect.nodes.insert(step.name.clone(), state);
                kept.order.push(step.name.clone());
            }
            self.problems[first_problem..].iter_mut().for_each(|problem| problem.line = line);
        }
        if self.complete(&mut case, mocks) == kept.order {
            kept.order.clear();
        }
        Case { vendor: to_vendor(&kept), ..case }
    }

    /// Gives the case its mocks, with one for each action that the run reaches and the test does not list:
    /// an automatic one runs by itself, and another stays open. Gives the listed actions in the run's order.
    fn complete(&self, case: &mut Case, mut mocks: IndexMap<Text, Vec<Mock>>) -> Vec<Text> {
        let mut order = Vec::new();
        for _ in 0..MAX_UNLISTED {
            case.mocks = mocks.iter().map(|(id, each)| (id.clone(), Mocks::InTurn(each.clone()))).collect();
            let run = engine::run(self.workflow, &case.setting());
            let Ending::Unmocked { node, .. } = run.ending else {
                let listed = run.calls.iter().filter(|call| !call.reply.field("vendor").field("unlisted").is_true());
                order = listed.map(|call| self.workflow[call.node].id.clone()).collect();
                break;
            };
            let (id, open) = (&self.workflow[node].id, self.process.activities[node.0].kind != ActivityKind::Automatic);
            let vendor = to_vendor(&Step { open, unlisted: true, ..Step::default() });
            mocks.entry(id.clone()).or_default().push(Mock(Value::object([("vendor", vendor)])));
            case.expect.nodes.get_mut(id).into_iter().for_each(|state| *state = NodeState::Executed);
        }
        for (id, each) in mocks.into_iter().filter(|(_, each)| each.len() == 1) {
            case.mocks.insert(id, Mocks::Always(each[0].clone()));
        }
        order
    }

    /// The mock, and the state in which the action must end.
    fn mock(&mut self, mut step: Step, activity: &Activity) -> (Mock, NodeState) {
        if let Some(path) = step.sub_request_file.as_ref().filter(|_| step.sub_request.is_none()) {
            step.sub_request = self.sub_request(path);
        }
        let asserted = step.assertions.as_ref().and_then(|assertions| assertions.sub_status);
        let (ending, is_check) = (ending(&step, activity), step.operation == Some(Operation::Check));
        let ends_well = ending == NodeState::Success;
        let state = match asserted {
            Some(SubState::Completed) => NodeState::Success,
            Some(SubState::Aborted) if ends_well => NodeState::Cancelled,
            _ => ending,
        };
        // What a test asserts of an action that runs by itself is all that we know of what it gives.
        let learnt = step.assertions.iter().flat_map(|assertions| &assertions.data);
        let learnt = learnt.filter(|data| {
            (is_check || activity.kind != ActivityKind::Manual)
                && activity.sets.contains_key(data_name(data, Some(activity)))
        });
        let given: Vec<Parameter> = learnt.chain(&step.parameters).cloned().collect();
        let message = step.exception.as_ref().and_then(|exception| exception.message.clone());
        let output = values(&given, Some(activity));
        // WorkflowGen does not hold a test to a form's mandatory fields, nor do we a mock that has a `vendor`.
        let is_whole = activity.sets.iter().all(|(name, field)| !field.required || !output.field(name).is_missing());
        let is_plain = ends_well
            && is_whole
            && activity.kind == ActivityKind::Manual
            && step.operation == Some(Operation::Complete);
        let kept =
            Step { name: Text::new(), parameters: Vec::new(), operation: step.operation.filter(|_| !is_plain), ..step };
        let mock = Value::object([
            ("status", if ends_well && !given.is_empty() { Value::Missing } else { ending.to_string().into() }),
            ("message", message.filter(|_| !ends_well).map_or(Value::Missing, Value::from)),
            ("output", output),
            ("vendor", to_vendor(&kept)),
        ]);
        (Mock(mock), state)
    }

    fn sub_request(&mut self, path: &str) -> Option<SubRequest> {
        let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
        let Ok(text) = self.beside.read(&path.replace('\\', "/")).or_else(|_| self.beside.read(name)) else {
            let problem =
                Problem::warning(format!("the sub-request's file `{path}` is not there, so only its name is kept"));
            self.problems.push(problem.help("put it at that path from the test file, and import again"));
            return None;
        };
        let read = Yaml::parse(&text).and_then(|root| root.read());
        read.map_err(|problem| {
            self.problems.push(Problem { message: format!("in `{path}`, {}", problem.message), ..problem })
        })
        .ok()
    }

    /// Expects the data that an entry asserts. A case sees the parameters of an action's latest visit.
    fn check_data(&mut self, step: &Step, activity: &Activity, is_latest: bool, expect: &mut Expect) {
        for data in step.assertions.iter().flat_map(|assertions| &assertions.data) {
            let name = data_name(data, Some(activity));
            if is_latest && !asserts_open(step) && activity.parameters.values().any(|own| own == name) {
                expect.conditions.push(format!("nodes.{}.output.{name} = {}", step.name, data.value()));
            } else {
                let message = format!(
                    "the assertion on `{name}` at `{}` is kept for export, but not checked by a run",
                    step.name
                );
                self.problems.push(Problem::warning(message).on_node(&step.name));
            }
        }
    }
}

fn asserts_open(step: &Step) -> bool {
    step.assertions.as_ref().and_then(|it| it.status.or(it.sub_status.map(SubState::state))) == Some(State::Open)
}

/// Whether an entry looks at an action without being the one that closes it.
fn only_looks(step: &Step, activity: &Activity, was_listed: bool) -> bool {
    let was_completed =
        was_listed && activity.kind != ActivityKind::Automatic && ending(step, activity) != NodeState::TimedOut;
    step.operation == Some(Operation::Check) && (asserts_open(step) || was_completed)
}

/// How an entry makes its action end.
fn ending(step: &Step, activity: &Activity) -> NodeState {
    let aborts = |step: &Step| step.assertions.as_ref().is_some_and(|it| it.sub_status == Some(SubState::Aborted));
    let can_time_out = activity.can_time_out();
    let last_inside = step.sub_request.as_ref().and_then(|request| request.actions.last());
    let exception =
        step.exception.as_ref().or(last_inside.and_then(|last| last.exception.as_ref()).filter(|_| aborts(step)));
    match (exception.map(|exception| exception.kind), step.operation) {
        (Some(ExceptionKind::Error), _) => NodeState::Failed,
        (Some(ExceptionKind::Timeout), _) if can_time_out => NodeState::TimedOut,
        (Some(_), _) | (_, Some(Operation::Cancel)) => NodeState::Cancelled,
        (_, Some(Operation::Check)) if aborts(step) && can_time_out => NodeState::TimedOut,
        (_, Some(Operation::Check)) if aborts(step) => NodeState::Failed,
        (_, Some(Operation::Subprocess)) if aborts(step) => NodeState::Cancelled,
        (_, Some(Operation::Subprocess))
            if step.assertions.is_none()
                && last_inside.is_some_and(|last| last.operation == Some(Operation::Cancel)) =>
        {
            NodeState::Cancelled
        }
        _ => NodeState::Success,
    }
}

/// A test may name the data, or the action's parameter that stands for it.
fn data_name<'a>(parameter: &'a Parameter, activity: Option<&'a Activity>) -> &'a Text {
    let activity = activity.filter(|activity| !activity.sets.contains_key(&parameter.name));
    activity.and_then(|activity| activity.parameters.get(&parameter.name)).unwrap_or(&parameter.name)
}

/// `Missing` for none.
fn values(parameters: &[Parameter], activity: Option<&Activity>) -> Value {
    let fields = parameters.iter().map(|parameter| (data_name(parameter, activity), parameter.value()));
    if parameters.is_empty() { Value::Missing } else { Value::object(fields) }
}

fn expectation(assertions: &RequestAssertions) -> Expect {
    let state = assertions.request_status.or(assertions.request_sub_status.map(SubState::state));
    let output = Value::object([
        ("completedActionCount", assertions.completed_action_count.map_or(Value::Missing, Value::from)),
        (
            "requestStatus",
            state.map_or(Value::Missing, |state| if state == State::Open { "OPEN" } else { "CLOSED" }.into()),
        ),
        ("requestData", values(&assertions.request_data, None)),
    ]);
    let status = match assertions.request_sub_status {
        None => vec![RunStatus::Success, RunStatus::Failed],
        Some(SubState::Aborted) => vec![RunStatus::Failed],
        Some(_) => vec![RunStatus::Success],
    };
    Expect {
        status,
        output_includes: if output == Value::empty_object() { Value::Missing } else { output },
        ..Expect::default()
    }
}
