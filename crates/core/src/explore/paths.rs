//! Listing every path. The usual runs give the plainest witnesses, so they come first. Each way that they find shut is
//! then proved to be so for all runs, or opened by an unusual one.

use rustc_hash::{FxHashMap, FxHashSet};

use super::path_lister::{Lister, Task};
use super::path_tree::Standing;
use super::{Answer, Explorer, Freedoms, Goal, Impossible, PathId, Route, SearchSpace, cover_within, most_paths};
use crate::case::Setting;
use crate::engine::{Probes, Run};
use crate::solve::Obstacle;
use crate::workflow::{Action, NodeId, OutcomeId, Role, RunStatus, Workflow};

/// How often the ways are settled that have turned up beyond those which were opened.
const ROUNDS: usize = 4;

/// Whether any run takes a path.
#[derive(Clone, Debug)]
pub enum Reach {
    /// The run of this setting does. It has been replayed.
    Witness(Setting),
    /// No run gets past its last outcome, because these conditions cannot all hold.
    Infeasible(Impossible),
    Unknown(Obstacle),
    /// A case takes it, though the search found no way to.
    Taken,
}

#[derive(Clone, Debug)]
pub struct Path {
    pub id: PathId,
    /// Of an infeasible path, only as far as the clash.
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
    /// How many of them are listed; the rest are only counted.
    pub listed: usize,
    /// List this path alone, and stop there.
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
    /// Whether that is all of them.
    pub exhausted: bool,
    listed: usize,
}

impl PathListing {
    /// Whether every path is listed.
    pub fn is_complete(&self) -> bool {
        self.exhausted && self.found <= self.listed
    }

    /// The position of the path that each run takes, in whatever order its parallel branches go. A run that gets
    /// past a way which is listed as infeasible or unknown wins, and its path is listed in that one's place.
    pub fn credit<'r>(&mut self, workflow: &Workflow, runs: impl IntoIterator<Item = &'r Run>) -> Vec<Option<usize>> {
        let unordered = |route: &Route| {
            let mut outcomes = route.outcomes.clone();
            outcomes.sort();
            Route { outcomes, ..*route }
        };
        let (mut by_id, mut by_outcomes, mut shut) = (FxHashMap::default(), FxHashMap::default(), Vec::new());
        for (at, path) in self.paths.iter().enumerate() {
            if !matches!(path.reach, Reach::Witness(_)) {
                shut.push(at);
            }
            if !matches!(path.reach, Reach::Infeasible(_)) {
                by_id.insert(path.id, at);
            }
        }
        let can_be_reordered = workflow.steps.iter().any(|step| matches!(step.action, Action::Fork(_)));
        by_outcomes
            .extend(by_id.values().filter(|_| can_be_reordered).map(|at| (unordered(&self.paths[*at].route), *at)));
        let mut position_of = |run: &Run| {
            let route = Route::of(run);
            let id = route.id(workflow);
            by_id.get(&id).or_else(|| by_outcomes.get(&unordered(&route))).copied().or_else(|| {
                let at = shut
                    .remove(shut.iter().position(|at| route.outcomes.starts_with(&self.paths[*at].route.outcomes))?);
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

/// All the paths if there are at most `limits.count`, and else only the first `limits.listed`.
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
    let mut lister = Lister::new(space, limits);
    let mut exhausted = true;
    match explorer.look(&mut lister, &mut { space.budgets.paths }) {
        Ok(answer) => record(&mut lister, answer),
        Err(left_out) => {
            exhausted = !left_out.is_unfinished;
            if limits.listed > 0 && (exhausted || limits.only.is_none()) {
                settle_shut_ways(&mut explorer, &mut lister, exhausted);
            }
            if limits.listed > 0
                && exhausted
                && left_out.freedoms.has(Freedoms::ORDERS | Freedoms::RARE_MOCKS | Freedoms::LISTS)
            {
                add_paths_of_other_branches(space, &mut lister, limits.visits);
            }
        }
    }
    let mut paths = lister.tree.into_paths(workflow);
    paths.retain(|path| limits.only.is_none_or(|id| id == path.id));
    PathListing {
        paths,
        found: lister.found,
        exhausted: exhausted && lister.found <= limits.count,
        listed: limits.listed,
    }
}

/// Gives an answer's standing to the ways that the search was after. A proof covers those too that it has found shut itself.
fn record(lister: &mut Lister, answer: Answer) {
    for shut in lister.tree.shut_ways() {
        match (&answer, &shut.standing) {
            (Answer::Impossible(proof), Standing::Unsettled | Standing::Doubted) => {
                shut.standing = Standing::Proved(proof.clone())
            }
            (Answer::Incomplete(obstacle), Standing::Doubted) => shut.standing = Standing::Unknown(obstacle.clone()),
            _ => {}
        }
    }
}

/// Unless the listing `is_whole`, a way that is not proved shut may only not have come up yet, and is left out.
fn settle_shut_ways(explorer: &mut Explorer, lister: &mut Lister, is_whole: bool) {
    let mut allowance = explorer.space.budgets.shut_paths;
    for _ in 0..ROUNDS {
        if !lister.begin(Task::Sift) {
            return;
        }
        let standing = explorer.prove(lister, &mut allowance).map_or(Standing::Doubted, Standing::Proved);
        lister
            .tree
            .shut_ways()
            .filter(|shut| matches!(shut.standing, Standing::Unsettled))
            .for_each(|shut| shut.standing = standing.clone());
        if !is_whole || !lister.begin(Task::Reopen) {
            return;
        }
        let answer = explorer.climb(lister, &mut allowance);
        record(lister, answer);
    }
    let unsettled = lister.tree.shut_ways().filter(|shut| matches!(shut.standing, Standing::Unsettled));
    unsettled.for_each(|shut| shut.standing = Standing::Unknown(Obstacle::Budget));
}

/// Orders, rare events and lengths of lists do not multiply paths, but a branch that only they lead to gets one.
fn add_paths_of_other_branches(space: &SearchSpace, lister: &mut Lister, visits: u32) {
    let workflow = space.workflow;
    let taken: FxHashSet<OutcomeId> = lister.tree.taken_outcomes().collect();
    let is_left = |outcome: &OutcomeId| {
        workflow[*outcome].role == Role::Branch
            && !workflow[workflow[*outcome].node].borrowed
            && !taken.contains(outcome)
    };
    let goals: Vec<Goal> = (0..workflow.outcomes.len()).map(OutcomeId).filter(is_left).map(Goal::Outcome).collect();
    for (witness, _) in cover_within(space, &Probes::default(), &goals).witnesses {
        let run = &witness.run;
        let mut counts = FxHashMap::<NodeId, u32>::default();
        run.visits.iter().for_each(|visit| *counts.entry(visit.node).or_default() += 1);
        let ends_well =
            run.status() != Some(RunStatus::Waiting) && run.failure().is_none_or(|failure| !failure.is_accident());
        if ends_well && counts.values().all(|count| *count <= visits) && run.path.iter().any(is_left) {
            lister.add(witness);
        }
    }
}
