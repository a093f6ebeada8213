//! The paths that have been found, as a tree of the outcomes that they have in common, with the ways that are shut.

use super::{Clash, Impossible, Path, Reach, Route};
use crate::solve::Obstacle;
use crate::workflow::{NodeId, OutcomeId, Workflow};

/// The root is at 0, and each node comes after its parent.
pub(super) struct PathTree(pub Vec<PathTreeNode>);

/// The runs whose paths start with the same outcomes.
#[derive(Default)]
pub(super) struct PathTreeNode {
    parent: Option<(usize, OutcomeId)>,
    children: Vec<(OutcomeId, usize)>,
    pub is_reached: bool,
    /// The paths that end here; they differ in where they break. Only those to be listed have a body.
    pub ends: Vec<(Option<NodeId>, Option<Box<Path>>)>,
    /// If it is not reached, that no run gets here. If it is, that none gets past a crash just after it.
    pub shut: Option<Shut>,
}

pub(super) struct Shut {
    /// Those that the run had entered.
    pub nodes: Vec<NodeId>,
    pub clash: Clash,
    /// If it is no branch that is shut, the node at which the usual data crashes.
    pub crash_site: Option<NodeId>,
    pub standing: Standing,
}

#[derive(Clone)]
pub(super) enum Standing {
    /// It is shut for the runs that have been searched.
    Unsettled,
    /// An approximate search has got through.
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

    /// The child for an outcome that a run has taken.
    pub fn reach(&mut self, parent: usize, outcome: OutcomeId) -> usize {
        let child = self.child(parent, outcome);
        if !std::mem::replace(&mut self.0[child].is_reached, true) {
            self.0[child].shut = None;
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

    /// For each node, whether it or one below it is shut with a standing that `is_wanted`.
    pub fn leading_to(&self, is_wanted: impl Fn(&Standing) -> bool) -> Vec<bool> {
        let mut leads = vec![false; self.0.len()];
        for (at, node) in self.0.iter().enumerate().rev() {
            leads[at] |= node.shut.as_ref().is_some_and(|shut| is_wanted(&shut.standing));
            node.parent.into_iter().for_each(|(parent, _)| leads[parent] |= leads[at]);
        }
        leads
    }

    pub fn shut_ways(&mut self) -> impl Iterator<Item = &mut Shut> {
        self.0.iter_mut().filter_map(|node| node.shut.as_mut())
    }

    /// The paths, in the order in which they were searched, with each shut way whose standing is known.
    pub fn into_paths(mut self, workflow: &Workflow) -> Vec<Path> {
        let (mut paths, mut pending) = (Vec::new(), vec![0]);
        while let Some(at) = pending.pop() {
            let node = &mut self.0[at];
            paths.extend(node.ends.drain(..).filter_map(|(_, path)| Some(*path?)));
            pending.extend(node.children.iter().rev().map(|(_, child)| *child));
            let Some(Shut { nodes, clash, standing, .. }) = node.shut.take() else { continue };
            let reach = match standing {
                Standing::Proved(proof) if !node.is_reached => Reach::Infeasible(proof.because(clash)),
                Standing::Unknown(obstacle) if clash.0.is_empty() => Reach::Unknown(obstacle),
                Standing::Unknown(obstacle) => {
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
