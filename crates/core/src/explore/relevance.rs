//! Which data can decide where a run goes. Two runs that agree on it from some point on are the same to a search.

use std::cell::OnceCell;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::SearchSpace;
use super::slice::Slice;

use crate::expr::{Expr, Kinds, Op, Slot, Text, Value};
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

impl Part {
    pub fn of(&self, whole: &Value) -> Value {
        let mut value = whole.clone();
        for key in &self.keys {
            // FEEL reads a field of each item of a list.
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

    /// Whether changing this part can change another part of the same value.
    pub fn affects(&self, other: &Self) -> bool {
        other.keys.starts_with(&self.keys) || !other.tag_only && self.keys.starts_with(&other.keys)
    }
}

/// A slot and a path of fields in it, from which some value is computed.
pub(super) type Source = (Slot, Vec<Text>);

#[derive(Clone, Default)]
pub(super) struct Relevance {
    pub parts: IndexSet<(Slot, Part), FxBuildHasher>,
    /// For each of `parts`, the steps that read it.
    readers: Vec<Vec<StepId>>,
    by_slot: FxHashMap<Slot, Vec<usize>>,
    /// What is read for the guide's sake, and not for the run's.
    for_a_guide: Vec<(StepId, (Slot, Part))>,
    pub reads_the_clock: bool,
    /// How many of `parts` have been followed back to what they are computed from.
    traced: usize,
    /// For each step, a bit for each part that can be read from there on.
    live: OnceCell<Vec<u64>>,
}

impl Relevance {
    pub fn of(space: &SearchSpace, slice: Option<&Slice>) -> Self {
        let (workflow, whole, mut relevance) = (space.workflow, Part::default(), Self::default());
        for (at, step) in workflow.steps.iter().enumerate().map(|(at, step)| (StepId(at), step)) {
            let exprs = step.action.exprs();
            let decides = match &step.action {
                Action::Branch(_) => slice.is_none_or(|slice| slice.reads(space, at)),
                Action::Await(_) | Action::Each(_) | Action::Raise { .. } => true,
                Action::Wait(_) => space.is_parallel,
                _ => false,
            };
            if decides || slice.is_none_or(|slice| slice.minds_failures) {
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
                    each.done.iter().for_each(|done| relevance.read(each.body, &done.read(), Some(&whole)))
                }
                _ => {}
            }
        }
        relevance.trace(space);
        relevance
    }

    /// Makes the values of more expressions count.
    pub fn extend(&mut self, space: &SearchSpace, exprs: &[(StepId, Expr)]) {
        for (at, expr) in exprs {
            self.for_a_guide.extend(Self::read_by(expr, Some(&Part::default())).into_iter().map(|part| (*at, part)));
            self.read(*at, expr, Some(&Part::default()));
        }
        self.trace(space);
        self.live.take();
    }

    /// All that the values of some expressions are computed from.
    pub fn sources_of<'e>(space: &SearchSpace, exprs: impl IntoIterator<Item = &'e Expr>) -> FxHashSet<Source> {
        let mut relevance = Self::default();
        exprs.into_iter().for_each(|expr| relevance.read(space.workflow.start, expr, Some(&Part::default())));
        relevance.trace(space);
        let is_data = |(_, part): &(Slot, Part)| !part.tag_only || !part.keys.is_empty();
        relevance.parts.into_iter().filter(is_data).map(|(slot, part)| (slot, part.keys)).collect()
    }

    /// What is read to get `part` of the value of `expr`; with `None`, only to know whether it fails.
    pub fn read_by(expr: &Expr, part: Option<&Part>) -> Vec<(Slot, Part)> {
        let mut reader = Reader::default();
        reader.read(expr, part);
        reader.slots
    }

    pub fn parts_of(&self, slot: Slot) -> impl Iterator<Item = &Part> {
        self.by_slot.get(&slot).into_iter().flatten().map(|index| &self.parts[*index].1)
    }

    pub fn read_at(&self, step: StepId) -> impl Iterator<Item = (Slot, Part)> {
        self.parts
            .iter()
            .zip(&self.readers)
            .filter(move |(_, steps)| steps.contains(&step))
            .map(|(part, _)| part.clone())
    }

    pub fn read_for_a_guide(&self, step: StepId) -> impl Iterator<Item = (Slot, Part)> {
        self.for_a_guide.iter().filter(move |(at, _)| *at == step).map(|(_, part)| part.clone())
    }

    /// The parts that a token at one of these steps can still read.
    pub fn live_at(
        &self,
        space: &SearchSpace,
        steps: impl Iterator<Item = StepId>,
    ) -> impl Iterator<Item = &(Slot, Part)> {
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
            // Outside a loop, nothing reads what a slot held before a call that is sure to replace it.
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

    fn trace(&mut self, space: &SearchSpace) {
        let workflow = space.workflow;
        let mut counts = FxHashMap::<Slot, usize>::default();
        while let Some((slot, part)) = self.parts.get_index(self.traced).cloned() {
            self.traced += 1;
            self.reads_the_clock |= slot == Workflow::NOW;
            let (count, steps) = (counts.entry(slot).or_default(), space.writers_of(slot));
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

    fn read(&mut self, step: StepId, expr: &Expr, part: Option<&Part>) {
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

#[derive(Default)]
struct Reader {
    slots: Vec<(Slot, Part)>,
    /// Each bound name, with the parts of it that are read.
    names: Vec<(Text, IndexSet<Part, FxBuildHasher>)>,
    /// The bound values that have been read, each with the part. Nested ones would else be read exponentially often.
    done: FxHashSet<(*const Expr, Option<Part>)>,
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
                // A search notes each run that its time limit ends, so the clock does not have to count for that alone.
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
