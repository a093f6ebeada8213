//! Stores a node's status, input and output, but only if some expression reads them.
//!
//! Which of them are read is known only after the whole file is lowered, so each store starts as an empty step and is
//! filled in later.

use std::ops::Range;

use everypath_core::expr::{Expr, Slot};
use everypath_core::workflow::{Action, StepId};

use super::Lowering;
use crate::native::declare::DeclaredNode;
use crate::native::file::Kind;

/// What an expression can read of a node's latest visit, as in `nodes.pay.status`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum NodeProperty {
    Status,
    Input,
    Output,
    /// Another key of the mock's reply, such as `error`.
    Reply(&'static str),
}

impl NodeProperty {
    pub fn word(self) -> &'static str {
        match self {
            Self::Status => "status",
            Self::Input => "input",
            Self::Output => "output",
            Self::Reply(key) => key,
        }
    }

    pub fn all_of(node: &DeclaredNode) -> impl Iterator<Item = Self> + use<> {
        let keys: &[&str] = match node.kind {
            Some(Kind::Action(_)) => &["error", "message"],
            Some(Kind::Callback(_)) => &["error", "message", "query", "headers"],
            _ => &[],
        };
        [Self::Status, Self::Input, Self::Output].into_iter().chain(keys.iter().map(|key| Self::Reply(key)))
    }
}

/// A placeholder step that will store or clear values such as `nodes.pay.status`. It is filled in after the whole file
/// is lowered, when it is known which of those values some expression reads.
pub(super) enum DeferredStore {
    Properties {
        step: StepId,
        node: usize,
        values: Vec<(NodeProperty, Expr)>,
    },
    /// Clears the stored status, input and output of the nodes in a range and, if `variables` is true, everything in
    /// `vars`.
    Forget {
        step: StepId,
        nodes: Range<usize>,
        variables: bool,
    },
}

impl Lowering<'_, '_> {
    pub fn property(&mut self, node: usize, property: NodeProperty) -> Slot {
        let id = &self.declared.nodes[node].id;
        *self
            .properties
            .entry((node, property))
            .or_insert_with(|| self.b.slot(format!("nodes.{id}.{}", property.word())))
    }

    /// Adds a placeholder step that will store values of the current node, such as its status and output. Only those
    /// that some expression in the file reads are stored in the end.
    pub fn store(&mut self, values: Vec<(NodeProperty, Expr)>) {
        let step = self.b.push(Action::Pass);
        self.stores.push(DeferredStore::Properties { step, node: self.node().index, values });
    }

    /// Adds a placeholder step that will clear the stored status, input and output of these nodes and, if `variables`
    /// is true, everything in `vars`. This keeps a `map` item or a subworkflow call from seeing the values of the
    /// previous one.
    pub fn forget_at_next_step(&mut self, nodes: Range<usize>, variables: bool) {
        let step = self.b.push(Action::Pass);
        self.stores.push(DeferredStore::Forget { step, nodes, variables });
    }

    pub fn fill_stores(&mut self) {
        for store in std::mem::take(&mut self.stores) {
            let (step, values): (_, Vec<(Slot, Expr)>) = match store {
                DeferredStore::Properties { step, node, values } => {
                    let read = |(property, value)| Some((*self.properties.get(&(node, property))?, value));
                    (step, values.into_iter().filter_map(read).collect())
                }
                DeferredStore::Forget { step, nodes, variables } => {
                    let properties = self.declared.nodes[nodes].iter().flat_map(|node| {
                        NodeProperty::all_of(node).filter_map(|property| self.properties.get(&(node.index, property)))
                    });
                    let mut slots: Vec<Slot> = properties.copied().collect();
                    if variables {
                        slots.extend(self.variables.values());
                    }
                    (step, slots.into_iter().map(|slot| (slot, Expr::MISSING)).collect())
                }
            };
            if !values.is_empty() {
                self.fill(step, values);
            }
        }
    }

    fn fill(&mut self, step: StepId, values: Vec<(Slot, Expr)>) {
        let steps = &mut self.b.workflow.steps;
        // If the next step is a `Leave`, which records a node's output, and that output is an expression that this step
        // has just stored in a slot, make the `Leave` read the slot. The expression is then evaluated only once.
        if let Some(next) = steps[step.0].next
            && let Action::Leave { output, .. } = &mut steps[next.0].action
            && let Some((slot, _)) =
                values.iter().find(|(_, value)| value == output && !matches!(value, Expr::Const(_)))
        {
            *output = slot.read();
        }
        steps[step.0].action = Action::Assign(values);
    }
}
