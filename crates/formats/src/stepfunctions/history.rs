//! Records a case from the output of `aws stepfunctions get-execution-history`. The case expects what happened on AWS.

use everypath_core::case::{Case, Expect, ExpectedFailure, Mock, Mocks, NodeState, Origin};
use everypath_core::expr::{Encoding, Expr, Text, Time, Unit, Value};
use everypath_core::source::{Problem, Yaml};
use everypath_core::workflow::{RunStatus, Workflow};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::import::failure;

pub fn is_history(root: &Yaml) -> bool {
    events(root).first().is_some_and(|event| event.get("type").is_some() && event.get("id").is_some())
}

fn events(root: &Yaml) -> &[Yaml] {
    root.get("events").unwrap_or(root).items()
}

struct Event<'y> {
    written: &'y Yaml,
    id: u64,
    kind: &'y str,
}

impl<'y> Event<'y> {
    fn new(written: &'y Yaml) -> Self {
        Self {
            written,
            id: number(written.get("id")),
            kind: written.get("type").and_then(Yaml::as_str).unwrap_or_default(),
        }
    }

    fn detail(&self, key: &str) -> Option<&'y Yaml> {
        self.written.entries().iter().find(|entry| entry.key.ends_with("EventDetails"))?.value.get(key)
    }

    fn text(&self, key: &str) -> Option<&'y str> {
        self.detail(key)?.as_str()
    }

    fn data(&self, key: &str) -> Result<Value, Problem> {
        let data = self.text(key).map(|text| Encoding::Json.decode(&text.into())).filter(|data| !data.is_missing());
        data.ok_or_else(|| {
            let problem =
                Problem::error(format!("this {} event has no JSON in `{key}`", self.kind)).at(self.written.line);
            problem.help("get the history again, without `--no-include-execution-data`")
        })
    }

    /// If this history event reports that a Task's call succeeded, failed or timed out, returns a mock that gives the
    /// same result.
    fn reply(&self) -> Result<Option<Mock>, Problem> {
        let ending = ["Task", "LambdaFunction", "Activity"].iter().find_map(|caller| self.kind.strip_prefix(caller));
        Ok(match ending.unwrap_or_default() {
            "Succeeded" => Some(Mock(Value::object([("output", self.data("output")?)]))),
            "TimedOut" => Some(failure(self.text("error").or(Some("States.Timeout")), self.text("cause"))),
            "Failed" | "StartFailed" | "SubmitFailed" | "ScheduleFailed" => {
                Some(failure(self.text("error"), self.text("cause")))
            }
            _ => None,
        })
    }
}

fn number(value: Option<&Yaml>) -> u64 {
    value.and_then(|value| value.as_str()?.parse().ok()).unwrap_or(0)
}

/// Where in the machine an event happened. It is derived from the location of the previous event in the same branch.
#[derive(Clone, Default)]
struct EventLocation<'y> {
    state: &'y str,
    /// The name and current iteration of each Map around the event, outermost first.
    maps: Vec<(&'y str, MapIteration)>,
}

/// Identifies one iteration of a Map state: which run of the Map it belongs to (a Map can run again, as when it is
/// retried), and which item it handles. Sorting these gives the order in which everypath's engine runs the iterations.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct MapIteration {
    /// The id of the `MapStateStarted` history event that began this run of the Map.
    attempt: u64,
    item: u64,
}

impl<'y> EventLocation<'y> {
    fn after(mut self, event: &Event<'y>) -> Self {
        let name = event.text("name").unwrap_or_default();
        let map = self.maps.iter().position(|(map, _)| *map == name);
        match (event.kind, map) {
            ("MapStateStarted", _) => {
                self.maps.truncate(self.maps.iter().position(|(map, _)| *map == self.state).unwrap_or(usize::MAX));
                self.maps.push((self.state, MapIteration { attempt: event.id, item: 0 }));
            }
            ("MapStateExited", Some(map)) => self.maps.truncate(map),
            (kind, Some(map)) if kind.starts_with("MapIteration") => {
                self.maps.truncate(map + 1);
                self.maps[map].1.item = number(event.detail("index"));
                self.state = name;
            }
            (kind, _) if kind.ends_with("StateEntered") => self.state = name,
            _ => {}
        }
        self
    }
}

/// Builds a case that repeats an execution recorded on AWS. Also returns notes for the user about what the case cannot
/// reproduce or check.
pub fn record(root: &Yaml, workflow: &Workflow) -> Result<(Case, Vec<String>), Problem> {
    let mut events: Vec<_> = events(root).iter().map(Event::new).collect();
    events.sort_by_key(|event| event.id);
    let incomplete = |what: &str| {
        Problem::error(format!("this history has no {what}"))
            .help("wait until the execution ends, and get all of its history, without `--max-items`")
    };
    let start = events.first().filter(|event| event.kind == "ExecutionStarted").ok_or_else(|| incomplete("start"))?;
    let is_end = |event: &&Event| ["ExecutionSucceeded", "ExecutionFailed", "ExecutionTimedOut"].contains(&event.kind);
    let end = events.iter().find(is_end).ok_or_else(|| incomplete("end, or it was stopped by hand"))?;
    let events = &events[..events.partition_point(|event| event.id <= end.id)];

    let mut case = Case {
        name: "A recorded run".into(),
        origin: Some(Origin::Recorded),
        input: start.data("input")?,
        clock: start.written.get("timestamp").and_then(Yaml::as_str).and_then(moment).map(|time| time.to_string()),
        mocks: mocks(events)?,
        expect: expectation(events, end)?,
        ..Case::default()
    };
    let mut notes = Vec::new();
    if events.iter().any(|event| event.kind == "MapRunStarted") {
        notes.push(
            "The items of a distributed Map run in executions of their own, so their mocks are not in this history."
                .into(),
        );
    }
    notes.extend(leave_out_what_varies(&mut case, workflow));
    Ok((case, notes))
}

/// Parses an event's timestamp, which is ISO 8601 in version 2 of the AWS CLI and a number of seconds in version 1.
fn moment(text: &str) -> Option<Time> {
    Time::parse(Unit::DateTime, text)
        .or_else(|| Some(Time::new(Unit::DateTime, text.parse::<everypath_core::expr::Number>().ok()?)))
}

/// The reply to one call of a service, paired with the iteration that each enclosing Map state was in at the time.
type Reply = (Vec<MapIteration>, Mock);

/// The mocks of each state, made from the recorded replies. Replies are sorted by Map item, because AWS may process
/// items at the same time while everypath processes them one after another.
fn mocks(events: &[Event]) -> Result<IndexMap<Text, Mocks>, Problem> {
    let mut locations = FxHashMap::<u64, EventLocation>::default();
    let mut replies = IndexMap::<Text, Vec<Reply>>::new();
    for event in events {
        let location =
            locations.get(&number(event.written.get("previousEventId"))).cloned().unwrap_or_default().after(event);
        if let Some(reply) = event.reply()? {
            replies
                .entry(location.state.into())
                .or_default()
                .push((location.maps.iter().map(|(_, iteration)| *iteration).collect(), reply));
        }
        locations.insert(event.id, location);
    }
    let in_order = |(state, mut replies): (Text, Vec<Reply>)| {
        replies.sort_by(|a, b| a.0.cmp(&b.0));
        (state, Mocks::fewest(replies.into_iter().map(|(_, mock)| mock).collect()))
    };
    Ok(replies.into_iter().map(in_order).collect())
}

fn expectation(events: &[Event], end: &Event) -> Result<Expect, Problem> {
    let entered = || events.iter().filter(|event| event.kind.ends_with("StateEntered"));
    let mut expect = Expect::default();
    let mut depth = 0_usize;
    if entered().any(|event| event.kind.starts_with("Map") || event.kind.starts_with("Parallel")) {
        // Inside a Map or a Parallel, timing decides the order of states, and how far one branch gets before another
        // fails. So the case expects only that the states outside any Map or Parallel run, in any order.
        for event in events {
            let nests = event.kind.starts_with("Map") || event.kind.starts_with("Parallel");
            if event.kind.ends_with("StateEntered") {
                if depth == 0
                    && let Some(name) = event.text("name")
                {
                    expect.nodes.insert(name.into(), NodeState::Executed);
                }
                depth += usize::from(nests);
            } else if nests && (event.kind.ends_with("StateExited") || event.kind.ends_with("StateAborted")) {
                depth = depth.saturating_sub(1);
            }
        }
    } else {
        expect.path = Some(entered().filter_map(|event| event.text("name")).map(Text::from).collect());
    }
    if end.kind == "ExecutionSucceeded" {
        (expect.status, expect.output) = (vec![RunStatus::Success], end.data("output")?);
    } else {
        let error = end.text("error").or((end.kind == "ExecutionTimedOut").then_some("States.Timeout"));
        expect.status = vec![RunStatus::Failed];
        expect.failure = error.map(|error| ExpectedFailure { error: Some(error.into()), ..ExpectedFailure::default() });
    }
    Ok(expect)
}

/// Replays the recorded case, and stops expecting the parts of the output that differ from AWS's. This is done only if
/// the machine reads values that a replay cannot reproduce, such as the execution's name, the time or random numbers.
/// Returns a note for the user that lists those parts.
fn leave_out_what_varies(case: &mut Case, workflow: &Workflow) -> Option<String> {
    let mut reads_context = false;
    let context = Workflow::SETUP.read().field("context");
    for expr in workflow.steps.iter().flat_map(|step| step.action.exprs()) {
        expr.walk(&mut |part: &Expr| reads_context |= *part == context);
    }
    let run = everypath_core::engine::run(workflow, &case.setting());
    let recorded = &case.expect.output;
    if !reads_context || recorded.is_missing() || run.output().is_missing() || run.output().as_saved() == *recorded {
        return None;
    }
    let mut differing = Vec::new();
    case.expect.output_includes =
        shared_part(&std::mem::take(&mut case.expect.output), &run.output().as_saved(), "output", &mut differing);
    Some(format!(
        "It does not expect {}: AWS gave something else, and the machine reads the context object, the time or random values.",
        everypath_core::source::listed(differing, "or")
    ))
}

/// Returns the fields of `recorded` (the output on AWS) that are equal in `replayed` (everypath's output). The path of
/// each other field, starting with `place`, is added to `differing`.
fn shared_part(recorded: &Value, replayed: &Value, place: &str, differing: &mut Vec<String>) -> Value {
    match (recorded.as_object(), replayed.as_object()) {
        _ if recorded == replayed => recorded.clone(),
        (Some(fields), Some(_)) => {
            Value::object(fields.iter().map(|(key, value)| {
                (key, shared_part(value, &replayed.field(key), &format!("{place}.{key}"), differing))
            }))
        }
        _ => {
            differing.push(format!("`{place}`"));
            Value::Missing
        }
    }
}
