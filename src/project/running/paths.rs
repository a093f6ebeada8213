//! Listing the paths, and which cases take each.

use everypath_core::case::Mocks;
use everypath_core::explore::{self, Clash, PathId, PathLimits, Reach, SearchSpace};
use everypath_core::expr::{Text, Value};
use everypath_core::validate::{CaseResult, try_case};
use indexmap::IndexMap;
use serde::Serialize;

use crate::project::parallel::{self, MANY_CASES};
use crate::project::{Error, Project, on_large_stack};

/// Which paths [`Project::paths`] lists.
#[derive(Clone, Copy, Debug)]
pub struct PathOptions {
    /// Whether to leave out the paths that are tested or infeasible.
    pub untested: bool,
    /// The most times that one path may visit the same node. It keeps the number of paths finite when the workflow has
    /// a loop.
    pub visits: u32,
    /// If the workflow has at most this many paths, all are listed. Otherwise only the first few are, and the field
    /// `page` says how many.
    pub limit: usize,
    pub page: usize,
}

impl Default for PathOptions {
    fn default() -> Self {
        let PathLimits { visits, count, .. } = PathLimits::default();
        Self { untested: false, visits, limit: count, page: 100 }
    }
}

/// The result of [`Project::paths`].
#[derive(Debug, Serialize)]
pub struct Paths {
    pub workflow: Text,
    /// Whether every path is listed.
    pub complete: bool,
    /// A lower bound on the number of paths, not counting infeasible ones.
    pub at_least: usize,
    /// An upper bound on the number of paths, if one is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at_most: Option<f64>,
    /// How many of the paths found are tested, untested, infeasible or unknown. The counts include paths that the
    /// `--untested` option hides from the list.
    pub summary: IndexMap<PathState, usize>,
    pub paths: Vec<PathReport>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum PathState {
    Tested,
    Untested,
    Infeasible,
    Unknown,
}

impl std::fmt::Display for PathState {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

#[derive(Debug, Serialize)]
pub struct PathReport {
    pub id: PathId,
    pub state: PathState,
    pub words: String,
    /// The ids of the nodes on the path. For a path that no input can take, the list stops where its conditions first
    /// contradict each other.
    pub nodes: Vec<Text>,
    /// The names of the cases that take the path.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cases: Vec<String>,
    /// Why no input can take the path, or why the search could not tell whether one can.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clash: Option<Clash>,
    /// An input that takes the path, or null if none was found.
    pub input: Value,
    pub mocks: Option<IndexMap<Text, Mocks>>,
    /// Starting data other than the input that a case needs in order to take this path. It goes under the case's keys
    /// `start`, `context` and `placeholders`, and is `Value::Missing` if none is needed.
    #[serde(skip_serializing_if = "Value::is_missing")]
    pub setup: Value,
    /// The date and time at which a run must start to take this path, if the path depends on the clock.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clock: Option<String>,
}

impl Project {
    /// Lists the workflow's paths, with the cases that take each and a witness for those that are untested.
    pub fn paths(&self, options: PathOptions) -> Result<Paths, Error> {
        on_large_stack(|| {
            let workflow = &self.workflow;
            let suite = self.suite()?;
            let mut trials =
                parallel::map(suite.readable().collect(), MANY_CASES, |case| (try_case(workflow, case), case));
            trials.retain(|(trial, _)| trial.result != CaseResult::Error);
            let space = SearchSpace::of(workflow);
            let mut listing = explore::all_paths_or_a_page(
                &space,
                PathLimits {
                    visits: options.visits,
                    count: options.limit,
                    listed: options.page.min(options.limit),
                    only: None,
                },
            );
            let complete = listing.is_complete();
            let mut case_names = vec![Vec::new(); listing.paths.len()];
            for (position, (_, case)) in
                listing.credit(workflow, trials.iter().map(|(trial, _)| &trial.run)).into_iter().zip(&trials)
            {
                if let Some(at) = position {
                    case_names[at].push(case.name.clone());
                }
            }
            let at_least = listing.found;
            let mut paths: Vec<_> =
                case_names.into_iter().zip(listing.paths).map(|(cases, path)| self.path_report(cases, path)).collect();
            let states = [PathState::Tested, PathState::Untested, PathState::Infeasible, PathState::Unknown];
            let summary = states.map(|state| (state, paths.iter().filter(|path| path.state == state).count())).into();
            paths.retain(|path| !options.untested || matches!(path.state, PathState::Untested | PathState::Unknown));
            let at_most = if listing.exhausted {
                Some(at_least as f64)
            } else {
                explore::most_paths(&space).filter(|most| most.is_finite())
            };
            Ok(Paths { workflow: workflow.name.clone(), complete, at_least, at_most, summary, paths })
        })
    }

    fn path_report(&self, cases: Vec<String>, path: explore::Path) -> PathReport {
        let mut report = PathReport {
            id: path.id,
            state: if cases.is_empty() { PathState::Untested } else { PathState::Tested },
            words: path.route.words(&self.workflow),
            nodes: path.nodes.iter().map(|node| self.workflow[*node].id.clone()).collect(),
            cases,
            reason: None,
            clash: None,
            input: Value::Null,
            mocks: None,
            setup: Value::Missing,
            clock: None,
        };
        match path.reach {
            Reach::Witness(setting) => {
                report.clock = setting.clock.map(|clock| clock.to_string());
                (report.input, report.mocks, report.setup) = (setting.input, Some(setting.mocks), setting.setup)
            }
            Reach::Taken => {}
            _ if report.state == PathState::Tested => {}
            Reach::Infeasible(proof) => {
                (report.state, report.reason, report.clash) =
                    (PathState::Infeasible, Some(proof.to_string()), Some(proof.clash().clone()))
            }
            Reach::Unknown(obstacle) => {
                (report.state, report.reason) = (PathState::Unknown, Some(obstacle.to_string()))
            }
        }
        report
    }
}
