//! Warnings about the order of nodes: one that no run reaches, and one that reads what cannot be there yet.

use std::collections::{BTreeMap, VecDeque};

use everypath_core::expr::Text;
use everypath_core::source::{Line, Problem};
use rustc_hash::FxHashSet;

use super::declare::Declared;
use super::file::Kind;
use super::lowering::Lowering;

/// How many nodes all the searches for readers may pass. Past it, reads are taken to be sound.
const BUDGET: usize = 1_000_000;

/// For `[nodes, ID]` or `[vars, NAME]`, each node that reads it, and where.
pub(super) type Reads = BTreeMap<[Text; 2], Vec<(usize, Line)>>;

impl Lowering<'_, '_> {
    pub fn check_order(&mut self) {
        let nodes = &self.declared.nodes;
        let reached = self.reach((0..nodes.len().min(1)).collect(), |_| true);
        for node in nodes.iter().filter(|node| !reached.contains(&node.index)) {
            let problem = Problem::warning(format!("no run can reach `{}`", node.id)).on_node(&node.id);
            self.problems.push(problem.at(node.spot.line).help("name it in some node's `next`, or remove it"));
        }
        // After the nodes inside it, a node reads their results and goes on.
        for node in nodes {
            self.successors[node.index].extend(node.parent);
        }
        let forks = nodes.iter().filter(|node| matches!(node.kind, Some(Kind::Branch(_))));
        let side_by_side = self.reach(forks.map(|fork| fork.index).collect(), |_| true);
        let (setters, mut budget) = (setters(nodes), BUDGET);
        for ([root, name], mut readers) in std::mem::take(&mut self.reads) {
            let writers = match root.as_str() {
                "vars" => setters.get(name.as_str()).cloned().unwrap_or_default(),
                _ => self.declared.by_id.get(&name).into_iter().copied().collect(),
            };
            readers.retain(|(reader, _)| reached.contains(reader));
            let mut waiting: FxHashSet<usize> = readers.iter().map(|(reader, _)| *reader).collect();
            self.reach(writers.iter().flat_map(|writer| self.successors[*writer].clone()).collect(), |node| {
                budget = budget.saturating_sub(1);
                waiting.remove(&node);
                !waiting.is_empty() && budget > 0
            });
            if budget == 0 || writers.iter().any(|writer| side_by_side.contains(writer)) {
                continue;
            }
            for (reader, line) in readers.into_iter().filter(|(reader, _)| waiting.contains(reader)) {
                let problem = Problem::warning(format!("`{root}.{name}` is always null here: no run sets it earlier"));
                self.problems.push(problem.at(line).on_node(&nodes[reader].id).help("read it in a later node"));
            }
        }
    }

    /// The nodes that runs get to from `starts`, nearest first, for as long as `goes_on` says so.
    fn reach(&self, starts: Vec<usize>, mut goes_on: impl FnMut(usize) -> bool) -> FxHashSet<usize> {
        let (mut pending, mut reached) = (VecDeque::from(starts), FxHashSet::default());
        while let Some(node) = pending.pop_front().filter(|node| goes_on(*node)) {
            if reached.insert(node) {
                pending.extend(&self.successors[node]);
            }
        }
        reached
    }
}

/// For each variable, the nodes that set it.
fn setters<'d>(nodes: &'d [Declared]) -> BTreeMap<&'d str, Vec<usize>> {
    let mut setters: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for node in nodes {
        if let Some(Kind::Update(update)) = &node.kind {
            update.set.keys().for_each(|name| setters.entry(name).or_default().push(node.index));
        }
    }
    setters
}
