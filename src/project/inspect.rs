//! One case under review: its run node by node, what is wrong with it, and the coverage that it adds.

use std::hash::Hash;

use everypath_core::case::{Case, Draft, Expect, Mocks, Suite, SuiteEntry, Verdict};
use everypath_core::coverage::{GoalKind, Goals};
use everypath_core::engine::{self, Run};
use everypath_core::explore::{Goal, PathId, Route};
use everypath_core::expr::{Text, Value};
use everypath_core::source::{Problem, Yaml, to_yaml};
use everypath_core::validate::expectation_of;
use everypath_core::validate::{CaseResult, try_with};
use everypath_core::workflow::RunStatus;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::overview::edges_of;
use super::parallel::{self, MANY_CASES};
use super::{Error, FailureReport, Project, TraceStep};

const COUNTED: [GoalKind; 4] = [GoalKind::Branches, GoalKind::Rules, GoalKind::Boundaries, GoalKind::Failures];

/// What the suite covers, for other cases to be held against.
#[derive(Debug, Default)]
pub struct Covered {
    /// Of each case of the suite.
    pub results: Vec<CaseResult>,
    goals: Goals,
    by_goal: Takers<Goal>,
    by_path: Takers<PathId>,
}

/// For each thing that is covered, the position of the case that covers it, unless several do.
#[derive(Debug)]
struct Takers<K>(FxHashMap<K, Option<usize>>);

impl<K> Default for Takers<K> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<K: Eq + Hash> Takers<K> {
    fn add(&mut self, key: K, case: usize) {
        self.0.entry(key).and_modify(|only| *only = only.filter(|only| *only == case)).or_insert(Some(case));
    }

    fn lacks(&self, key: &K, without: Option<usize>) -> bool {
        self.0.get(key).is_none_or(|only| only.is_some() && *only == without)
    }
}

#[derive(Debug, Serialize)]
pub struct Inspection {
    pub case: Case,
    pub yaml: String,
    pub verdict: Verdict,
    pub result: CaseResult,
    /// The requirements that its run breaks.
    pub breaks: Vec<String>,
    /// How the workflow breaks the run, if that makes the verdict `fault`.
    pub fault: Option<String>,
    pub problems: Vec<Flagged>,
    pub status: Option<RunStatus>,
    pub output: Value,
    pub failure: Option<FailureReport>,
    pub trace: Vec<TraceStep>,
    /// The positions of the diagram's edges that the run goes along.
    pub edges: Vec<usize>,
    /// What each mocked node replied, as mocks.
    pub replies: IndexMap<Text, Mocks>,
    /// What it covers and the rest of the suite does not.
    pub adds: Vec<Addition>,
    /// Criteria that pin this run. A case that states a requirement gets none, since they would copy a fault.
    pub observed: Option<Expect>,
}

/// A problem, and the keys that lead to it in the case.
#[derive(Debug, Serialize)]
pub struct Flagged {
    #[serde(flatten)]
    pub problem: Problem,
    pub at: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Addition {
    pub kind: GoalKind,
    pub words: Text,
}

impl Project {
    pub fn covered(&self, suite: &Suite) -> Covered {
        let goals = Goals::of(&self.workflow, &COUNTED);
        let trials = parallel::map(suite.cases.iter().collect(), MANY_CASES, |written: &SuiteEntry| {
            written.problems.is_empty().then(|| try_with(&self.workflow, &written.case, &goals.probes, None))
        });
        let mut covered = Covered { goals, ..Covered::default() };
        for (at, trial) in trials.into_iter().enumerate() {
            covered.results.push(trial.as_ref().map_or(CaseResult::Error, |trial| trial.result));
            if let Some(trial) = trial.filter(|trial| trial.result != CaseResult::Error) {
                Goal::met_by(&trial.run).for_each(|goal| covered.by_goal.add(goal, at));
                covered.by_path.add(Route::of(&trial.run).id(&self.workflow), at);
            }
        }
        covered
    }

    /// Tries a case, and writes nothing. `saved` is the position of the case of the suite that it is a version of.
    pub fn inspect(&self, case: Case, covered: &Covered, saved: Option<usize>) -> Result<Inspection, Error> {
        let workflow = &self.workflow;
        let mut draft = Draft::new(case);
        let trial = self.appraise(self.rulebook(&self.rules()?).as_ref(), &mut draft);
        let (run, is_sound) = (&trial.run, trial.result != CaseResult::Error);
        Ok(Inspection {
            yaml: to_yaml(&draft.case),
            verdict: draft.verdict,
            result: trial.result,
            breaks: draft.breaks,
            fault: run.ending.crash_in_words(workflow).filter(|_| draft.verdict == Verdict::Fault),
            status: run.status(),
            output: run.output().clone(),
            failure: FailureReport::of(workflow, run),
            trace: TraceStep::all(workflow, run, true),
            edges: edges_of(workflow, run),
            replies: self.replies_of(run),
            adds: if is_sound { self.additions(&draft.case, covered, saved) } else { Vec::new() },
            observed: (is_sound && !draft.case.is_from_requirement()).then(|| expectation_of(workflow, run)),
            problems: trial.remarks.into_iter().map(|it| Flagged { problem: it.problem, at: it.at }).collect(),
            case: draft.case,
        })
    }

    fn additions(&self, case: &Case, covered: &Covered, saved: Option<usize>) -> Vec<Addition> {
        let run: Run = engine::run_with(&self.workflow, &case.setting(), &covered.goals.probes, None);
        let route = Route::of(&run);
        let path = (covered.by_path.lacks(&route.id(&self.workflow), saved))
            .then(|| Addition { kind: GoalKind::Paths, words: route.words(&self.workflow).into() });
        let new: IndexSet<Goal> = Goal::met_by(&run).filter(|goal| covered.by_goal.lacks(goal, saved)).collect();
        let goals = new.iter().filter_map(|goal| covered.goals.list.get(goal));
        path.into_iter().chain(goals.map(|goal| Addition { kind: goal.kind, words: goal.words.clone() })).collect()
    }
}

/// One case, from YAML or JSON.
pub(super) fn read_case(text: &str) -> Result<Case, Error> {
    let written = SuiteEntry::read(&Yaml::parse(text)?, || "Unnamed case".to_owned());
    if written.problems.is_empty() { Ok(written.case) } else { Err(Error::Unusable(written.problems)) }
}
