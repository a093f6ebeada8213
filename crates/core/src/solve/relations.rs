//! Chooses values that satisfy conditions between variables: linear inequalities, and equal or different texts.

use num_traits::{Signed, Zero};
use rustc_hash::FxHashMap;

use super::domain::{Domain, Point};
use super::elimination::{Eliminated, Row, eliminate};
use super::formula::{Atom, Formula, NumberTest, TextTest};
use super::linear::{Linear, exactly, rounded};
use super::no_value::NoValue;
use super::var::Var;
use super::variables::Variables;
use crate::expr::{Comparison, Number};

pub(super) type Points = FxHashMap<Var, Point>;

/// Why the relations between variables were not satisfied.
pub(super) enum Unsatisfied {
    NoValue(NoValue),
    /// No values were found yet. The solver has to try again under each of these extra conditions, which together cover
    /// every possibility, such as `x = 3`, `x > 3` and `x < 3`.
    Split(Vec<Formula>),
}

pub(super) fn atom_holds<'a>(atom: &Atom, point: impl Fn(Var) -> &'a Point) -> bool {
    match atom {
        Atom::Test(var, test) => point(*var).passes(test),
        Atom::Linear(sum, comparison) => {
            comparison.accepts(sum.given(|var| Some(point(var).number)).constant.cmp(&Zero::zero()))
        }
        Atom::SameText(a, b) => point(*a).text == point(*b).text,
    }
}

pub(super) struct Relations<'a> {
    pub variables: &'a Variables,
    pub domains: &'a FxHashMap<Var, Domain>,
    pub literals: &'a [Formula],
}

impl Relations<'_> {
    /// Changes the variables' values in `points` so that every condition between variables, such as `x < y`, holds.
    pub fn satisfy(&self, points: &mut Points) -> Result<(), Unsatisfied> {
        let broken = |points: &Points, linear: bool| {
            self.atoms().find(|(atom, truth)| {
                matches!(atom, Atom::Linear(..)) == linear && atom_holds(atom, |var| &points[&var]) != *truth
            })
        };
        if broken(points, true).is_some() {
            self.choose_numbers(points)?;
        }
        match broken(points, false) {
            Some((Atom::SameText(a, b), same)) => Err(self.split_texts(*a, *b, same, points)),
            _ => Ok(()),
        }
    }

    fn atoms(&self) -> impl Iterator<Item = (&Atom, bool)> {
        self.literals.iter().filter_map(Formula::as_literal)
    }

    fn rows(&self) -> Vec<Row> {
        let row = |sum: Linear, comparison| Row {
            sum: if matches!(comparison, Comparison::Less | Comparison::AtMost) {
                sum
            } else {
                Linear::default().minus(&sum)
            },
            strict: matches!(comparison, Comparison::Less | Comparison::Greater),
        };
        let mut rows = Vec::new();
        for (atom, truth) in self.atoms() {
            if let Atom::Linear(sum, comparison) = atom {
                rows.push(row(
                    sum.given(|var| self.domains[&var].numbers.single()),
                    if truth { *comparison } else { comparison.negated() },
                ));
            }
        }
        let vars: std::collections::BTreeSet<Var> = rows.iter().flat_map(|row| row.sum.terms.keys()).copied().collect();
        for var in vars {
            let numbers = &self.domains[&var].numbers;
            for (bound, inclusive) in [(numbers.low, Comparison::AtLeast), (numbers.high, Comparison::AtMost)] {
                rows.extend(bound.map(|bound| Row {
                    strict: bound.exclusive,
                    ..row(Linear::variable(var).minus(&Linear::number(bound.value)), inclusive)
                }));
            }
        }
        rows
    }

    fn choose_numbers(&self, points: &mut Points) -> Result<(), Unsatisfied> {
        let order = match eliminate(self.rows(), self.variables) {
            Eliminated::Order(order) => order,
            Eliminated::Impossible => return Err(Unsatisfied::NoValue(NoValue::Impossible)),
            Eliminated::TooMany => return Err(Unsatisfied::NoValue(NoValue::NotFound)),
        };
        for (var, rows) in order {
            let mut numbers = self.domains[&var].numbers.clone();
            let mut emptied_at = None;
            for row in rows {
                let rest = row.sum.given(|other| (other != var).then(|| points[&other].number));
                let (upper, limit) = (rest.terms[&var].is_positive(), -&rest.constant / &rest.terms[&var]);
                let exact = exactly(&limit);
                let value = exact.or_else(|| rounded(&limit, !upper)).ok_or(Unsatisfied::NoValue(NoValue::NotFound))?;
                // A limit such as `x <= 1/3` has no exact decimal, and was rounded above to 0.333333333. The solver
                // tends to pick the limit itself, so the bound is made strict, and it picks a shorter number such as
                // 0.33 instead. A variable that must be a multiple of some step does not need this.
                let strict = if exact.is_some() { row.strict } else { numbers.step.is_none() };
                let comparison = if strict { Comparison::Less } else { Comparison::AtMost };
                if !numbers
                    .narrow(NumberTest::Compare(if upper { comparison } else { comparison.mirrored() }, value), true)
                {
                    emptied_at = Some((value, row));
                    break;
                }
            }
            if let Some((value, row)) = emptied_at {
                return Err(self.split_numbers(var, value, &row, points));
            }
            let number =
                self.variables[var].preference.number_in(&numbers).ok_or(Unsatisfied::NoValue(NoValue::NotFound))?;
            points.entry(var).and_modify(|point| point.number = number);
        }
        Ok(())
    }

    /// Called when the inequality `row` leaves `var` no allowed value, as when an integer would have to be 2.5. It
    /// returns three cases to try: `var` is equal to, above or below `limit`. If one of these is already known to hold,
    /// trying them would make no progress. The cases then compare another variable of `row` with its current value
    /// instead.
    fn split_numbers(&self, var: Var, limit: Number, row: &Row, points: &Points) -> Unsatisfied {
        let cuts = |var: Var, at: Number| {
            let tests = [
                NumberTest::Is(at),
                NumberTest::Compare(Comparison::Greater, at),
                NumberTest::Compare(Comparison::Less, at),
            ];
            let numbers = &self.domains[&var].numbers;
            tests
                .iter()
                .all(|test| numbers.decides(*test) != Some(true))
                .then(|| tests.map(|test| Formula::number(var, test)).to_vec())
        };
        let others = row.sum.terms.keys().filter(|other| **other != var).map(|other| (*other, points[other].number));
        let cut = [(var, limit)].into_iter().chain(others).find_map(|(var, at)| cuts(var, at));
        cut.map_or(Unsatisfied::NoValue(NoValue::NotFound), Unsatisfied::Split)
    }

    /// The variables whose text must equal that of `var`, including `var` itself.
    fn equals_of(&self, var: Var) -> Vec<Var> {
        let mut class = vec![var];
        while let Some(next) = self.atoms().find_map(|literal| match literal {
            (Atom::SameText(a, b), true) if class.contains(a) != class.contains(b) => {
                Some(if class.contains(a) { *b } else { *a })
            }
            _ => None,
        }) {
            class.push(next);
        }
        class
    }

    fn split_texts(&self, a: Var, b: Var, same: bool, points: &Points) -> Unsatisfied {
        let class = self.equals_of(a);
        let is_contradictory = self
            .atoms()
            .any(|literal| matches!(literal, (Atom::SameText(a, b), false) if class.contains(a) && class.contains(b)));
        let mut shared = self.domains[&a].texts.clone();
        if is_contradictory || !class[1..].iter().all(|other| shared.intersect(&self.domains[other].texts)) {
            return Unsatisfied::NoValue(NoValue::Impossible);
        }
        let is = |var: Var, text: &crate::expr::Text| Formula::text(var, TextTest::Is(text.clone()));
        if !same {
            let text = &points[&a].text;
            return Unsatisfied::Split(vec![!is(b, text), !is(a, text)]);
        }
        match self.variables[a].preference.text_in(&shared) {
            Ok(text) => Unsatisfied::Split(
                [true, false].map(|truth| Formula::all(class.iter().map(|var| is(*var, &text).being(truth)))).to_vec(),
            ),
            Err(none) => Unsatisfied::NoValue(none),
        }
    }
}
