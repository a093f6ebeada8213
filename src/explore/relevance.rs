//! Which data can decide where a run goes. Two runs that agree on it from some point on are the same to a search.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::expr::{Expr, Op, Slot, Text};
use crate::workflow::{Action, StepId, Workflow};

/// Past these, the whole of a value counts, which is safe and only merges fewer runs.
const MAX_DEPTH: usize = 4;
const MAX_PARTS: usize = 200;

/// A part of a value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Part {
    pub keys: Vec<Text>,
    /// Only its tag matters.
    pub tag_only: bool,
}

#[derive(Clone, Default)]
pub(super) struct Relevance {
    pub parts: IndexSet<(Slot, Part), FxBuildHasher>,
    /// For each of `parts`, the steps that read it.
    pub readers: Vec<Vec<StepId>>,
    pub reads_the_clock: bool,
    /// How many of `parts` have been followed back to what they are computed from.
    traced: usize,
}

impl Relevance {
    pub fn of(workflow: &Workflow) -> Self {
        let mut relevance = Self::default();
        let whole = Part::default();
        let steps = || workflow.steps.iter().enumerate().map(|(at, step)| (StepId(at), step));
        for (at, step) in steps() {
            match &step.action {
                Action::Branch(_) | Action::Await(_) | Action::Each(_) => {
                    step.action.exprs().into_iter().for_each(|expr| relevance.read(at, expr, Some(&whole)))
                }
                Action::Table { table, .. } => {
                    workflow[*table].rules.iter().for_each(|rule| relevance.read(at, &rule.when.expr, Some(&whole)))
                }
                Action::Call { into, again, .. } if *again != false.into() => {
                    [again, &into.read()].into_iter().for_each(|expr| relevance.read(at, expr, Some(&whole)))
                }
                Action::Reraise => relevance.read(at, &Workflow::ERROR.read(), Some(&whole)),
                Action::Raise { error, message, .. } => {
                    [error, message].into_iter().for_each(|expr| relevance.read(at, expr, Some(&whole)))
                }
                _ => {}
            }
            step.action.exprs().into_iter().for_each(|expr| relevance.read(at, expr, None));
            if let Action::Each(each) = &step.action {
                each.done.iter().for_each(|done| relevance.read(each.body, &done.read(), Some(&whole)));
            }
        }
        relevance.trace(workflow);
        relevance.reads_the_clock = relevance.parts.iter().any(|(slot, _)| *slot == Workflow::NOW);
        if steps().any(|(_, step)| matches!(step.action, Action::Fork(_))) {
            let waits = steps().filter(|(_, step)| matches!(step.action, Action::Wait(_)));
            relevance.extend(
                workflow,
                waits.flat_map(|(at, step)| step.action.exprs().into_iter().map(move |expr| (at, expr))),
            );
        }
        relevance
    }

    /// Makes the values of more expressions count.
    pub fn extend<'a>(&mut self, workflow: &Workflow, exprs: impl IntoIterator<Item = (StepId, &'a Expr)>) {
        exprs.into_iter().for_each(|(at, expr)| self.read(at, expr, Some(&Part::default())));
        self.trace(workflow);
    }

    fn trace(&mut self, workflow: &Workflow) {
        let mut writers = FxHashMap::<Slot, (usize, Vec<StepId>)>::default();
        for (at, step) in workflow.steps.iter().enumerate() {
            step.action.writes().into_iter().for_each(|slot| writers.entry(slot).or_default().1.push(StepId(at)));
        }
        while let Some((slot, part)) = self.parts.get_index(self.traced).cloned() {
            self.traced += 1;
            let Some((count, steps)) = writers.get_mut(&slot) else { continue };
            *count += 1;
            let part = if *count > MAX_PARTS { Part::default() } else { part };
            for &at in steps.iter().filter(|_| *count <= MAX_PARTS + 1) {
                match &workflow[at].action {
                    Action::Assign(values) => values
                        .iter()
                        .filter(|(own, _)| *own == slot)
                        .for_each(|(_, value)| self.read(at, value, Some(&part))),
                    Action::Table { table, .. } => {
                        workflow[*table].exprs().for_each(|expr| self.read(at, expr, Some(&Part::default())))
                    }
                    // The end of the body leads back to its start, so that is where the result is read.
                    Action::Each(each) if slot == each.into => {
                        self.read(each.body, &each.result.read(), Some(&Part::default()))
                    }
                    _ => {}
                }
            }
        }
    }

    /// Notes what is read to get `part` of the value of `expr`; with `None`, only to know whether it fails.
    fn read(&mut self, step: StepId, expr: &Expr, part: Option<&Part>) {
        let mut reader = Reader::default();
        reader.read(expr, part);
        for found in reader.slots {
            let (index, new) = self.parts.insert_full(found);
            self.readers.extend(new.then(Vec::new));
            if self.readers[index].last() != Some(&step) {
                self.readers[index].push(step);
            }
        }
    }
}

#[derive(Default)]
struct Reader {
    slots: Vec<(Slot, Part)>,
    /// Each bound name, with the parts of it that are read.
    names: Vec<(Text, IndexSet<Part, FxBuildHasher>)>,
    /// The bound values that have been read, each with the part. Nested ones would else be read exponentially often.
    done: rustc_hash::FxHashSet<(*const Expr, Option<Part>)>,
}

impl Reader {
    fn read(&mut self, expr: &Expr, part: Option<&Part>) {
        let whole = Part::default();
        let inner = |key: &Text| {
            let part = part?;
            match part.keys.split_first() {
                Some((first, rest)) => (first == key).then(|| Part { keys: rest.to_vec(), ..*part }),
                None => (!part.tag_only).then(Part::default),
            }
        };
        match (expr, part) {
            (Expr::Slot(slot), Some(part)) => self.slots.push((*slot, part.clone())),
            (Expr::Name(name), Some(part)) => self
                .names
                .iter_mut()
                .rfind(|(own, _)| own == name)
                .into_iter()
                .for_each(|(_, parts)| _ = parts.insert(part.clone())),
            (Expr::Object(fields), _) => fields.iter().for_each(|(key, value)| self.read(value, inner(key).as_ref())),
            (Expr::Apply(Op::Field(key) | Op::Get(key), operands), Some(part)) => {
                let keys: Vec<Text> = [key].into_iter().chain(&part.keys).take(MAX_DEPTH).cloned().collect();
                let longer = Part { tag_only: part.tag_only && keys.len() > part.keys.len(), keys };
                operands.iter().for_each(|object| self.read(object, Some(&longer)));
            }
            (Expr::Apply(Op::With(key), operands), Some(part)) => {
                self.read(&operands[0], Some(part).filter(|part| part.keys.first() != Some(key)));
                self.read(&operands[1], inner(key).as_ref());
            }
            (Expr::Apply(Op::OrNull, operands), _) => operands.iter().for_each(|operand| self.read(operand, part)),
            (Expr::Apply(Op::Merge, operands), Some(part)) => {
                let top = Part { keys: part.keys.iter().take(1).cloned().collect(), tag_only: true };
                operands
                    .iter()
                    .for_each(|operand| [part, &top].into_iter().for_each(|part| self.read(operand, Some(part))));
            }
            (Expr::Apply(Op::Is(_), operands), Some(_)) => {
                operands.iter().for_each(|operand| self.read(operand, Some(&Part { keys: Vec::new(), tag_only: true })))
            }
            (Expr::If(parts), _) => {
                let [condition, then, otherwise] = &**parts;
                self.read(condition, (part.is_some() || then.may_fail() || otherwise.may_fail()).then_some(&whole));
                self.read(then, part);
                self.read(otherwise, part);
            }
            (Expr::Let(name, parts), _) => {
                self.names.push((name.clone(), IndexSet::default()));
                self.read(&parts[1], part);
                let needed = self.names.pop().unwrap_or_default().1;
                for part in needed.is_empty().then_some(None).into_iter().chain(needed.into_iter().map(Some)) {
                    if self.done.insert((&parts[0], part.clone())) {
                        self.read(&parts[0], part.as_ref());
                    }
                }
            }
            (Expr::Fail(fail), _) => self.read(&fail.message, (!fail.fatal).then_some(&whole)),
            _ => {
                let steers = matches!(expr, Expr::Loop(_) | Expr::Apply(Op::And | Op::Or, _));
                let needed = (part.is_some() || steers && expr.may_fail()).then_some(&whole);
                expr.children().into_iter().for_each(|child| self.read(child, needed));
            }
        }
    }
}
