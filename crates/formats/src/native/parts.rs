//! A node's status, input and output, which are stored only if some expression reads them.
//!
//! That is known only at the end, so each store starts as a step that does nothing.

use std::ops::Range;

use everypath_core::expr::{Expr, Slot};
use everypath_core::workflow::{Action, StepId};

use super::declare::Declared;
use super::file::Kind;
use super::lowering::Lowering;

/// What can be read of a node's latest visit.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Part {
    Status,
    Input,
    Output,
    /// Another key of its mock.
    Reply(&'static str),
}

impl Part {
    pub fn word(self) -> &'static str {
        match self {
            Self::Status => "status",
            Self::Input => "input",
            Self::Output => "output",
            Self::Reply(key) => key,
        }
    }

    pub fn all_of(node: &Declared) -> impl Iterator<Item = Self> + use<> {
        let keys: &[&str] = match node.kind {
            Some(Kind::Action(_)) => &["error", "message"],
            Some(Kind::Callback(_)) => &["error", "message", "query", "headers"],
            _ => &[],
        };
        [Self::Status, Self::Input, Self::Output].into_iter().chain(keys.iter().map(|key| Self::Reply(key)))
    }
}

pub(super) enum Store {
    Parts {
        step: StepId,
        node: usize,
        values: Vec<(Part, Expr)>,
    },
    /// Unsets the parts of some nodes, and perhaps the variables.
    Forget {
        step: StepId,
        nodes: Range<usize>,
        variables: bool,
    },
}

impl Lowering<'_, '_> {
    pub fn part(&mut self, node: usize, part: Part) -> Slot {
        let id = &self.declared.nodes[node].id;
        *self.parts.entry((node, part)).or_insert_with(|| self.b.slot(format!("nodes.{id}.{}", part.word())))
    }

    /// Stores those of the node's parts that turn out to be read.
    pub fn store(&mut self, values: Vec<(Part, Expr)>) {
        let step = self.b.push(Action::Pass);
        self.stores.push(Store::Parts { step, node: self.node().index, values });
    }

    /// Makes it as if these nodes had not run, and if `variables`, as if nothing had been set.
    pub fn forget_at_next_step(&mut self, nodes: Range<usize>, variables: bool) {
        let step = self.b.push(Action::Pass);
        self.stores.push(Store::Forget { step, nodes, variables });
    }

    pub fn fill_stores(&mut self) {
        for store in std::mem::take(&mut self.stores) {
            let (step, values): (_, Vec<(Slot, Expr)>) = match store {
                Store::Parts { step, node, values } => {
                    let read = |(part, value)| Some((*self.parts.get(&(node, part))?, value));
                    (step, values.into_iter().filter_map(read).collect())
                }
                Store::Forget { step, nodes, variables } => {
                    let parts = self.declared.nodes[nodes]
                        .iter()
                        .flat_map(|node| Part::all_of(node).filter_map(|part| self.parts.get(&(node.index, part))));
                    let slots = parts.chain(self.variables.values().filter(|_| variables));
                    (step, slots.map(|slot| (*slot, Expr::MISSING)).collect())
                }
            };
            if !values.is_empty() {
                self.fill(step, values);
            }
        }
    }

    fn fill(&mut self, step: StepId, values: Vec<(Slot, Expr)>) {
        let steps = &mut self.b.workflow.steps;
        // The `Leave` after it shows what was stored, which is then computed once.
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
