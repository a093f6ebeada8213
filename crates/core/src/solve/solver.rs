//! A stack of conditions, and values that satisfy them all.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::domain::Point;
use super::formula::{Formula, Seen, Var};
use super::lower::Lowering;
use super::obstacle::{Obstacle, known_obstacle, obstacle_in};
use super::relations::atom_holds;
use super::solution::{Assembly, Solution};
use super::texts::NoValue;
use super::variables::identity;
use super::{split, trial};
use crate::expr::Value;

/// How many atoms may be tested for one condition, and for one that is only worth having if it comes easily.
const FUEL: usize = 4_000_000;
const LITTLE_FUEL: usize = 60_000;
/// Evaluating a term for a trial takes about as long as testing so many atoms.
const TRIAL_COST: usize = 8;
/// So does a step of a search.
const TESTS_PER_STEP: usize = 100;

#[derive(Clone, Debug, PartialEq)]
pub enum Feasibility {
    Possible,
    /// By exact reasoning.
    Impossible,
    Unknown(Obstacle),
}

/// Each condition carries a label `L`, by which a clash names it.
pub struct Solver<L> {
    lowering: Lowering,
    /// By the id of each condition.
    assumed: IndexMap<u64, Assumed<L>, FxBuildHasher>,
    clauses: Vec<Clause>,
    /// For each variable, the clauses that read it, and its value if there are any.
    readers: Vec<Vec<usize>>,
    points: Vec<Option<Point>>,
    undo: Vec<(Var, Option<Point>)>,
    /// The first condition that got no sure answer, with the reason.
    doubt: Option<(usize, Obstacle)>,
    /// Values to try first on opaque code.
    lucky: Vec<Value>,
    /// Whether values are tried on conditions that cannot be solved exactly. A search that only looks for a proof
    /// turns this off, and such a condition is then possible unless exact reasoning rules it out.
    pub tries_values: bool,
    /// Once its [effort](Self::effort) comes to this, it only does what takes little work.
    pub effort_limit: usize,
    fuel: usize,
    effort: usize,
}

struct Assumed<L> {
    condition: Value,
    label: L,
    inexact: bool,
}

struct Clause {
    formula: Formula,
    /// The condition that it is part of; `None` for an axiom.
    owner: Option<usize>,
}

#[derive(Clone, Copy)]
pub struct Mark {
    assumed: usize,
    clauses: usize,
    undo: usize,
}

impl<L> Default for Solver<L> {
    fn default() -> Self {
        Self {
            lowering: Lowering::default(),
            assumed: IndexMap::default(),
            clauses: Vec::new(),
            readers: Vec::new(),
            points: Vec::new(),
            undo: Vec::new(),
            doubt: None,
            lucky: Vec::new(),
            tries_values: true,
            effort_limit: usize::MAX,
            fuel: FUEL,
            effort: 0,
        }
    }
}

impl<L: Clone> Solver<L> {
    /// Offers values to try on opaque code.
    pub fn suggest(&mut self, values: impl IntoIterator<Item = Value>) {
        self.lucky.extend(values);
    }

    /// The work done so far, in units that each take about as long as a step of a search.
    pub fn effort(&self) -> usize {
        self.effort / TESTS_PER_STEP
    }

    /// One hard condition is not to use up all that is left, since there may be a way round it.
    fn fuel(&self) -> usize {
        let left = self.effort_limit.saturating_sub(self.effort()) / 8;
        left.saturating_mul(TESTS_PER_STEP).clamp(LITTLE_FUEL, self.fuel)
    }

    pub fn mark(&self) -> Mark {
        Mark { assumed: self.assumed.len(), clauses: self.clauses.len(), undo: self.undo.len() }
    }

    /// Forgets every condition since the mark.
    pub fn rewind(&mut self, mark: Mark) {
        self.assumed.truncate(mark.assumed);
        self.doubt.take_if(|(at, _)| *at >= mark.assumed);
        for clause in self.clauses.drain(mark.clauses..) {
            clause.formula.vars().iter().for_each(|var| _ = self.readers[var.0].pop());
        }
        for (var, point) in self.undo.drain(mark.undo..).rev() {
            self.points[var.0] = point;
        }
    }

    pub fn conditions(&self) -> impl DoubleEndedIterator<Item = &Value> {
        self.assumed.values().map(|assumed| &assumed.condition)
    }

    /// Why the conditions so far may have no witness after all.
    pub fn doubt(&self) -> Option<&Obstacle> {
        self.doubt.as_ref().map(|(_, obstacle)| obstacle)
    }

    /// Adds the condition that a value is `true`. One that is impossible is not kept.
    pub fn assume(&mut self, condition: &Value, label: L) -> Feasibility {
        if !condition.is_term() {
            return if condition.is_true() { Feasibility::Possible } else { Feasibility::Impossible };
        }
        if self.assumed.contains_key(&identity(condition)) {
            return Feasibility::Possible;
        }
        let mark = self.mark();
        let obstacle = match self.add(condition, label).and_then(|()| self.settle(mark.clauses)) {
            Err(NoValue::Exists) => {
                self.rewind(mark);
                return Feasibility::Impossible;
            }
            Err(NoValue::Found) if !self.tries_values || self.doubt.is_some() => Obstacle::Budget,
            Err(NoValue::Found) => {
                // The present values break it, so every model has to be mended by trying others.
                self.assumed[mark.assumed].inexact = true;
                match self.model(&[]) {
                    Ok(_) => return Feasibility::Possible,
                    Err(_) => known_obstacle(condition).unwrap_or(Obstacle::Budget),
                }
            }
            Ok(()) if !self.tries_values || !self.assumed[mark.assumed].inexact || self.doubt.is_some() => {
                return Feasibility::Possible;
            }
            Ok(()) => match self.model(&[]) {
                Ok(_) => return Feasibility::Possible,
                Err(obstacle) => obstacle,
            },
        };
        self.doubt.get_or_insert((mark.assumed, obstacle.clone()));
        Feasibility::Unknown(obstacle)
    }

    /// Whether exact reasoning leaves room for a condition. No values are tried on it, and it is not kept.
    pub fn may_hold(&mut self, condition: &Value, label: L) -> bool {
        let mark = self.mark();
        let ruled_out =
            matches!(self.add(condition, label).and_then(|()| self.settle(mark.clauses)), Err(NoValue::Exists));
        self.rewind(mark);
        !ruled_out
    }

    /// Adds the condition only if it surely can hold.
    pub fn assume_if_possible(&mut self, condition: &Value, label: L) -> bool {
        let mark = self.mark();
        let possible = self.assume(condition, label) == Feasibility::Possible;
        if !possible {
            self.rewind(mark);
        }
        possible
    }

    /// Does something that is not worth much work. What takes more is unknown.
    pub fn briefly<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let fuel = std::mem::replace(&mut self.fuel, LITTLE_FUEL);
        let result = work(self);
        self.fuel = fuel;
        result
    }

    /// The labels of a smallest set of conditions with which an impossible `condition` cannot hold.
    pub fn clash(&mut self, condition: &Value, label: L) -> Vec<L> {
        let mark = self.mark();
        let mut needed = Vec::new();
        if self.add(condition, label).is_ok() {
            let group = self.group(mark.clauses..self.clauses.len());
            needed =
                group.iter().filter_map(|at| self.clauses[*at].owner).filter(|owner| *owner < mark.assumed).collect();
            needed.dedup();
            // Conditions are dropped in runs that halve, oldest first, for as long as the rest still clash.
            let mut run = needed.len();
            while run > 0 {
                let mut at = 0;
                while at < needed.len() {
                    let rest = [&needed[..at], needed.get(at + run..).unwrap_or_default()].concat();
                    let kept = |clause: &&Clause| {
                        clause.owner.is_none_or(|owner| owner >= mark.assumed || rest.binary_search(&owner).is_ok())
                    };
                    let formulas =
                        group.iter().map(|at| &self.clauses[*at]).filter(kept).map(|clause| clause.formula.clone());
                    match split::solve(&self.lowering.variables, formulas.collect(), self.fuel(), &mut self.effort) {
                        Err(NoValue::Exists) => needed = rest,
                        _ => at += run,
                    }
                }
                run /= 2;
            }
        }
        let labels = needed
            .into_iter()
            .chain(mark.assumed..self.assumed.len())
            .map(|at| self.assumed[at].label.clone())
            .collect();
        self.rewind(mark);
        labels
    }

    /// Values for `roots` that satisfy every condition.
    pub fn model(&mut self, roots: &[Value]) -> Result<Solution, Obstacle> {
        let mut model = Solution::default();
        let mut assembly = Assembly { variables: &mut self.lowering.variables, points: &self.points };
        roots.iter().for_each(|root| assembly.add(&mut model, root));
        if self.doubt.is_none() && !self.assumed.values().any(|assumed| assumed.inexact) {
            return Ok(model);
        }
        let conditions: Vec<&Value> = self.assumed.values().map(|assumed| &assumed.condition).collect();
        for term in terms_in(&conditions) {
            assembly.add(&mut model, term);
        }
        let work = std::cell::Cell::new(0);
        let max_work = self.fuel() / TRIAL_COST;
        let repaired = trial::repair(&mut model, &conditions, &mut self.lucky, &work, max_work);
        self.effort += TRIAL_COST * work.get();
        repaired.map_err(obstacle_in)?;
        Ok(model)
    }

    /// What a value would be, with the values that satisfy the conditions so far.
    pub fn example_of(&mut self, value: &Value) -> Result<Value, Obstacle> {
        let terms: Vec<Value> = terms_in(&[value]).into_iter().cloned().collect();
        Ok(self.model(&terms)?.value_of(value))
    }

    fn add(&mut self, condition: &Value, label: L) -> Result<(), NoValue> {
        let formula = self.lowering.holds(condition);
        self.effort += 30 * self.lowering.spent;
        let variables = &self.lowering.variables;
        self.readers.resize_with(variables.len(), Vec::new);
        self.points.resize(variables.len(), None);
        let inexact = formula.vars().iter().any(|var| variables[*var].inexact);
        let mut pending = vec![(formula, Some(self.assumed.len()))];
        self.assumed.insert(identity(condition), Assumed { condition: condition.clone(), label, inexact });
        let (mut own, mut axioms) = (Seen::default(), Seen::default());
        while let Some((formula, owner)) = pending.pop() {
            let seen = if owner.is_some() { &mut own } else { &mut axioms };
            if seen.is_repeat(&formula) {
                continue;
            }
            if formula.as_constant() == Some(false) {
                return Err(NoValue::Exists);
            }
            if formula.is_conjunction() {
                pending.extend(formula.parts().rev().map(|part| (part, owner)));
                continue;
            }
            for var in formula.vars() {
                if self.readers[var.0].is_empty() {
                    pending.extend(variables[*var].axioms.iter().map(|axiom| (axiom.clone(), None)));
                }
                self.readers[var.0].push(self.clauses.len());
            }
            self.clauses.push(Clause { formula, owner });
        }
        Ok(())
    }

    /// Finds values for the clauses from `first` on. Where the present ones do, nothing is solved.
    fn settle(&mut self, first: usize) -> Result<(), NoValue> {
        let restless = std::mem::take(&mut self.lowering.variables.restless);
        let mut unsettled = Vec::new();
        for at in first..self.clauses.len() {
            let formula = self.clauses[at].formula.clone();
            let mut stale = false;
            for &var in formula.vars() {
                if self.points[var.0].is_some() {
                    stale |= restless.contains(&var);
                } else if let Some(usual) = self.lowering.variables.usual(var).cloned() {
                    self.set(var, usual);
                }
            }
            let point = |var: Var| self.points[var.0].as_ref();
            let chosen = formula.vars().iter().all(|var| point(*var).is_some());
            let mut holds = |atom: &_| Some(atom_holds(atom, |var| point(var).expect("every variable has a value")));
            if stale || !chosen || formula.truth(&mut holds) != Some(true) {
                unsettled.push(at);
            }
        }
        if !unsettled.is_empty() {
            let formulas = self.group(unsettled).into_iter().map(|at| self.clauses[at].formula.clone());
            for (var, point) in
                split::solve(&self.lowering.variables, formulas.collect(), self.fuel(), &mut self.effort)?
            {
                self.set(var, point);
            }
        }
        Ok(())
    }

    fn set(&mut self, var: Var, point: Point) {
        self.undo.push((var, self.points[var.0].replace(point)));
    }

    /// These clauses, and all that share a variable with them however indirectly, in order.
    fn group(&self, clauses: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let vars_of = |at: usize| self.clauses[at].formula.vars().iter().copied();
        let mut pending: Vec<Var> = clauses.into_iter().flat_map(vars_of).collect();
        let (mut seen, mut group) = (FxHashSet::default(), FxHashSet::default());
        while let Some(var) = pending.pop() {
            if seen.insert(var) {
                pending.extend(self.readers[var.0].iter().filter(|at| group.insert(**at)).flat_map(|at| vars_of(*at)));
            }
        }
        let mut group: Vec<usize> = group.into_iter().collect();
        group.sort_unstable();
        group
    }
}

/// Every term in these values, once, each before those inside it.
pub(super) fn terms_in<'a>(values: &[&'a Value]) -> Vec<&'a Value> {
    let (mut pending, mut seen, mut terms) = (values.to_vec(), FxHashSet::default(), Vec::new());
    while let Some(value) = pending.pop() {
        if let Value::Term(term) = value {
            if !seen.insert(term.id) {
                continue;
            }
            terms.push(value);
        }
        pending.extend(value.parts());
    }
    terms
}
