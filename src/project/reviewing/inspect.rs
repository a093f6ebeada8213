//! One case under review: its run node by node, what is wrong with it, and the coverage that it adds.

use std::hash::Hash;

use everypath_core::case::{Case, Draft, Expect, Mocks, Suite, SuiteEntry, Verdict};
use everypath_core::coverage::{GoalKind, Goals};
use everypath_core::engine::{self, Run};
use everypath_core::explore::{Goal, PathId, Route};
use everypath_core::expr::{Text, Value};
use everypath_core::source::{Problem, Yaml, to_yaml};
use everypath_core::validate::{CaseResult, expectation_of, try_with};
use everypath_core::workflow::RunStatus;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::project::parallel::{self, MANY_CASES};
use crate::project::running::{FailureReport, TraceStep, edges_of};
use crate::project::{Error, Project};

const COUNTED: [GoalKind; 4] = [GoalKind::Branches, GoalKind::Rules, GoalKind::Boundaries, GoalKind::Failures];

/// What the suite covers, so that the coverage which another case adds can be worked out.
#[derive(Debug, Default)]
pub(crate) struct SuiteCoverage {
    /// The result of each case of the suite, in order.
    pub results: Vec<CaseResult>,
    goals: Goals,
    by_goal: CoveringCases<Goal>,
    by_path: CoveringCases<PathId>,
}

/// Maps each covered goal or path to the index of the only case that covers it, or to `None` if several do. This tells
/// what coverage the suite would lose without a given case.
#[derive(Debug)]
struct CoveringCases<K>(FxHashMap<K, Option<usize>>);

impl<K> Default for CoveringCases<K> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<K: Eq + Hash> CoveringCases<K> {
    fn add(&mut self, key: K, case: usize) {
        self.0.entry(key).and_modify(|only| *only = only.filter(|only| *only == case)).or_insert(Some(case));
    }

    /// Whether no case covers `key`, not counting the case at position `without`.
    fn lacks(&self, key: &K, without: Option<usize>) -> bool {
        self.0.get(key).is_none_or(|only| only.is_some() && *only == without)
    }
}

/// Everything that a review shows about one case.
#[derive(Debug, Serialize)]
pub(crate) struct Inspection {
    pub case: Case,
    pub yaml: String,
    pub verdict: Verdict,
    pub result: CaseResult,
    /// The ids of the requirements that the workflow violates when it runs this case.
    pub breaks: Vec<String>,
    /// A description of the crash, if the workflow crashes on this case and the case's verdict is therefore `fault`.
    pub fault: Option<String>,
    pub problems: Vec<LocatedProblem>,
    pub status: Option<RunStatus>,
    pub output: Value,
    pub failure: Option<FailureReport>,
    pub trace: Vec<TraceStep>,
    /// The edges that the run follows, as indexes into `Workflow::edges`, so that the diagram can highlight them.
    pub edges: Vec<usize>,
    /// The replies that mocked nodes gave during this run, by node id, in the format of a case's `mocks`.
    pub replies: IndexMap<Text, Mocks>,
    /// What this case covers and the rest of the suite does not.
    pub adds: Vec<Addition>,
    /// Expectations that match what this run actually did, which the reviewer can copy into the case. It is `None` if
    /// the case is invalid. It is also `None` if the case tests a requirement, since that case must expect what the
    /// requirement says, even if the workflow does otherwise.
    pub observed: Option<Expect>,
}

/// A problem in a case, with the YAML keys that lead to the faulty value, such as `["mocks", "pay"]`.
#[derive(Debug, Serialize)]
pub(crate) struct LocatedProblem {
    #[serde(flatten)]
    pub problem: Problem,
    pub at: Vec<String>,
}

/// A path or goal that only the inspected case covers.
#[derive(Debug, Serialize)]
pub(crate) struct Addition {
    pub kind: GoalKind,
    pub words: Text,
}

impl Project {
    pub(crate) fn covered(&self, suite: &Suite) -> SuiteCoverage {
        let goals = Goals::of(&self.workflow, &COUNTED);
        let trials = parallel::map(suite.cases.iter().collect(), MANY_CASES, |entry: &SuiteEntry| {
            entry.problems.is_empty().then(|| try_with(&self.workflow, &entry.case, &goals.probes, None))
        });
        let mut covered = SuiteCoverage { goals, ..SuiteCoverage::default() };
        for (at, trial) in trials.into_iter().enumerate() {
            covered.results.push(trial.as_ref().map_or(CaseResult::Error, |trial| trial.result));
            if let Some(trial) = trial.filter(|trial| trial.result != CaseResult::Error) {
                Goal::met_by(&trial.run).for_each(|goal| covered.by_goal.add(goal, at));
                covered.by_path.add(Route::of(&trial.run).id(&self.workflow), at);
            }
        }
        covered
    }

    /// Runs a case and returns what the review shows about it, without writing any file. If it is an edited version of
    /// a case in the suite, `saved` is the original's index, so that the original is ignored when working out what
    /// coverage this case adds.
    pub(crate) fn inspect(
        &self,
        case: Case,
        covered: &SuiteCoverage,
        saved: Option<usize>,
    ) -> Result<Inspection, Error> {
        let workflow = &self.workflow;
        let mut draft = Draft::new(case);
        let trial = self.appraise(self.compile_rules(&self.rules()?).as_ref(), &mut draft);
        let (run, is_sound) = (&trial.run, trial.result != CaseResult::Error);
        Ok(Inspection {
            yaml: to_yaml(&draft.case),
            verdict: draft.verdict,
            result: trial.result,
            breaks: draft.breaks,
            fault: if draft.verdict == Verdict::Fault { run.ending.crash_in_words(workflow) } else { None },
            status: run.status(),
            output: run.output().clone(),
            failure: FailureReport::of(workflow, run),
            trace: TraceStep::all(workflow, run, true),
            edges: edges_of(workflow, run),
            replies: self.replies_of(run),
            adds: if is_sound { self.additions(&draft.case, covered, saved) } else { Vec::new() },
            observed: (is_sound && !draft.case.is_from_requirement()).then(|| expectation_of(workflow, run)),
            problems: trial.remarks.into_iter().map(|it| LocatedProblem { problem: it.problem, at: it.at }).collect(),
            case: draft.case,
        })
    }

    fn additions(&self, case: &Case, covered: &SuiteCoverage, saved: Option<usize>) -> Vec<Addition> {
        let run: Run = engine::run_with(&self.workflow, &case.setting(), &covered.goals.probes, None);
        let route = Route::of(&run);
        let path = (covered.by_path.lacks(&route.id(&self.workflow), saved))
            .then(|| Addition { kind: GoalKind::Paths, words: route.words(&self.workflow).into() });
        let new: IndexSet<Goal> = Goal::met_by(&run).filter(|goal| covered.by_goal.lacks(goal, saved)).collect();
        let goals = new.iter().filter_map(|goal| covered.goals.list.get(goal));
        path.into_iter().chain(goals.map(|goal| Addition { kind: goal.kind, words: goal.words.clone() })).collect()
    }
}

/// Reads one case from YAML or JSON.
pub(super) fn read_case(text: &str) -> Result<Case, Error> {
    let entry = SuiteEntry::read(&Yaml::parse(text)?, || "Unnamed case".to_owned());
    if entry.problems.is_empty() { Ok(entry.case) } else { Err(Error::Unusable(entry.problems)) }
}
