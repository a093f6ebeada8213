//! Everything that a report says of a workflow: results, coverage, paths, requirements, and how they meet.

use everypath_core::coverage::{GapState, GoalKind};
use everypath_core::engine::Run;
use everypath_core::expr::Text;
use everypath_core::workflow::{NodeId, OutcomeId, Workflow};
use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::{Error, PathOptions, Paths, Project, Results, RunOptions, Standing};

/// With more paths than this, a report lists only a page of them.
const LISTED_PATHS: usize = 300;

#[derive(Debug, Serialize)]
pub struct Overview {
    pub results: Results,
    pub paths: Paths,
    pub standing: Standing,
    /// For each requirement that the rules file or a case names, the positions of the cases that test it.
    pub matrix: IndexMap<String, Vec<usize>>,
    /// How many drafts wait for review.
    pub waiting: usize,
    #[serde(skip)]
    pub shading: Shading,
}

/// How far the suite covers each node and each edge, in the workflow's order.
#[derive(Debug, Default)]
pub struct Shading {
    pub nodes: Vec<Shade>,
    pub edges: Vec<Shade>,
    /// The nodes at which a requirement is broken.
    pub at_fault: FxHashSet<NodeId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Shade {
    Covered,
    /// It is reached, but not all of its goals are met.
    Partial,
    Uncovered,
    Infeasible,
}

impl Project {
    /// Measures `cover` beside the usual goals.
    pub fn overview(&self, cover: &[GoalKind]) -> Result<Overview, Error> {
        let mut options = RunOptions::default();
        options.cover =
            GoalKind::ALL.into_iter().filter(|it| cover.contains(it) || options.cover.contains(it)).collect();
        let (results, standing) = (self.run(&options)?, self.requirements()?);
        let mut matrix: IndexMap<_, Vec<usize>> =
            standing.proof.requirements.iter().map(|proved| (proved.id.clone(), Vec::new())).collect();
        for (at, report) in results.cases.iter().enumerate() {
            report.case.requirements.iter().for_each(|id| matrix.entry(id.clone()).or_default().push(at));
        }
        Ok(Overview {
            paths: self.paths(PathOptions { limit: LISTED_PATHS, ..PathOptions::default() })?,
            waiting: self.drafts()?.waiting.len(),
            shading: shading(&self.workflow, &results, &standing),
            matrix,
            results,
            standing,
        })
    }
}

fn shading(workflow: &Workflow, results: &Results, standing: &Standing) -> Shading {
    let runs = || results.cases.iter().filter_map(|report| report.run.as_ref());
    let reached: FxHashSet<NodeId> = runs().flat_map(|run| &run.visits).map(|visit| visit.node).collect();
    let taken: FxHashSet<usize> = runs().flat_map(|run| edges_of(workflow, run)).collect();
    let gaps = results.coverage.values().flat_map(|tally| &tally.gaps);
    let (shut, open): (Vec<_>, Vec<_>) = gaps.partition(|gap| gap.state == GapState::Infeasible);
    let lacking: FxHashSet<&Text> = open.iter().filter_map(|gap| gap.node.as_ref()).collect();
    let shut: FxHashSet<_> = shut.iter().filter_map(|gap| Some((gap.node.as_ref()?, &gap.goal))).collect();
    let is_shut = |outcome: OutcomeId| shut.contains(&(&workflow[workflow[outcome].node].id, &workflow[outcome].words));
    let nodes = workflow.node_ids().map(|node| match reached.contains(&node) {
        true if lacking.contains(&workflow[node].id) => Shade::Partial,
        true => Shade::Covered,
        false => Shade::Uncovered,
    });
    let edges = workflow.edges.iter().enumerate().map(|(at, edge)| match taken.contains(&at) {
        true => Shade::Covered,
        false if edge.outcome.is_some_and(is_shut) => Shade::Infeasible,
        false => Shade::Uncovered,
    });
    let conflicts = standing.proof.requirements.iter().flat_map(|proved| &proved.conflicts);
    let at_fault = conflicts.filter_map(|conflict| workflow.find(conflict.node.as_ref()?)).collect();
    Shading { nodes: nodes.collect(), edges: edges.collect(), at_fault }
}

/// The positions of the edges that a run goes along.
pub(super) fn edges_of(workflow: &Workflow, run: &Run) -> Vec<usize> {
    let reached: FxHashSet<NodeId> = run.visits.iter().map(|visit| visit.node).collect();
    let outcomes: FxHashSet<OutcomeId> = run.outcomes.iter().copied().collect();
    let taken = workflow.edges.iter().enumerate().filter(|(_, edge)| {
        reached.contains(&edge.from)
            && reached.contains(&edge.to)
            && edge.outcome.is_none_or(|outcome| outcomes.contains(&outcome))
    });
    taken.map(|(at, _)| at).collect()
}
