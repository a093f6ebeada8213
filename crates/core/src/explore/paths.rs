//! Lists every path of a workflow. Ordinary runs are searched first, since they give the simplest witnesses. For each
//! branch that they cannot take, a further search either proves that no run takes it or finds an unusual run that does,
//! such as one with an empty list.

use rustc_hash::{FxHashMap, FxHashSet};

use self::path_guide::{PathGuide, Task};
use self::tree::BlockageStatus;
use super::{Answer, Explorer, Freedoms, Goal, Impossible, PathId, Route, SearchSpace, cover_within, most_paths};
use crate::case::Setting;
use crate::engine::{Probes, Run};
use crate::solve::Obstacle;
use crate::workflow::{Action, NodeId, OutcomeId, Role, RunStatus, Workflow};

pub(super) mod count;
mod path_guide;
pub(super) mod route;
mod tree;

/// How many times the listing goes back to the branches that no run has taken yet, to find a run or a proof for each.
/// Getting through one can reveal more beyond it. Any that remain after the last round are reported as unknown.
const ROUNDS: usize = 4;

/// Whether any run takes a path.
#[derive(Clone, Debug)]
pub enum Reach {
    /// The run of this setting takes the path. It has been replayed.
    Witness(Setting),
    /// No run gets past the path's last outcome, because these conditions cannot all hold.
    Infeasible(Impossible),
    Unknown(Obstacle),
    /// One of the user's cases takes this path when it is run, though the search itself found no run that does.
    Taken,
}

#[derive(Clone, Debug)]
pub struct Path {
    pub id: PathId,
    /// The outcomes of the path. For an infeasible path, they end with the first outcome that cannot be taken.
    pub route: Route,
    pub nodes: Vec<NodeId>,
    pub reach: Reach,
}

#[derive(Clone, Copy, Debug)]
pub struct PathLimits {
    /// How often a path may visit one node.
    pub visits: u32,
    /// The search stops once it has found more paths than this, not counting infeasible ones.
    pub count: usize,
    /// How many of the paths are listed; the rest are only counted.
    pub listed: usize,
    /// If this is set, only the path with this id is listed, and the search stops once it has a witness for it.
    pub only: Option<PathId>,
}

impl Default for PathLimits {
    fn default() -> Self {
        Self { visits: 2, count: 100_000, listed: 100_000, only: None }
    }
}

#[derive(Clone, Debug, Default)]
pub struct PathListing {
    pub paths: Vec<Path>,
    /// How many paths were found, listed or not, other than infeasible ones.
    pub found: usize,
    /// Whether the search has found every path.
    pub exhausted: bool,
    listed: usize,
}

impl PathListing {
    /// Whether every path is listed.
    pub fn is_complete(&self) -> bool {
        self.exhausted && self.found <= self.listed
    }

    /// For each run, finds the index in `paths` of the path that it takes, ignoring the order of parallel branches. If
    /// a run takes a path that is listed as infeasible or unknown, the listing is corrected to hold the run's path
    /// instead.
    pub fn credit<'r>(&mut self, workflow: &Workflow, runs: impl IntoIterator<Item = &'r Run>) -> Vec<Option<usize>> {
        let unordered = |route: &Route| {
            let mut outcomes = route.outcomes.clone();
            outcomes.sort();
            Route { outcomes, ..*route }
        };
        let (mut by_id, mut by_outcomes, mut without_witness) =
            (FxHashMap::default(), FxHashMap::default(), Vec::new());
        for (at, path) in self.paths.iter().enumerate() {
            if !matches!(path.reach, Reach::Witness(_)) {
                without_witness.push(at);
            }
            if !matches!(path.reach, Reach::Infeasible(_)) {
                by_id.insert(path.id, at);
            }
        }
        let can_be_reordered = workflow.steps.iter().any(|step| matches!(step.action, Action::Fork(_)));
        if can_be_reordered {
            by_outcomes.extend(by_id.values().map(|at| (unordered(&self.paths[*at].route), *at)));
        }
        let mut position_of = |run: &Run| {
            let route = Route::of(run);
            let id = route.id(workflow);
            by_id.get(&id).or_else(|| by_outcomes.get(&unordered(&route))).copied().or_else(|| {
                let at = without_witness.remove(
                    without_witness
                        .iter()
                        .position(|at| route.outcomes.starts_with(&self.paths[*at].route.outcomes))?,
                );
                self.found += usize::from(matches!(self.paths[at].reach, Reach::Infeasible(_)));
                self.paths[at] =
                    Path { id, route, nodes: run.visits.iter().map(|visit| visit.node).collect(), reach: Reach::Taken };
                by_id.insert(id, at);
                Some(at)
            })
        };
        runs.into_iter()
            .map(|run| run.status().filter(|status| *status != RunStatus::Waiting).and_then(|_| position_of(run)))
            .collect()
    }
}

/// Lists all the paths if there are at most `limits.count`, and otherwise only the first `limits.listed`.
pub fn all_paths_or_a_page(space: &SearchSpace, limits: PathLimits) -> PathListing {
    let surely_few = most_paths(space).is_some_and(|most| most <= limits.count as f64);
    let page = (!surely_few).then(|| paths(space, limits)).filter(|page| !page.exhausted || page.is_complete());
    page.unwrap_or_else(|| paths(space, PathLimits { listed: usize::MAX, ..limits }))
}

pub fn paths(space: &SearchSpace, limits: PathLimits) -> PathListing {
    let workflow = space.workflow;
    let mut explorer = match Explorer::new(space) {
        Ok(explorer) => explorer,
        Err(proof) => {
            let (id, route) = (Route::default().id(workflow), Route::default());
            let path = Path { id, route, nodes: Vec::new(), reach: Reach::Infeasible(proof) };
            return PathListing { paths: vec![path], found: 0, exhausted: true, listed: 0 };
        }
    };
    let mut guide = PathGuide::new(space, limits);
    let mut exhausted = true;
    match explorer.search_usual_runs(&mut guide, &mut { space.budgets.paths }) {
        Ok(answer) => record(&mut guide, answer),
        Err(left_out) => {
            exhausted = !left_out.is_unfinished;
            if limits.listed > 0 && (exhausted || limits.only.is_none()) {
                settle_blockages(&mut explorer, &mut guide, exhausted);
            }
            if limits.listed > 0
                && exhausted
                && left_out.freedoms.has(Freedoms::ORDERS | Freedoms::RARE_MOCKS | Freedoms::LISTS)
            {
                add_paths_of_other_branches(space, &mut guide, limits.visits);
            }
        }
    }
    let mut paths = guide.tree.into_paths(workflow);
    paths.retain(|path| limits.only.is_none_or(|id| id == path.id));
    PathListing {
        paths,
        found: guide.found,
        exhausted: exhausted && guide.found <= limits.count,
        listed: limits.listed,
    }
}

/// Applies a search's answer to the blockages (the branches and crashes that no run has got past yet). A proof marks
/// every undecided one as impossible. An incomplete search marks those that it tried to get past as unknown.
fn record(guide: &mut PathGuide, answer: Answer) {
    for blockage in guide.tree.blockages() {
        match (&answer, &blockage.status) {
            (Answer::Impossible(proof), BlockageStatus::Unsettled | BlockageStatus::Doubted) => {
                blockage.status = BlockageStatus::Proved(proof.clone())
            }
            (Answer::Incomplete(obstacle), BlockageStatus::Doubted) => {
                blockage.status = BlockageStatus::Unknown(obstacle.clone())
            }
            _ => {}
        }
    }
}

/// For each blockage (a branch or a crash that no run has got past yet), proves that no run can get past or finds one
/// that does. If the listing was cut short (`is_whole` is false), only proofs are tried, and unproved blockages are not
/// listed.
fn settle_blockages(explorer: &mut Explorer, guide: &mut PathGuide, is_whole: bool) {
    let mut allowance = explorer.space.budgets.blocked_paths;
    for _ in 0..ROUNDS {
        if !guide.begin(Task::Prove) {
            return;
        }
        let status = explorer.prove(guide, &mut allowance).map_or(BlockageStatus::Doubted, BlockageStatus::Proved);
        guide
            .tree
            .blockages()
            .filter(|blockage| matches!(blockage.status, BlockageStatus::Unsettled))
            .for_each(|blockage| blockage.status = status.clone());
        if !is_whole || !guide.begin(Task::Reopen) {
            return;
        }
        let answer = explorer.find_witness(guide, &mut allowance);
        record(guide, answer);
    }
    let unsettled = guide.tree.blockages().filter(|blockage| matches!(blockage.status, BlockageStatus::Unsettled));
    unsettled.for_each(|blockage| blockage.status = BlockageStatus::Unknown(Obstacle::Budget));
}

/// The main search for paths tries only one order of parallel work, one length for each list, and ordinary mocks,
/// because varying those would multiply the paths. This adds a path for each branch that can only be taken by varying
/// them.
fn add_paths_of_other_branches(space: &SearchSpace, guide: &mut PathGuide, visits: u32) {
    let workflow = space.workflow;
    let taken: FxHashSet<OutcomeId> = guide.tree.taken_outcomes().collect();
    let is_left = |outcome: &OutcomeId| {
        workflow[*outcome].role == Role::Branch
            && !workflow[workflow[*outcome].node].in_called_workflow
            && !taken.contains(outcome)
    };
    let goals: Vec<Goal> = (0..workflow.outcomes.len()).map(OutcomeId).filter(is_left).map(Goal::Outcome).collect();
    for (witness, _) in cover_within(space, &Probes::default(), &goals).witnesses {
        let run = &witness.run;
        let mut counts = FxHashMap::<NodeId, u32>::default();
        run.visits.iter().for_each(|visit| *counts.entry(visit.node).or_default() += 1);
        let ends_well =
            run.status() != Some(RunStatus::Waiting) && run.failure().is_none_or(|failure| !failure.is_unintended());
        if ends_well && counts.values().all(|count| *count <= visits) && run.path.iter().any(is_left) {
            guide.add(witness);
        }
    }
}
