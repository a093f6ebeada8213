//! Facts that a route never looks up. What a service would have answered is so whether or not the workflow asks, so a
//! rule about its result is not met by going round it.

use everypath_core::workflow::{Graph, Mockable, NodeId};
use rustc_hash::FxHashSet;

use super::CompiledRules;
use crate::rule::Effect;
use crate::vocabulary::NodeKind;

/// The nodes that show a run to have gone round a lookup, if it enters one without having been there: the outside
/// nodes that come after the lookup on the way to success, and those after it that a rule forbids or guards.
/// There are none for a person's answer or a callback, which do not exist until they are asked for.
pub(super) fn nodes_past(book: &CompiledRules, lookup: NodeId) -> FxHashSet<NodeId> {
    let (workflow, ways) = (book.workflow, &book.ways);
    let kind = workflow[lookup].kind.to_lowercase();
    let is_waited_for = ["callback", "receive", "catch"].iter().any(|word| kind.contains(word));
    if is_waited_for || book.vocabulary.step(&workflow[lookup].id).is_none_or(|step| step.kind != NodeKind::Action) {
        return FxHashSet::default();
    }
    let guarded = book.demands.iter().flat_map(|demand| match &demand.effect {
        Effect::Never(steps) | Effect::Needs { before: steps, .. } => steps.as_slice(),
        _ => &[],
    });
    let guards: FxHashSet<NodeId> = guarded.filter_map(|step| workflow.find(step)).collect();
    let after =
        ways.graph.distances_from(ways.entries([workflow[lookup].id.as_str()]), |step| ways.mishap_at(step).is_none());
    let before = ways.graph.distances_to(ways.entries([workflow[lookup].id.as_str()]));
    let is_after = |node: &NodeId| {
        let entries = ways.entries([workflow[*node].id.as_str()]);
        entries.iter().any(|step| {
            after[step.0] != Graph::UNREACHABLE && (before[step.0] == Graph::UNREACHABLE || guards.contains(node))
        })
    };
    let does_work =
        |node: &NodeId| matches!(workflow[*node].mock, Mockable::Required(_)) && ways.is_onward(&workflow[*node].id);
    workflow
        .node_ids()
        .filter(|node| *node != lookup && is_after(node) && (guards.contains(node) || does_work(node)))
        .collect()
}
