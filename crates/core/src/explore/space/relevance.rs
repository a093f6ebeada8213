//! Works out which slots and fields can affect where a run goes. If two runs are at the same step and agree on that
//! data, they will take the same branches, so a search needs to continue only one of them.

use std::cell::OnceCell;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::SearchSpace;

use crate::expr::{Expr, Kinds, Op, Slot, Text, Value};
use crate::workflow::{Action, StepId, Workflow};

/// Fields are tracked separately down to this depth of nesting, as in `a.b.c.d`. Reading anything deeper counts as
/// reading all of `a.b.c.d`, which is safe and only means that fewer states are merged.
const MAX_DEPTH: usize = 4;
/// At most this many fields of one slot are tracked separately. Beyond that, the whole slot is treated as able to
/// affect the run, which is safe and only means that fewer states are merged.
const MAX_PARTS: usize = 200;

/// A part of a value, named by the path of fields that leads to it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(in crate::explore) struct ValuePart {
    pub keys: Vec<Text>,
    /// Whether only the value's type matters when it is an object or a list, and not its contents. That is so, for
    /// example, when a condition only tests whether the value is a list.
    pub tag_only: bool,
}

impl ValuePart {
    pub fn of(&self, whole: &Value) -> Value {
        let mut value = whole.clone();
        for key in &self.keys {
            // In the FEEL language, `items.price` reads `price` from every item of a list, so the whole list is kept.
            if value.kinds().meets(Kinds::LIST) && !value.kinds().meets(Kinds::OBJECT) {
                return value;
            }
            value = value.field(key);
        }
        match value.kinds() {
            Kinds::OBJECT if self.tag_only => Value::empty_object(),
            Kinds::LIST if self.tag_only => Value::list([]),
            _ => value,
        }
    }

    /// Whether writing this part of a value can change the part `other`. For example, writing `order` affects
    /// `order.total` and the other way round, but `order.id` does not affect `order.total`.
    pub fn affects(&self, other: &Self) -> bool {
        other.keys.starts_with(&self.keys) || !other.tag_only && self.keys.starts_with(&other.keys)
    }
}

/// A slot and a path of fields in it, from which some value is computed.
pub(super) type DataSource = (Slot, Vec<Text>);

/// The parts of slots that can decide where a run goes, and the steps that read them.
#[derive(Clone, Default)]
pub(in crate::explore) struct Relevance {
    pub parts: IndexSet<(Slot, ValuePart), FxBuildHasher>,
    /// For each entry of `parts` (a slot or a field that can affect the run), the steps that read it.
    readers: Vec<Vec<StepId>>,
    by_slot: FxHashMap<Slot, Vec<usize>>,
    /// The slots and fields that the guide looks at, as when it evaluates a probe, each with the step at which it does
    /// so.
    for_a_guide: Vec<(StepId, (Slot, ValuePart))>,
    pub reads_the_clock: bool,
    /// `parts` is also a work queue: for each entry in turn, `trace` adds the data that the entry is computed from.
    /// This is the number of entries that it has handled so far.
    traced: usize,
    /// A cached bit set for each step, with one bit for each entry of `parts`. A bit is set if that data can still be
    /// read at or after the step.
    live: OnceCell<Vec<u64>>,
}

impl Relevance {
    /// Finds the data that can affect where a run goes. The conditions of a `Branch` step are included only if
    /// `reads_branch` returns true for it. With `minds_failures`, data that can only make an expression fail is
    /// included too.
    pub fn of(space: &SearchSpace, reads_branch: impl Fn(StepId) -> bool, minds_failures: bool) -> Self {
        let (workflow, whole, mut relevance) = (space.workflow, ValuePart::default(), Self::default());
        for (at, step) in workflow.steps.iter().enumerate().map(|(at, step)| (StepId(at), step)) {
            let exprs = step.action.exprs();
            let decides = match &step.action {
                Action::Branch(_) => reads_branch(at),
                Action::Await(_) | Action::Each(_) | Action::Raise { .. } => true,
                Action::Wait(_) => space.is_parallel,
                _ => false,
            };
            if decides || minds_failures {
                exprs.into_iter().for_each(|expr| relevance.read(at, expr, decides.then_some(&whole)));
            }
            match &step.action {
                Action::Table { table, .. } => {
                    workflow[*table].rules.iter().for_each(|rule| relevance.read(at, &rule.when.expr, Some(&whole)))
                }
                Action::Call { into, again, .. } if *again != false.into() => {
                    [again, &into.read()].into_iter().for_each(|expr| relevance.read(at, expr, Some(&whole)))
                }
                Action::Reraise => relevance.read(at, &Workflow::ERROR.read(), Some(&whole)),
                Action::Each(each) => {
                    if let Some(done) = &each.done {
                        relevance.read(each.body, &done.read(), Some(&whole));
                    }
                }
                _ => {}
            }
        }
        relevance.trace(space);
        relevance
    }

    /// Adds the data that these expressions read, because a guide asks about their values.
    pub fn extend(&mut self, space: &SearchSpace, exprs: &[(StepId, Expr)]) {
        for (at, expr) in exprs {
            self.for_a_guide
                .extend(Self::read_by(expr, Some(&ValuePart::default())).into_iter().map(|part| (*at, part)));
            self.read(*at, expr, Some(&ValuePart::default()));
        }
        self.trace(space);
        self.live.take();
    }

    /// All the data that the values of some expressions are computed from.
    pub fn sources_of<'e>(space: &SearchSpace, exprs: impl IntoIterator<Item = &'e Expr>) -> FxHashSet<DataSource> {
        let mut relevance = Self::default();
        exprs.into_iter().for_each(|expr| relevance.read(space.workflow.start, expr, Some(&ValuePart::default())));
        relevance.trace(space);
        let is_data = |(_, part): &(Slot, ValuePart)| !part.tag_only || !part.keys.is_empty();
        relevance.parts.into_iter().filter(is_data).map(|(slot, part)| (slot, part.keys)).collect()
    }

    /// The slots and fields that `expr` reads in order to compute the field `part` of its result. For example, field
    /// `a` of `{a: x, b: y}` reads only `x`. If `part` is `None`, the result is not needed, and this returns only the
    /// data that decides whether `expr` fails.
    pub fn read_by(expr: &Expr, part: Option<&ValuePart>) -> Vec<(Slot, ValuePart)> {
        let mut reader = ReadCollector::default();
        reader.read(expr, part);
        reader.slots
    }

    pub fn parts_of(&self, slot: Slot) -> impl Iterator<Item = &ValuePart> {
        self.by_slot.get(&slot).into_iter().flatten().map(|index| &self.parts[*index].1)
    }

    pub fn read_at(&self, step: StepId) -> impl Iterator<Item = (Slot, ValuePart)> {
        self.parts
            .iter()
            .zip(&self.readers)
            .filter(move |(_, steps)| steps.contains(&step))
            .map(|(part, _)| part.clone())
    }

    pub fn read_for_a_guide(&self, step: StepId) -> impl Iterator<Item = (Slot, ValuePart)> {
        self.for_a_guide.iter().filter(move |(at, _)| *at == step).map(|(_, part)| part.clone())
    }

    /// The slots and fields that can affect the run and that a token at one of these steps can still read, now or
    /// later.
    pub fn live_at(
        &self,
        space: &SearchSpace,
        steps: impl Iterator<Item = StepId>,
    ) -> impl Iterator<Item = &(Slot, ValuePart)> {
        let width = self.parts.len().div_ceil(64);
        let live = self.live.get_or_init(|| self.liveness(space, width));
        let mut words = vec![0; width];
        steps.for_each(|step| words.iter_mut().zip(&live[step.0 * width..]).for_each(|(word, own)| *word |= own));
        self.parts
            .iter()
            .enumerate()
            .filter(move |(index, _)| words[index / 64] >> (index % 64) & 1 == 1)
            .map(|(_, part)| part)
    }

    fn liveness(&self, space: &SearchSpace, width: usize) -> Vec<u64> {
        let mut live = vec![0; space.workflow.steps.len() * width];
        for (index, steps) in self.readers.iter().enumerate() {
            steps.iter().for_each(|step| live[step.0 * width + index / 64] |= 1 << (index % 64));
        }
        let mut words = vec![0; width];
        for group in &space.components {
            words.fill(0);
            for step in group.iter().flat_map(|step| space.graph.successors(*step)) {
                words.iter_mut().zip(&live[step.0 * width..]).for_each(|(word, own)| *word |= own);
            }
            // A call overwrites the slot that receives its reply. So if the call is not in a loop and has no error
            // handler to jump to, later steps cannot read the slot's old value, and that value is marked as no longer
            // needed.
            if let [step] = group[..]
                && let Action::Call { into, .. } = space.workflow[step].action
                && space.graph.successors(step).eq(space.workflow[step].next)
            {
                for index in self.by_slot.get(&into).into_iter().flatten() {
                    words[index / 64] &= !(1 << (index % 64));
                }
            }
            for step in group {
                words.iter_mut().zip(&live[step.0 * width..]).for_each(|(word, own)| *word |= own);
            }
            group.iter().for_each(|step| live[step.0 * width..][..width].copy_from_slice(&words));
        }
        live
    }

    /// Adds to `parts` the data that its entries are computed from, and repeats until nothing new is added. For
    /// example, if `total` decides a branch and a step sets it to `price * count`, then `price` and `count` are added.
    fn trace(&mut self, space: &SearchSpace) {
        let workflow = space.workflow;
        let mut counts = FxHashMap::<Slot, usize>::default();
        while let Some((slot, part)) = self.parts.get_index(self.traced).cloned() {
            self.traced += 1;
            self.reads_the_clock |= slot == Workflow::NOW;
            let (count, steps) = (counts.entry(slot).or_default(), space.writers_of(slot));
            *count += 1;
            if *count > MAX_PARTS + 1 {
                continue;
            }
            let part = if *count > MAX_PARTS { ValuePart::default() } else { part };
            for &at in steps {
                match &workflow[at].action {
                    Action::Assign(values) => values
                        .iter()
                        .filter(|(own, _)| *own == slot)
                        .for_each(|(_, value)| self.read(at, value, Some(&part))),
                    Action::Table { table, .. } => {
                        workflow[*table].exprs().for_each(|expr| self.read(at, expr, Some(&ValuePart::default())))
                    }
                    // This slot collects the results of a loop over a list, so it depends on each item's result, which
                    // is read at the end of the loop's body. That read is recorded at the body's first step. The graph
                    // leads from the body's end back to that step, so the result counts as needed throughout the body.
                    Action::Each(each) if slot == each.into => {
                        self.read(each.body, &each.result.read(), Some(&ValuePart::default()))
                    }
                    _ => {}
                }
            }
        }
    }

    fn read(&mut self, step: StepId, expr: &Expr, part: Option<&ValuePart>) {
        for found in Self::read_by(expr, part) {
            let slot = found.0;
            let (index, is_new) = self.parts.insert_full(found);
            if is_new {
                self.readers.push(Vec::new());
                self.by_slot.entry(slot).or_default().push(index);
            }
            if self.readers[index].last() != Some(&step) {
                self.readers[index].push(step);
            }
        }
    }
}

/// Collects the parts of slots that an expression reads.
#[derive(Default)]
struct ReadCollector {
    slots: Vec<(Slot, ValuePart)>,
    /// The local names (from `Expr::Let`) that are in scope, each with the fields of its value that are read.
    names: Vec<(Text, IndexSet<ValuePart, FxBuildHasher>)>,
    /// The `Let` definitions that have already been visited, each with the field that was wanted of it. Without this,
    /// nested definitions would be visited exponentially often.
    done: FxHashSet<(*const Expr, Option<ValuePart>)>,
}

impl ReadCollector {
    fn read(&mut self, expr: &Expr, part: Option<&ValuePart>) {
        let whole = ValuePart::default();
        let inner = |key: &Text| {
            let part = part?;
            match part.keys.split_first() {
                Some((first, rest)) => (first == key).then(|| ValuePart { keys: rest.to_vec(), ..*part }),
                None => (!part.tag_only).then(ValuePart::default),
            }
        };
        match (expr, part) {
            (Expr::Slot(slot), Some(part)) => self.slots.push((*slot, part.clone())),
            (Expr::Name(name), Some(part)) => {
                if let Some((_, parts)) = self.names.iter_mut().rfind(|(own, _)| own == name) {
                    parts.insert(part.clone());
                }
            }
            (Expr::Object(fields), _) => fields.iter().for_each(|(key, value)| self.read(value, inner(key).as_ref())),
            (Expr::Apply(Op::Field(key) | Op::Get(key), operands), Some(part)) => {
                let keys: Vec<Text> = [key].into_iter().chain(&part.keys).take(MAX_DEPTH).cloned().collect();
                let longer = ValuePart { tag_only: part.tag_only && keys.len() > part.keys.len(), keys };
                operands.iter().for_each(|object| self.read(object, Some(&longer)));
            }
            (Expr::Apply(Op::With(key), operands), Some(part)) => {
                self.read(&operands[0], Some(part).filter(|part| part.keys.first() != Some(key)));
                self.read(&operands[1], inner(key).as_ref());
            }
            (Expr::Apply(Op::OrNull, operands), _) => operands.iter().for_each(|operand| self.read(operand, part)),
            (Expr::Apply(Op::Merge, operands), Some(part)) => {
                let top = ValuePart { keys: part.keys.iter().take(1).cloned().collect(), tag_only: true };
                operands
                    .iter()
                    .for_each(|operand| [part, &top].into_iter().for_each(|part| self.read(operand, Some(part))));
            }
            (Expr::Apply(Op::Is(_), operands), Some(_)) => operands
                .iter()
                .for_each(|operand| self.read(operand, Some(&ValuePart { keys: Vec::new(), tag_only: true }))),
            (Expr::If(parts), _) => {
                let [condition, then, otherwise] = &**parts;
                // A condition counts as read if it decides whether the expression fails, except when the failure is a
                // timeout. The search records timed-out runs separately, so it need not track the clock for them.
                let fails = |side: &Expr| side.may_fail() && !matches!(side, Expr::Fail(fail) if fail.is_timeout);
                self.read(condition, (part.is_some() || fails(then) || fails(otherwise)).then_some(&whole));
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
