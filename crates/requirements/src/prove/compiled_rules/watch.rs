//! Lists the fields and node events that must be recorded during a run, so that a given set of rules can be checked
//! when it ends.

use everypath_core::expr::Expr;
use everypath_core::workflow::{Action, Mockable, NodeId, StepId, Workflow};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::CompiledRules;
use super::lookup::nodes_past;
use crate::rule::{Condition, Effect, FieldName, VisitState};
use crate::vocabulary::{FieldSource, NamedField};

/// What to record during a run in order to check some rules: their demands, and the node states and fields that they
/// mention. A `Record` stores its values in the same order as these lists.
#[derive(Default)]
pub(in crate::prove) struct WatchList {
    pub demands: IndexSet<usize, FxBuildHasher>,
    pub states: IndexSet<(Option<NodeId>, VisitState), FxBuildHasher>,
    pub fields: IndexMap<FieldName, (FieldOrigin, NamedField), FxBuildHasher>,
    /// Maps each node that fetches a fact, such as a sanctions check, to the nodes that should come only after it, such
    /// as the payment. A run that enters one of those first has skipped the check.
    pub lookups: IndexMap<NodeId, FxHashSet<NodeId>, FxBuildHasher>,
    /// Whether to record that a decision table returned null, as it does when no row matches. This is needed if some
    /// rule demands a value, like `sets output.fee = 5`. A run in which the field has no value is usually not checked,
    /// but a null from such a table breaks the rule.
    pub watches_gaps: bool,
}

/// Where in a run a field that a rule mentions gets its value.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::prove) enum FieldOrigin {
    Input,
    Reply(NodeId),
    Computed(NodeId),
    Sent(NodeId),
    Output,
}

impl WatchList {
    /// Lists what must be recorded during a run to check the rules at the indexes `clauses`. Other rules are then
    /// ignored altogether, even those that would excuse a violation as an exception.
    pub fn of(rules: &CompiledRules, clauses: impl IntoIterator<Item = usize>) -> Self {
        let mut watch = Self::default();

        let node = |id: &str| rules.workflow.find(id);
        for clause in clauses {
            let rule = &rules.clauses[clause].rule;
            watch.demands.extend(rules.clauses[clause].demands.clone());
            watch.states.extend(rule.nodes().into_iter().map(|node_id| (node(node_id), VisitState::Reached)));
            watch.states.extend(rule.conditions().flat_map(Condition::atoms).filter_map(|(atom, _)| match atom {
                Condition::Node(node_id, state) => Some((node(node_id), *state)),
                Condition::AnyNode(state) => Some((None, *state)),
                _ => None,
            }));
            for effect in &rule.effects {
                match effect {
                    Effect::NeverAutomatically(node_id) => {
                        _ = watch.states.insert((node_id.as_deref().and_then(node), VisitState::AutoApproved))
                    }

                    Effect::Sets(..) => watch.watches_gaps = true,
                    _ => {}
                }
            }
            for field in rule.fields().into_iter().filter_map(|name| rules.vocabulary.field(name)) {
                let is_outside = |node: &NodeId| matches!(rules.workflow[*node].mock, Mockable::Required(_));
                let source = match &field.home {
                    FieldSource::Input => Some(FieldOrigin::Input),
                    FieldSource::Output => Some(FieldOrigin::Output),
                    FieldSource::SentTo(node_id) => node(node_id).map(FieldOrigin::Sent),
                    FieldSource::OutputOf(node_id) => node(node_id)
                        .map(|it| if is_outside(&it) { FieldOrigin::Reply(it) } else { FieldOrigin::Computed(it) }),
                };
                watch.fields.extend(source.map(|source| (field.name.clone(), (source, field.clone()))));
            }
        }
        for (source, _) in watch.fields.values() {
            if let FieldOrigin::Reply(lookup) = *source {
                watch.lookups.entry(lookup).or_insert_with(|| nodes_past(rules, lookup));
            }
        }
        watch.lookups.retain(|_, past| !past.is_empty());
        watch
    }

    /// The nodes whose visits matter to the rules being checked, or `None` if all do, as for `any step rejected`.
    pub fn nodes(&self, rules: &CompiledRules) -> Option<FxHashSet<NodeId>> {
        let mut nodes: FxHashSet<NodeId> = self.states.iter().map(|(node, _)| *node).collect::<Option<_>>()?;
        nodes.extend(self.fields.values().filter_map(|(source, _)| match source {
            FieldOrigin::Reply(node) | FieldOrigin::Computed(node) | FieldOrigin::Sent(node) => Some(*node),
            FieldOrigin::Input | FieldOrigin::Output => None,
        }));
        let is_its_timer =
            |timer: &NodeId| rules.workflow[*timer].time_limit_of.is_some_and(|(host, _)| nodes.contains(&host));
        let timers: Vec<NodeId> = rules.workflow.node_ids().filter(is_its_timer).collect();
        nodes.extend(timers);
        Some(nodes)
    }

    /// Expressions that read the fields which the rules mention, for those fields that are in the run's input or in a
    /// node's reply.
    pub fn sources(&self, rules: &CompiledRules) -> Vec<Expr> {
        let within = |whole: Expr, field: &NamedField| field.path.iter().fold(whole, |it, key| it.field(key.as_str()));
        let replies = |replier: NodeId| {
            rules.reachability.steps_of(replier).iter().filter_map(|step| match rules.workflow[*step].action {
                Action::Call { into, .. } => Some(into.read().field("output")),
                _ => None,
            })
        };
        let of_field = |(source, field): &(FieldOrigin, NamedField)| match *source {
            FieldOrigin::Input => vec![within(Workflow::INPUT.read(), field)],
            FieldOrigin::Reply(node) => replies(node).map(|whole| within(whole, field)).collect(),
            _ => Vec::new(),
        };
        self.fields.values().flat_map(of_field).collect()
    }

    /// The workflow's expressions that compute a field which the rules mention, such as `output.fee`, each with its
    /// step.
    pub fn exprs(&self, rules: &CompiledRules) -> Vec<(StepId, Expr)> {
        let workflow = rules.workflow;
        let mut exprs = Vec::new();
        for (at, step) in workflow.steps.iter().enumerate() {
            for (source, field) in self.fields.values() {
                let wholes = match (*source, &step.action) {
                    (FieldOrigin::Output, Action::End { output, .. }) => vec![output],
                    (FieldOrigin::Output, action) if step.next.is_none() || matches!(action, Action::Raise { .. }) => {
                        vec![&workflow.output, &workflow.failed_output]
                    }
                    (FieldOrigin::Computed(node), Action::Leave { output, .. }) if step.node == Some(node) => {
                        vec![output]
                    }
                    (FieldOrigin::Sent(own), Action::Call { node, input, .. }) if own == *node => vec![input],
                    _ => continue,
                };
                let part = |whole: &Expr| field.path.iter().fold(whole.clone(), |it, key| it.field(key.as_str()));
                exprs.extend(wholes.into_iter().map(|whole| (StepId(at), part(whole))));
            }
        }
        exprs
    }
}
