//! Counts the goals that a suite's runs meet, and works out for each missed goal whether any run could meet it.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::{GoalKind, Goals};
use crate::engine::Run;
use crate::explore::{self, Goal, PathId, PathLimits, Reach, Route, SearchSpace, Unmet};
use crate::expr::Text;
use crate::source::Line;
use crate::workflow::Workflow;

/// The most paths that are listed when path coverage is measured. If a workflow has more, the count is marked as
/// incomplete and the uncovered paths are not named.
const MAX_PATHS: usize = 10_000;

pub type Coverage = IndexMap<GoalKind, GoalTally>;

/// How many goals of one kind a suite covers, and what is known of the others.
#[derive(Clone, Debug, Serialize)]
pub struct GoalTally {
    /// The number of goals: the sum of `covered`, `uncovered`, `infeasible` and `unknown`.
    pub total: usize,
    pub covered: usize,
    pub uncovered: usize,
    pub infeasible: usize,
    pub unknown: usize,
    /// Whether every goal was counted. It is false when, for example, a workflow has too many paths to list; more goals
    /// may then be uncovered than `uncovered` says.
    pub complete: bool,
    /// Each goal that is not covered.
    pub gaps: Vec<Gap>,
}

/// A goal that no case meets.
#[derive(Clone, Debug, Serialize)]
pub struct Gap {
    pub goal: Text,
    pub state: GapState,
    /// For an infeasible goal, the conditions that cannot all be true together. For an unknown goal, why the search
    /// found neither a run that meets it nor a proof that there is none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node: Option<Text>,
    pub line: Line,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum GapState {
    Uncovered,
    Infeasible,
    Unknown,
}

impl Gap {
    pub fn new(goal: impl Into<Text>, unmet: Option<&Unmet>) -> Self {
        let (state, reason) = match unmet {
            None => (GapState::Uncovered, None),
            Some(Unmet::Infeasible(clash)) => (GapState::Infeasible, Some(clash.to_string())),
            Some(Unmet::Unknown(obstacle)) => (GapState::Unknown, Some(obstacle.to_string())),
        };
        Self { goal: goal.into(), state, reason, node: None, line: 0 }
    }

    pub fn of_goal(workflow: &Workflow, goals: &Goals, goal: Goal, unmet: Option<&Unmet>) -> Self {
        let listed = &goals.list[&goal];
        Self {
            node: Some(workflow[listed.node].id.clone()),
            line: listed.line,
            ..Self::new(listed.words.clone(), unmet)
        }
    }

    pub fn of_path(workflow: &Workflow, path: &explore::Path) -> Self {
        let unmet = match &path.reach {
            Reach::Witness(_) | Reach::Taken => None,
            Reach::Infeasible(clash) => Some(Unmet::Infeasible(clash.clone())),
            Reach::Unknown(obstacle) => Some(Unmet::Unknown(obstacle.clone())),
        };
        Self::new(path.route.words(workflow), unmet.as_ref())
    }
}

impl GoalTally {
    pub fn new(covered: usize, gaps: Vec<Gap>) -> Self {
        let count = |state| gaps.iter().filter(|gap| gap.state == state).count();
        let [uncovered, infeasible, unknown] =
            [GapState::Uncovered, GapState::Infeasible, GapState::Unknown].map(count);
        Self { total: covered + gaps.len(), covered, uncovered, infeasible, unknown, complete: true, gaps }
    }

    /// The percentage of goals that are covered, leaving out the infeasible ones. An unknown goal counts as not
    /// covered.
    pub fn percent(&self) -> f64 {
        match self.total - self.infeasible {
            0 => 100.0,
            possible => 100.0 * self.covered as f64 / possible as f64,
        }
    }
}

/// Counts how many goals of each of `kinds` the `runs` meet. The kinds `Pairwise` and `Mutants` are skipped, as other
/// code measures them. The engine must have been given `goals.probes` for these runs, or they will seem to meet no
/// boundary goal.
pub fn measure(workflow: &Workflow, goals: &Goals, kinds: &[GoalKind], runs: &[&Run]) -> Coverage {
    let space = SearchSpace::of(workflow);
    let met: FxHashSet<Goal> = runs.iter().flat_map(|run| Goal::met_by(run)).collect();
    let missed: Vec<Goal> = goals.list.keys().filter(|goal| !met.contains(goal)).copied().collect();
    let unmet: rustc_hash::FxHashMap<Goal, Unmet> =
        explore::cover(&space, &goals.probes, &missed).unmet.into_iter().collect();
    let tally = |kind: GoalKind| {
        let covered = goals.list.iter().filter(|(goal, listed)| listed.kind == kind && met.contains(goal)).count();
        let own = missed.iter().filter(|goal| goals.list[*goal].kind == kind);
        GoalTally::new(covered, own.map(|goal| Gap::of_goal(workflow, goals, *goal, unmet.get(goal))).collect())
    };
    let counted = kinds.iter().filter(|kind| !matches!(kind, GoalKind::Pairwise | GoalKind::Mutants));
    counted.map(|&kind| (kind, if kind == GoalKind::Paths { paths(&space, runs) } else { tally(kind) })).collect()
}

fn paths(space: &SearchSpace, runs: &[&Run]) -> GoalTally {
    let workflow = space.workflow;
    let taken: FxHashSet<PathId> =
        runs.iter().filter(|run| run.status().is_some()).map(|run| Route::of(run).id(workflow)).collect();
    let too_many = explore::most_paths(space).is_some_and(|most| most > 1e3 * MAX_PATHS as f64);
    let count = if too_many { MAX_PATHS / 10 } else { MAX_PATHS };
    let mut listing = explore::all_paths_or_a_page(space, PathLimits { count, listed: 0, ..PathLimits::default() });
    if !listing.is_complete() {
        let (covered, total) = (taken.len(), listing.found.max(taken.len()));
        return GoalTally { total, uncovered: total - covered, complete: false, ..GoalTally::new(covered, Vec::new()) };
    }
    let covered: FxHashSet<usize> = listing.credit(workflow, runs.iter().copied()).into_iter().flatten().collect();
    let missed = listing.paths.iter().enumerate().filter(|(at, _)| !covered.contains(at));
    GoalTally::new(covered.len(), missed.map(|(_, path)| Gap::of_path(workflow, path)).collect())
}
