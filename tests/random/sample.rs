//! Brute force: concrete cases, drawn densely from small domains, and their runs.

use everypath_core::case::Case;
use everypath_core::engine::{Ending, Run};
use everypath_core::validate::{CaseResult, try_case};
use everypath_core::workflow::Workflow;
use fastrand::Rng;
use serde_json::{Value as Json, json};

use crate::story::{Outside, Source, Story};

/// They lie on both sides of every delay and timer, and short of every time limit.
const DURATIONS: [&str; 8] = ["PT0.5S", "PT2S", "PT1M", "PT1H", "PT5H", "PT30H", "P2D", "P5D"];

const CLOCKS: [&str; 5] = [
    "2025-06-01T12:00:00Z",
    "2026-06-29T23:00:00Z",
    "2026-06-30T23:30:00Z",
    "2026-07-01T00:00:00Z",
    "2031-03-01T09:00:00Z",
];

/// How often a case gets more mocks for a node that has run out of them.
const MOST_EXTENSIONS: usize = 12;

pub struct Sample {
    /// The case, as a suite would hold it.
    pub written: Json,
    pub case: Case,
    pub run: Run,
    /// Rules are about what a function computes, so such a run is not held against them.
    pub mocks_a_function: bool,
}

/// What is drawn once for a whole case.
struct Drawer<'a> {
    story: &'a Story,
    rng: &'a mut Rng,
    mishap_percent: u32,
    states_durations: bool,
}

/// A sound case with its run, or why the case is in error. `None` if it stays in a loop for too long.
pub fn draw(story: &Story, workflow: &Workflow, rng: &mut Rng) -> Option<Result<Sample, String>> {
    let states_durations = (story.has_order || story.reads_clock) && rng.u32(..3) > 0;
    let mut drawer = Drawer { story, mishap_percent: rng.choice([0, 0, 15, 30, 65])?, states_durations, rng };
    let mut written = drawer.case();
    for _ in 0..MOST_EXTENSIONS {
        let case = read_case(&written);
        let trial = try_case(workflow, &case);
        if let Ending::Unmocked { node, .. } = trial.run.ending {
            let outside = story.outside.iter().find(|outside| outside.id == workflow[node].id.as_str())?;
            let mocks = written["mocks"][&outside.id].as_array_mut()?;
            mocks.extend((0..3).map(|_| drawer.mock(outside)));
        } else if trial.result == CaseResult::Error {
            return Some(Err(trial.remarks[0].problem.message.clone()));
        } else {
            let mocks_a_function = story.outside.iter().any(|it| it.is_function && !written["mocks"][&it.id].is_null());
            return Some(Ok(Sample { written, case, run: trial.run, mocks_a_function }));
        }
    }
    None
}

pub fn read_case(written: &Json) -> Case {
    serde_json::from_value(written.clone()).unwrap_or_else(|error| panic!("{error}: {written}"))
}

impl Drawer<'_> {
    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    fn pick(&mut self, values: &[Json]) -> Json {
        self.rng.choice(values).unwrap().clone()
    }

    /// Every node gets a mock, reached or not: a fact exists even on a route that never looks it up.
    fn case(&mut self) -> Json {
        let story = self.story;
        let mut case = json!({ "name": "Brute force", "input": {}, "mocks": {} });
        for fact in story.inputs() {
            let is_null = story.inputs_may_be_null && self.chance(4);
            case["input"][&fact.field] = if is_null { Json::Null } else { self.pick(&fact.values) };
        }
        for outside in &story.outside {
            if !outside.is_optional {
                case["mocks"][&outside.id] = json!([self.mock(outside)]);
            } else if self.chance(50) {
                case["mocks"][&outside.id] = self.mock(outside);
            }
        }
        if story.reads_clock && self.chance(75) {
            case["clock"] = json!(self.rng.choice(CLOCKS));
        }
        for (name, values) in &story.placeholders {
            case["placeholders"][name] = self.pick(values);
        }
        case
    }

    fn mock(&mut self, outside: &Outside) -> Json {
        let mut mock = outside.usual.clone();
        if !outside.mishaps.is_empty() && self.chance(self.mishap_percent) {
            mock = self.pick(&outside.mishaps);
        } else {
            let gives = |source: &Source| matches!(source, Source::Reply { node } if *node == outside.id);
            for fact in self.story.facts.iter().filter(|fact| gives(&fact.source)) {
                mock["output"][&fact.field] = self.pick(&fact.values);
            }
            if !outside.events.is_empty() && self.chance(35) {
                mock["event"] = self.pick(&outside.events);
            }
        }
        if outside.takes_time && self.states_durations && !takes_as_long_as_a_timer(&mock) && self.chance(80) {
            mock["duration"] = json!(self.rng.choice(DURATIONS));
        }
        mock
    }
}

fn takes_as_long_as_a_timer(mock: &Json) -> bool {
    mock["status"] == "timed_out" || mock["error"] == "States.Timeout" || mock["event"].to_string().contains("timer")
}
