//! Boolean formulas over tests of variables.

use std::ops::Not;
use std::rc::Rc;

use num_traits::{Signed, Zero};
use rustc_hash::FxHashMap;

use super::linear::{Linear, exactly};
use super::var::Var;
use crate::expr::{Comparison, Kinds, Number, Pattern, Text};

/// A comparison operator: `Some` for `<`, `<=`, `>` or `>=`, and `None` for `=`.
pub(super) type OrderOrEqual = Option<Comparison>;

/// The smallest part of a formula: one test, such as `x < 5`. The solver stores a type, a number and a text for every
/// variable, and `x < 5` tests only the number. To say that `x` really is a number takes a second atom, on its type.
#[derive(Debug)]
pub(super) enum Atom {
    Test(Var, Test),
    /// The test that a linear sum compares with zero in the given way, as in `x - 2y < 0`.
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

/// A boolean formula. It is stored as a reference-counted node and a flag that says whether the node is negated, so
/// negating a formula copies nothing.
#[derive(Clone, Debug)]
pub(super) struct Formula {
    node: Rc<FormulaNode>,
    positive: bool,
}

#[derive(Debug)]
struct FormulaNode {
    /// The single test, such as `x < 5`, that this node stands for. It is `None` if the node is instead the "and" of
    /// its `parts`.
    atom: Option<Atom>,
    parts: Vec<Formula>,
    vars: Vec<Var>,
    /// How many single tests (atoms) this formula contains, counting a shared one each time that it occurs.
    size: u32,
}

/// Results for a subformula are cached only if it has more single tests than this. A smaller one is cheaper to work out
/// again.
const LARGE: u32 = 12;

impl Formula {
    pub fn constant(truth: bool) -> Self {
        Self {
            node: Rc::new(FormulaNode { atom: None, parts: Vec::new(), vars: Vec::new(), size: 0 }),
            positive: truth,
        }
    }

    pub fn atom(atom: Atom) -> Self {
        let vars = match &atom {
            Atom::Test(var, _) => vec![*var],
            Atom::Linear(sum, _) => sum.terms.keys().copied().collect(),
            Atom::SameText(a, b) => vec![*a, *b],
        };
        Self { node: Rc::new(FormulaNode { atom: Some(atom), parts: Vec::new(), vars, size: 1 }), positive: true }
    }

    pub fn number(var: Var, test: NumberTest) -> Self {
        Self::atom(Atom::Test(var, Test::Number(test)))
    }

    /// The formula that compares `sum` with zero: `sum < 0` if `relation` is `Less`, say, and `sum = 0` if it is
    /// `None`.
    pub fn sign(sum: &Linear, relation: OrderOrEqual) -> Self {
        if let Some(constant) = sum.as_constant() {
            let ordering = constant.cmp(&Zero::zero());
            return Self::constant(relation.map_or(ordering.is_eq(), |comparison| comparison.accepts(ordering)));
        }
        if sum.terms.len() == 1
            && let Some((var, coefficient)) = sum.terms.first_key_value()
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
        Self { node: Rc::new(FormulaNode { atom: None, parts, vars, size }), positive: true }
    }

    /// The disjunction of some formulas. The search tries them in the given order, so the most natural one should go
    /// first.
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

    /// This formula if `truth` is true, and otherwise its negation.
    pub fn being(self, truth: bool) -> Self {
        if truth { self } else { !self }
    }

    pub fn as_constant(&self) -> Option<bool> {
        (self.node.atom.is_none() && self.node.parts.is_empty()).then_some(self.positive)
    }

    pub fn as_literal(&self) -> Option<(&Atom, bool)> {
        Some((self.node.atom.as_ref()?, self.positive))
    }

    /// Whether this formula is an "and" of its [`Formula::parts`], as opposed to an "or" of them or a single test.
    pub fn is_conjunction(&self) -> bool {
        self.node.atom.is_none() && self.positive
    }

    pub fn parts(&self) -> impl DoubleEndedIterator<Item = Formula> {
        self.node.parts.iter().map(|part| part.clone().being(self.positive))
    }

    pub fn vars(&self) -> &[Var] {
        &self.node.vars
    }

    /// Evaluates the formula, given a function that evaluates each single test in it. For both, `None` means "not
    /// decided yet".
    pub fn truth(&self, atom: &mut impl FnMut(&Atom) -> Option<bool>) -> Option<bool> {
        self.cached_truth(atom, &mut TruthCache::default())
    }

    /// Like [`Formula::truth`], but the results of large shared subformulas are cached in `known`. The cache may be
    /// reused for as long as `atom` gives the same answers.
    pub fn cached_truth(&self, atom: &mut impl FnMut(&Atom) -> Option<bool>, known: &mut TruthCache) -> Option<bool> {
        let node = &self.node;
        let is_shared = node.size > LARGE && Rc::strong_count(node) > 1;
        let own = match &node.atom {
            Some(own) => atom(own),
            None if is_shared && let Some(truth) = known.0.get(&Rc::as_ptr(node)) => *truth,
            None => {
                let mut truth = Some(true);
                for part in &node.parts {
                    match part.cached_truth(atom, known) {
                        Some(true) => {}
                        None => truth = None,
                        Some(false) => {
                            truth = Some(false);
                            break;
                        }
                    }
                }
                if is_shared {
                    known.0.insert(Rc::as_ptr(node), truth);
                }
                truth
            }
        };
        own.map(|truth| truth == self.positive)
    }
}

/// The large formulas that have already been visited during a walk through nested "and"s. Subformulas are shared, so
/// one may be reached by exponentially many routes, and this set lets the walk skip it after the first.
#[derive(Default)]
pub(super) struct SeenFormulas(FxHashMap<(*const FormulaNode, bool), Formula>);

impl SeenFormulas {
    pub fn is_repeat(&mut self, formula: &Formula) -> bool {
        formula.node.size > LARGE
            && self.0.insert((Rc::as_ptr(&formula.node), formula.positive), formula.clone()).is_some()
    }
}

/// A cache of what each large subformula evaluated to. Subformulas are shared, so without it one could be evaluated
/// exponentially many times. The key is the formula's address, so the formulas must outlive the cache.
#[derive(Default)]
pub(super) struct TruthCache(FxHashMap<*const FormulaNode, Option<bool>>);

/// How often the solver has failed to satisfy each "or" clause. It tries the clauses that fail most often first.
#[derive(Default)]
pub(super) struct FailureCounts(FxHashMap<(*const FormulaNode, bool), (Formula, usize)>);

impl FailureCounts {
    pub fn note(&mut self, clause: &Formula) {
        // The key is the clause's address. A clone of the clause is stored with the count, so that the clause is not
        // freed and its address given to another.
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
