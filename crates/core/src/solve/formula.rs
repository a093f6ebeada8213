//! Boolean formulas over tests of variables.

use std::ops::Not;
use std::rc::Rc;

use num_traits::{Signed, Zero};
use rustc_hash::FxHashMap;

use super::linear::{Linear, exactly};
use crate::expr::{Comparison, Kinds, Number, Pattern, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Var(pub usize);

/// `None` stands for equality.
pub(super) type OrderOrEqual = Option<Comparison>;

/// A variable always has a number and a text, whatever its tag. A test of either says nothing of the tag.
#[derive(Debug)]
pub(super) enum Atom {
    Test(Var, Test),
    /// The sum compared with zero.
    Linear(Linear, Comparison),
    SameText(Var, Var),
}

#[derive(Clone, Debug)]
pub(super) enum Test {
    Kind(Kinds),
    Number(NumberTest),
    Text(TextTest),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum NumberTest {
    Is(Number),
    Compare(Comparison, Number),
}

#[derive(Clone, Debug)]
pub(super) enum TextTest {
    Is(Text),
    Compare(Comparison, Text),
    Matches(Pattern),
    LongerThan(usize),
}

/// A shared node or its negation, so that negating is free.
#[derive(Clone, Debug)]
pub(super) struct Formula {
    node: Rc<Node>,
    positive: bool,
}

#[derive(Debug)]
struct Node {
    /// `None` for a conjunction of `parts`.
    atom: Option<Atom>,
    parts: Vec<Formula>,
    vars: Vec<Var>,
    /// How many atoms it has, counting shared ones each time.
    size: u32,
}

const LARGE: u32 = 12;

impl Formula {
    pub fn constant(truth: bool) -> Self {
        Self { node: Rc::new(Node { atom: None, parts: Vec::new(), vars: Vec::new(), size: 0 }), positive: truth }
    }

    pub fn atom(atom: Atom) -> Self {
        let vars = match &atom {
            Atom::Test(var, _) => vec![*var],
            Atom::Linear(sum, _) => sum.terms.keys().copied().collect(),
            Atom::SameText(a, b) => vec![*a, *b],
        };
        Self { node: Rc::new(Node { atom: Some(atom), parts: Vec::new(), vars, size: 1 }), positive: true }
    }

    pub fn number(var: Var, test: NumberTest) -> Self {
        Self::atom(Atom::Test(var, Test::Number(test)))
    }

    /// That a sum is so related to zero.
    pub fn sign(sum: &Linear, relation: OrderOrEqual) -> Self {
        if let Some(constant) = sum.as_constant() {
            let ordering = constant.cmp(&Zero::zero());
            return Self::constant(relation.map_or(ordering.is_eq(), |comparison| comparison.accepts(ordering)));
        }
        if let Some((var, coefficient)) = sum.terms.first_key_value().filter(|_| sum.terms.len() == 1)
            && let Some(limit) = exactly(&(-&sum.constant / coefficient))
        {
            let relation = if coefficient.is_negative() { relation.map(Comparison::mirrored) } else { relation };
            return Self::number(*var, NumberTest::of(relation, limit));
        }
        let comparisons = relation.map_or(vec![Comparison::AtMost, Comparison::AtLeast], |comparison| vec![comparison]);
        Self::all(comparisons.into_iter().map(|comparison| Self::atom(Atom::Linear(sum.clone(), comparison))))
    }

    pub fn text(var: Var, test: TextTest) -> Self {
        Self::atom(Atom::Test(var, Test::Text(test)))
    }

    pub fn all(formulas: impl IntoIterator<Item = Formula>) -> Self {
        let mut parts = Vec::new();
        for formula in formulas {
            match formula.as_constant() {
                Some(true) => {}
                Some(false) => return formula,
                None => parts.push(formula),
            }
        }
        if parts.len() == 1 {
            return parts.swap_remove(0);
        }
        let mut vars: Vec<Var> = parts.iter().flat_map(Self::vars).copied().collect();
        vars.sort_unstable();
        vars.dedup();
        vars.shrink_to_fit();
        let size = parts.iter().map(|part| part.node.size).fold(0, u32::saturating_add);
        Self { node: Rc::new(Node { atom: None, parts, vars, size }), positive: true }
    }

    /// The search tries the alternatives in this order, so the most natural one goes first.
    pub fn any(formulas: impl IntoIterator<Item = Formula>) -> Self {
        !Self::all(formulas.into_iter().map(Not::not))
    }

    pub fn when(condition: Formula, then: Formula, otherwise: Formula) -> Self {
        if let Some(truth) = condition.as_constant() {
            return if truth { then } else { otherwise };
        }
        match (then.as_constant(), otherwise.as_constant()) {
            (Some(a), Some(b)) if a == b => then,
            (Some(true), _) => Self::any([condition, otherwise]),
            (Some(false), _) => Self::all([otherwise, !condition]),
            (_, Some(true)) => Self::any([then, !condition]),
            (_, Some(false)) => Self::all([then, condition]),
            _ => Self::any([Self::all([then, condition.clone()]), Self::all([otherwise, !condition])]),
        }
    }

    /// This formula, or its negation.
    pub fn being(self, truth: bool) -> Self {
        if truth { self } else { !self }
    }

    pub fn as_constant(&self) -> Option<bool> {
        (self.node.atom.is_none() && self.node.parts.is_empty()).then_some(self.positive)
    }

    pub fn as_literal(&self) -> Option<(&Atom, bool)> {
        Some((self.node.atom.as_ref()?, self.positive))
    }

    /// Whether every one of [`Formula::parts`] must hold, and not just one.
    pub fn is_conjunction(&self) -> bool {
        self.node.atom.is_none() && self.positive
    }

    pub fn parts(&self) -> impl DoubleEndedIterator<Item = Formula> {
        self.node.parts.iter().map(|part| part.clone().being(self.positive))
    }

    pub fn vars(&self) -> &[Var] {
        &self.node.vars
    }

    /// Its truth, given that of each atom; `None` where that is open.
    pub fn truth(&self, atom: &mut impl FnMut(&Atom) -> Option<bool>) -> Option<bool> {
        self.truth_knowing(atom, &mut Truths::default())
    }

    /// The same for one of several formulas, whose atoms have the same truths and which may share parts.
    pub fn truth_knowing(&self, atom: &mut impl FnMut(&Atom) -> Option<bool>, known: &mut Truths) -> Option<bool> {
        let node = &self.node;
        let is_shared = node.size > LARGE && Rc::strong_count(node) > 1;
        let own = match &node.atom {
            Some(own) => atom(own),
            None if is_shared && let Some(truth) = known.0.get(&Rc::as_ptr(node)) => *truth,
            None => {
                let mut truth = Some(true);
                for part in &node.parts {
                    match part.truth_knowing(atom, known) {
                        Some(true) => {}
                        None => truth = None,
                        Some(false) => {
                            truth = Some(false);
                            break;
                        }
                    }
                }
                known.0.extend(is_shared.then_some((Rc::as_ptr(node), truth)));
                truth
            }
        };
        own.map(|truth| truth == self.positive)
    }
}

/// The large formulas that have been taken apart, which would take exponential time if each share of one were.
#[derive(Default)]
pub(super) struct Seen(FxHashMap<(*const Node, bool), Formula>);

impl Seen {
    pub fn is_repeat(&mut self, formula: &Formula) -> bool {
        formula.node.size > LARGE
            && self.0.insert((Rc::as_ptr(&formula.node), formula.positive), formula.clone()).is_some()
    }
}

/// The large shared parts that have been evaluated, which would otherwise take exponential time. The formulas that they
/// are parts of have to be kept for as long as this is.
#[derive(Default)]
pub(super) struct Truths(FxHashMap<*const Node, Option<bool>>);

/// How often each clause has turned out to have no way to hold.
#[derive(Default)]
pub(super) struct Failures(FxHashMap<(*const Node, bool), (Formula, usize)>);

impl Failures {
    pub fn note(&mut self, clause: &Formula) {
        // Keeping the clause keeps its address from being given to another.
        self.0.entry((Rc::as_ptr(&clause.node), clause.positive)).or_insert_with(|| (clause.clone(), 0)).1 += 1;
    }

    pub fn of(&self, clause: &Formula) -> usize {
        self.0.get(&(Rc::as_ptr(&clause.node), clause.positive)).map_or(0, |(_, count)| *count)
    }
}

impl Not for Formula {
    type Output = Self;
    fn not(self) -> Self {
        Self { positive: !self.positive, ..self }
    }
}

impl NumberTest {
    pub fn of(relation: OrderOrEqual, number: Number) -> Self {
        relation.map_or(Self::Is(number), |comparison| Self::Compare(comparison, number))
    }

    pub fn passes(&self, number: Number) -> bool {
        match self {
            Self::Is(other) => number == *other,
            Self::Compare(comparison, other) => comparison.accepts(number.cmp(other)),
        }
    }
}

impl TextTest {
    pub fn passes(&self, text: &str) -> bool {
        match self {
            Self::Is(other) => text == other,
            Self::Compare(comparison, other) => comparison.accepts(text.cmp(other)),
            Self::Matches(pattern) => pattern.occurs_in(text),
            Self::LongerThan(length) => text.chars().count() > *length,
        }
    }
}
