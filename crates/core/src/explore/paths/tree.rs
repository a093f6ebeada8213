//! The paths that have been found, as a tree of the outcomes that they share, with the branches that are blocked.

use crate::explore::{Clash, Impossible, Path, Reach, Route};
use crate::solve::Obstacle;
use crate::workflow::{NodeId, OutcomeId, Workflow};

/// The nodes of the tree of paths. The root is at index 0, and each node comes after its parent.
pub(super) struct PathTree(pub Vec<PathTreeNode>);

/// A node of the tree, which stands for the runs whose paths start with the same outcomes.
#[derive(Default)]
pub(super) struct PathTreeNode {
    parent: Option<(usize, OutcomeId)>,
    children: Vec<(OutcomeId, usize)>,
    pub is_reached: bool,
    /// The paths that end at this tree node. Each entry has the workflow node at which the path fails, if it does, and
    /// the path's details. The details are `None` for a path that is counted but not listed, as when the listing is
    /// full.
    pub ends: Vec<(Option<NodeId>, Option<Box<Path>>)>,
    /// Set if no run has yet got past this point of the tree. If `is_reached` is false, no run could take the branch
    /// that leads to this tree node. If it is true, runs took that branch and then crashed.
    pub blockage: Option<Blockage>,
}

/// Something that has stopped every run so far: an impossible branch, or a crash.
pub(super) struct Blockage {
    /// The workflow nodes that the run had entered when it was stopped.
    pub nodes: Vec<NodeId>,
    pub clash: Clash,
    /// The node at which runs with ordinary data crash. It is `None` if the runs were stopped by a branch that they
    /// could not take.
    pub crash_site: Option<NodeId>,
    pub status: BlockageStatus,
}

/// What is known about whether any run can take a branch, or get past a crash, that has stopped every run so far.
#[derive(Clone)]
pub(super) enum BlockageStatus {
    /// No run so far has taken the branch or avoided the crash, and no proof has been tried yet.
    Unsettled,
    /// The attempt to prove that no run can take the branch, or avoid the crash, has failed. So a real run may do so,
    /// and one should be searched for.
    Doubted,
    Proved(Impossible),
    Unknown(Obstacle),
}

impl PathTree {
    pub fn new() -> Self {
        Self(vec![PathTreeNode { is_reached: true, ..PathTreeNode::default() }])
    }

    pub fn find(&self, parent: usize, outcome: OutcomeId) -> Option<usize> {
        self.0[parent].children.iter().find(|(own, _)| *own == outcome).map(|(_, child)| *child)
    }

    pub fn child(&mut self, parent: usize, outcome: OutcomeId) -> usize {
        self.find(parent, outcome).unwrap_or_else(|| {
            let child = self.0.len();
            self.0[parent].children.push((outcome, child));
            self.0.push(PathTreeNode { parent: Some((parent, outcome)), ..PathTreeNode::default() });
            child
        })
    }

    /// Marks the child for an outcome as reached by a run, and returns that child.
    pub fn reach(&mut self, parent: usize, outcome: OutcomeId) -> usize {
        let child = self.child(parent, outcome);
        if !std::mem::replace(&mut self.0[child].is_reached, true) {
            self.0[child].blockage = None;
        }
        child
    }

    pub fn route(&self, node: usize, broken_at: Option<NodeId>) -> Route {
        let steps = std::iter::successors(self.0[node].parent, |(parent, _)| self.0[*parent].parent);
        let mut outcomes: Vec<OutcomeId> = steps.map(|(_, outcome)| outcome).collect();
        outcomes.reverse();
        Route { outcomes, broken_at }
    }

    pub fn taken_outcomes(&self) -> impl Iterator<Item = OutcomeId> {
        self.0.iter().filter(|node| node.is_reached).filter_map(|node| Some(node.parent?.1))
    }

    /// For each tree node, whether it or a descendant has a blocked branch or a crash whose status passes `is_wanted`.
    pub fn leading_to(&self, is_wanted: impl Fn(&BlockageStatus) -> bool) -> Vec<bool> {
        let mut leads = vec![false; self.0.len()];
        for (at, node) in self.0.iter().enumerate().rev() {
            leads[at] |= node.blockage.as_ref().is_some_and(|blockage| is_wanted(&blockage.status));
            if let Some((parent, _)) = node.parent {
                leads[parent] |= leads[at];
            }
        }
        leads
    }

    pub fn blockages(&mut self) -> impl Iterator<Item = &mut Blockage> {
        self.0.iter_mut().filter_map(|node| node.blockage.as_mut())
    }

    /// Turns the tree into a list of paths, in the order in which they were searched. A branch that no run took is
    /// listed too, as a path that ends at that branch and is marked infeasible or unknown.
    pub fn into_paths(mut self, workflow: &Workflow) -> Vec<Path> {
        let (mut paths, mut pending) = (Vec::new(), vec![0]);
        while let Some(at) = pending.pop() {
            let node = &mut self.0[at];
            paths.extend(node.ends.drain(..).filter_map(|(_, path)| Some(*path?)));
            pending.extend(node.children.iter().rev().map(|(_, child)| *child));
            let Some(Blockage { nodes, clash, status, .. }) = node.blockage.take() else { continue };
            let reach = match status {
                BlockageStatus::Proved(proof) if !node.is_reached => Reach::Infeasible(proof.because(clash)),
                BlockageStatus::Unknown(obstacle) if clash.0.is_empty() => Reach::Unknown(obstacle),
                BlockageStatus::Unknown(obstacle) => {
                    Reach::Unknown(Obstacle::Other(format!("{clash}, as far as is known: {obstacle}").into()))
                }
                _ => continue,
            };
            let route = self.route(at, None);
            let id = route.id(workflow);
            if !paths.iter().rev().take(8).any(|path| path.id == id) {
                paths.push(Path { id, route, nodes, reach });
            }
        }
        paths
    }
}
