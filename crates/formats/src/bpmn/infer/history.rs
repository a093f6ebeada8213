//! What can have happened just before each element.

use std::collections::VecDeque;

use petgraph::graph::DiGraph;
use rustc_hash::{FxHashMap, FxHashSet};

use super::super::model::{BpmnModel, Gateway, ItemId, Kind, Position};

/// How many elements back a walk looks, which keeps inference linear.
const HORIZON: usize = 120;

pub(super) struct History<'a> {
    model: &'a BpmnModel,
    /// For each element, those that can finish just before it does. The process stands for its input.
    before: Vec<Vec<ItemId>>,
    /// The same number for the elements of one loop.
    loops: Vec<usize>,
    /// Every element, after those that lead to it unless through a loop.
    pub order: Vec<ItemId>,
    jumps: FxHashMap<ItemId, Vec<ItemId>>,
}

#[derive(Default)]
pub(super) struct Walk {
    /// The elements at which it stopped, nearest first.
    pub stops: Vec<ItemId>,
    pub passed: Vec<ItemId>,
    /// It got back to the start of the process.
    pub escaped: bool,
}

impl<'a> History<'a> {
    pub fn of(model: &'a BpmnModel) -> Self {
        let ids = || (0..model.items.len()).map(ItemId);
        let mut jumps = FxHashMap::<_, Vec<_>>::default();
        ids().for_each(|id| model[id].jump.into_iter().for_each(|to| jumps.entry(to).or_default().push(id)));
        let mut history =
            Self { model, before: Vec::new(), loops: vec![0; model.items.len()], order: Vec::new(), jumps };
        history.before = ids().map(|id| history.before_end(id)).collect();
        let mut graph = DiGraph::<(), ()>::new();
        let nodes: Vec<_> = ids().map(|_| graph.add_node(())).collect();
        for id in ids() {
            history.before[id.0].iter().for_each(|earlier| _ = graph.add_edge(nodes[id.0], nodes[earlier.0], ()));
        }
        for (number, component) in petgraph::algo::kosaraju_scc(&graph).into_iter().enumerate() {
            let mut members: Vec<_> = component.into_iter().map(|node| ItemId(node.index())).collect();
            members.sort();
            members.iter().for_each(|id| history.loops[id.0] = number);
            history.order.extend(members);
        }
        history
    }

    fn before_end(&self, id: ItemId) -> Vec<ItemId> {
        let (model, item) = (self.model, &self.model[id]);
        let is_last = |child: &ItemId| {
            let child = &model[*child];
            child.outgoing.is_empty()
                && child.jump.is_none()
                && !child.is_for_compensation
                && !child.is_event_subprocess()
        };
        match item.kind {
            Kind::Process { .. } => Vec::new(),
            Kind::Subprocess(_) if !item.children.is_empty() => item.children.iter().copied().filter(is_last).collect(),
            _ => self.before_start(id),
        }
    }

    pub fn before_start(&self, id: ItemId) -> Vec<ItemId> {
        let (model, item) = (self.model, &self.model[id]);
        let sources = item.incoming.iter().map(|&flow| model[flow].source);
        let earlier: Vec<_> = sources.chain(self.jumps.get(&id).into_iter().flatten().copied()).collect();
        match (item.host, item.parent) {
            (Some(host), _) if model[host].host.is_none() => self.before_start(host),
            (_, Some(parent)) if earlier.is_empty() || item.is_at(Position::Start) => self.before_start(parent),
            (_, None) => vec![id],
            _ => earlier,
        }
    }

    pub fn before(&self, id: ItemId) -> &[ItemId] {
        &self.before[id.0]
    }

    pub fn in_one_loop(&self, a: ItemId, b: ItemId) -> bool {
        self.loops[a.0] == self.loops[b.0]
    }

    /// Goes back from `from` along every way, each as far as the first element that `stops`. All branches of a
    /// parallel join have run, so if one of them stops, the others are not followed to the start.
    pub fn walk(&self, from: &[ItemId], stops: impl Fn(ItemId) -> bool) -> Walk {
        let (mut walk, mut seen) = (Walk::default(), FxHashSet::default());
        let mut pending: VecDeque<_> = from.iter().map(|&id| (id, false)).collect();
        let mut escaped_past_join = false;
        while let Some((id, past_join)) = pending.pop_front().filter(|_| seen.len() < HORIZON) {
            let item = &self.model[id];
            match item.kind {
                _ if !seen.insert(id) => {}
                Kind::Process { .. } if past_join => escaped_past_join = true,
                Kind::Process { .. } => walk.escaped = true,
                _ if stops(id) => walk.stops.push(id),
                _ => {
                    let joins = item.is_gateway(Gateway::Parallel) && item.incoming.len() > 1;
                    walk.passed.push(id);
                    pending.extend(self.before(id).iter().map(|&earlier| (earlier, past_join || joins)));
                }
            }
        }
        walk.escaped |= (escaped_past_join || seen.len() >= HORIZON) && walk.stops.is_empty();
        walk
    }
}
