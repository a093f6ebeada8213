//! Imports a WorkflowGen test file as cases. Each entry of a test's `actions` becomes one mock of that action.

use everypath_core::case::{Case, Expect, Mock, Mocks, NodeState, Origin};
use everypath_core::engine::{self, Ending};
use everypath_core::expr::{Text, Value};
use everypath_core::source::{Problem, Yaml, suggest};
use everypath_core::workflow::{RunStatus, Workflow};
use indexmap::IndexMap;

use super::process::{Activity, ActivityKind, Process};
use super::test_file::{
    ActionEntry, ExceptionKind, Kept, Operation, Parameter, RequestAssertions, State, SubRequest, SubState, Test,
    TestFile, to_vendor,
};
use crate::xml::Element;
use crate::{Imported, Siblings};

/// The most mocks that the import adds for actions that the run reaches but the test does not list. It then stops
/// adding them, so that a process that loops for ever cannot hang the import.
const MAX_UNLISTED: usize = 200;

/// Imports the WorkflowGen test file `root` as cases. `beside` reads neighbouring files, in which a test may keep the
/// steps of its subprocesses.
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
        for (at, entry) in test.actions.iter().enumerate() {
            let line = source.line_of(["actions", &at.to_string()]);
            let Some(activity) = self.process.activities.get(&entry.name).filter(|it| it.kind != ActivityKind::Route)
            else {
                let problem = Problem::error(format!("the process has no action `{}`", entry.name)).at(line);
                self.problems.push(problem.help(suggest(&entry.name, self.process.activities.keys())));
                continue;
            };
            let first_problem = self.problems.len();
            let is_latest = test.actions[at + 1..]
                .iter()
                .all(|later| later.name != entry.name || later.operation == Some(Operation::Check));
            self.check_data(entry, activity, is_latest, &mut case.expect);
            if only_checks(entry, activity, mocks.contains_key(&entry.name)) {
                kept.checks.push((at, entry.clone()));
            } else {
                let (mock, state) = self.mock(entry.clone(), activity);
                mocks.entry(entry.name.clone()).or_default().push(mock);
                case.expect.nodes.insert(entry.name.clone(), state);
                kept.order.push(entry.name.clone());
            }
            self.problems[first_problem..].iter_mut().for_each(|problem| problem.line = line);
        }
        if self.complete(&mut case, mocks) == kept.order {
            kept.order.clear();
        }
        Case { vendor: to_vendor(&kept), ..case }
    }

    /// Gives the case its mocks, and adds one for each action that the run reaches but the test does not list: an
    /// automatic action completes, and any other stays open. Returns the listed actions in the order in which the run
    /// takes them.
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
            let vendor = to_vendor(&ActionEntry { open, unlisted: true, ..ActionEntry::default() });
            mocks.entry(id.clone()).or_default().push(Mock(Value::object([("vendor", vendor)])));
            if let Some(state) = case.expect.nodes.get_mut(id) {
                *state = NodeState::Executed;
            }
        }
        for (id, each) in mocks.into_iter().filter(|(_, each)| each.len() == 1) {
            case.mocks.insert(id, Mocks::Always(each[0].clone()));
        }
        order
    }

    /// The mock for one entry of `actions`, and the state in which the action must end.
    fn mock(&mut self, mut entry: ActionEntry, activity: &Activity) -> (Mock, NodeState) {
        if entry.sub_request.is_none()
            && let Some(path) = &entry.sub_request_file
        {
            entry.sub_request = self.sub_request(path);
        }
        let asserted = entry.assertions.as_ref().and_then(|assertions| assertions.sub_status);
        let (ending, is_check) = (ending(&entry, activity), entry.operation == Some(Operation::Check));
        let ends_well = ending == NodeState::Success;
        let state = match asserted {
            Some(SubState::Completed) => NodeState::Success,
            Some(SubState::Aborted) if ends_well => NodeState::Cancelled,
            _ => ending,
        };
        // A test does not say what an automatic action outputs, except through the data that it asserts afterwards. So
        // the asserted values become the output of the action's mock.
        let learnt = entry.assertions.iter().flat_map(|assertions| &assertions.data);
        let learnt = learnt.filter(|data| {
            (is_check || activity.kind != ActivityKind::Manual)
                && activity.sets.contains_key(data_name(data, Some(activity)))
        });
        let given: Vec<Parameter> = learnt.chain(&entry.parameters).cloned().collect();
        let message = entry.exception.as_ref().and_then(|exception| exception.message.clone());
        let output = values(&given, Some(activity));
        // WorkflowGen lets a test leave out a form's mandatory fields. everypath rejects such a mock unless it has a
        // `vendor` key, where imports keep product-specific details. So if a field is left out, the entry's `operation`
        // is saved under `vendor`, only to make that key exist.
        let is_whole = activity.sets.iter().all(|(name, field)| !field.required || !output.field(name).is_missing());
        let is_plain = ends_well
            && is_whole
            && activity.kind == ActivityKind::Manual
            && entry.operation == Some(Operation::Complete);
        let operation = if is_plain { None } else { entry.operation };
        let kept = ActionEntry { name: Text::new(), parameters: Vec::new(), operation, ..entry };
        let mock = Value::object([
            ("status", if ends_well && !given.is_empty() { Value::Missing } else { ending.to_string().into() }),
            ("message", if ends_well { Value::Missing } else { message.map_or(Value::Missing, Value::from) }),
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

    /// Turns each data value that `entry`, one item of a test's `actions`, asserts into a condition in `expect`. A case
    /// can check only an action's own parameters, and only after its last execution has finished. Any other assertion
    /// gets a warning instead.
    fn check_data(&mut self, entry: &ActionEntry, activity: &Activity, is_latest: bool, expect: &mut Expect) {
        for data in entry.assertions.iter().flat_map(|assertions| &assertions.data) {
            let name = data_name(data, Some(activity));
            if is_latest && !asserts_open(entry) && activity.parameters.values().any(|own| own == name) {
                expect.conditions.push(format!("nodes.{}.output.{name} = {}", entry.name, data.value()));
            } else {
                let message = format!(
                    "the assertion on `{name}` at `{}` is kept for export, but not checked by a run",
                    entry.name
                );
                self.problems.push(Problem::warning(message).on_node(&entry.name));
            }
        }
    }
}

fn asserts_open(entry: &ActionEntry) -> bool {
    entry.assertions.as_ref().and_then(|it| it.status.or(it.sub_status.map(SubState::state))) == Some(State::Open)
}

/// Whether an entry of the test's `actions` only inspects an action, which is still open or was completed by an earlier
/// entry. Such an entry does not end the action.
fn only_checks(entry: &ActionEntry, activity: &Activity, was_listed: bool) -> bool {
    let was_completed =
        was_listed && activity.kind != ActivityKind::Automatic && ending(entry, activity) != NodeState::TimedOut;
    entry.operation == Some(Operation::Check) && (asserts_open(entry) || was_completed)
}

/// The state in which an entry of the test's `actions` leaves its action, such as completed, cancelled or timed out.
fn ending(entry: &ActionEntry, activity: &Activity) -> NodeState {
    let aborts =
        |entry: &ActionEntry| entry.assertions.as_ref().is_some_and(|it| it.sub_status == Some(SubState::Aborted));
    let can_time_out = activity.can_time_out();
    let last_inside = entry.sub_request.as_ref().and_then(|request| request.actions.last());
    let inner_exception = if aborts(entry) { last_inside.and_then(|last| last.exception.as_ref()) } else { None };
    let exception = entry.exception.as_ref().or(inner_exception);
    match (exception.map(|exception| exception.kind), entry.operation) {
        (Some(ExceptionKind::Error), _) => NodeState::Failed,
        (Some(ExceptionKind::Timeout), _) if can_time_out => NodeState::TimedOut,
        (Some(_), _) | (_, Some(Operation::Cancel)) => NodeState::Cancelled,
        (_, Some(Operation::Check)) if aborts(entry) && can_time_out => NodeState::TimedOut,
        (_, Some(Operation::Check)) if aborts(entry) => NodeState::Failed,
        (_, Some(Operation::Subprocess)) if aborts(entry) => NodeState::Cancelled,
        (_, Some(Operation::Subprocess))
            if entry.assertions.is_none()
                && last_inside.is_some_and(|last| last.operation == Some(Operation::Cancel)) =>
        {
            NodeState::Cancelled
        }
        _ => NodeState::Success,
    }
}

/// The data field that a test's parameter refers to. A test may name the field, or the action's parameter that stands
/// for it.
fn data_name<'a>(parameter: &'a Parameter, activity: Option<&'a Activity>) -> &'a Text {
    let activity = activity.filter(|activity| !activity.sets.contains_key(&parameter.name));
    activity.and_then(|activity| activity.parameters.get(&parameter.name)).unwrap_or(&parameter.name)
}

/// The parameters as an object that is keyed by data field, or `Missing` if there are no parameters.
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
