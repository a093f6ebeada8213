//! Keeps a stack of conditions, together with values that satisfy them all.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::domain::Point;
use super::formula::{Formula, SeenFormulas};
use super::lower::Lowering;
use super::no_value::NoValue;
use super::obstacle::{Obstacle, known_obstacle, obstacle_in};
use super::relations::atom_holds;
use super::solution::{Solution, SolutionBuilder};
use super::terms::{identity, terms_in};
use super::var::Var;
use super::{case_split, try_values};
use crate::expr::Value;

/// The solver's budget for one condition, counted in evaluations of simple tests such as `x < 5`. When it runs out, the
/// answer is unknown.
const FUEL: usize = 4_000_000;
/// The smaller budget for a condition that is only wanted if it is easy to solve, counted in evaluations of simple
/// tests such as `x < 5`. No condition gets less than this.
const LITTLE_FUEL: usize = 60_000;
/// Converts the work of trying values into the solver's budget: evaluating one term takes about as long as this many
/// simple tests such as `x < 5`.
const TRIAL_COST: usize = 8;
/// Converts the solver's work into a search's budget: one step of a search takes about as long as this many simple
/// tests such as `x < 5`.
const TESTS_PER_STEP: usize = 100;

#[derive(Clone, Debug, PartialEq)]
pub enum Feasibility {
    Possible,
    /// Exact reasoning has shown that the conditions cannot all hold.
    Impossible,
    Unknown(Obstacle),
}

/// A solver to which conditions are added one at a time. Each condition has a label `L`, which [`Solver::clash`] uses
/// to report the conditions that contradict each other.
pub struct Solver<L> {
    lowering: Lowering,
    /// The conditions so far, in order, by the id of each condition's term.
    assumed: IndexMap<u64, Assumed<L>, FxBuildHasher>,
    clauses: Vec<Clause>,
    /// For each variable, the indexes in `clauses` of the formulas that mention it.
    readers: Vec<Vec<usize>>,
    /// The current value of each variable, by its index. It is `None` for one that no condition has mentioned yet.
    points: Vec<Option<Point>>,
    /// The earlier values of the variables that were changed, for [`Solver::rewind`] to restore.
    undo: Vec<(Var, Option<Point>)>,
    /// The index of the first condition that got no sure answer, with the reason.
    doubt: Option<(usize, Obstacle)>,
    /// Values to try first on opaque code.
    promising: Vec<Value>,
    /// Whether values are tried on conditions that cannot be solved exactly. A search that only looks for a proof turns
    /// this off, and such a condition then counts as possible unless exact reasoning rules it out.
    pub tries_values: bool,
    /// Once the [effort](Self::effort) reaches this limit, the solver gives up on any condition that takes much work.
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
    /// The index of the condition that this formula is part of. It is `None` for a formula that only defines a
    /// variable, such as a rounded value.
    owner: Option<usize>,
}

/// A point in the stack of conditions that the solver can rewind to.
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
            promising: Vec::new(),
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
        self.promising.extend(values);
    }

    /// The work done so far, in units that each take about as long as a step of a search.
    pub fn effort(&self) -> usize {
        self.effort / TESTS_PER_STEP
    }

    /// The budget for the next condition, in evaluations of simple tests. It gets only a share of the effort that is
    /// left, since the search may find a route that avoids a hard condition.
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
            for var in clause.formula.vars() {
                self.readers[var.0].pop();
            }
        }
        for (var, point) in self.undo.drain(mark.undo..).rev() {
            self.points[var.0] = point;
        }
    }

    pub fn conditions(&self) -> impl DoubleEndedIterator<Item = &Value> {
        self.assumed.values().map(|assumed| &assumed.condition)
    }

    /// If the solver answered "unknown" for one of the conditions so far, the reason for the first such answer.
    pub fn doubt(&self) -> Option<&Obstacle> {
        self.doubt.as_ref().map(|(_, obstacle)| obstacle)
    }

    /// Adds the condition that a value is `true`. An impossible condition is not kept.
    pub fn assume(&mut self, condition: &Value, label: L) -> Feasibility {
        if !condition.is_term() {
            return if condition.is_true() { Feasibility::Possible } else { Feasibility::Impossible };
        }
        if self.assumed.contains_key(&identity(condition)) {
            return Feasibility::Possible;
        }
        let mark = self.mark();
        let obstacle = match self.add(condition, label).and_then(|()| self.satisfy_clauses(mark.clauses)) {
            Err(NoValue::Impossible) => {
                self.rewind(mark);
                return Feasibility::Impossible;
            }
            Err(NoValue::NotFound) if !self.tries_values || self.doubt.is_some() => Obstacle::Budget,
            Err(NoValue::NotFound) => {
                // The solver found no values for this condition, so it is marked as inexact. From now on, each solution
                // is checked against it, and other values are tried if it is false.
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

    /// Whether exact reasoning fails to rule a condition out. No values are tried on the condition, and it is not kept.
    pub fn may_hold(&mut self, condition: &Value, label: L) -> bool {
        let mark = self.mark();
        let ruled_out = matches!(
            self.add(condition, label).and_then(|()| self.satisfy_clauses(mark.clauses)),
            Err(NoValue::Impossible)
        );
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

    /// Runs `work` with a small budget for each condition. A condition that needs more comes out as unknown.
    pub fn with_small_budget<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let fuel = std::mem::replace(&mut self.fuel, LITTLE_FUEL);
        let result = work(self);
        self.fuel = fuel;
        result
    }

    /// Explains why `condition` is impossible. It returns the labels of a minimal set of conditions that contradict
    /// each other, including `label` itself.
    pub fn clash(&mut self, condition: &Value, label: L) -> Vec<L> {
        let mark = self.mark();
        let mut needed = Vec::new();
        if self.add(condition, label).is_ok() {
            let group = self.group(mark.clauses..self.clauses.len());
            needed =
                group.iter().filter_map(|at| self.clauses[*at].owner).filter(|owner| *owner < mark.assumed).collect();
            needed.dedup();
            // To shrink the set, a block of conditions is dropped whenever the rest still contradict each other. Older
            // conditions go first, and the size of the blocks is halved on each pass.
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
                    match case_split::solve(&self.lowering.variables, formulas.collect(), self.fuel(), &mut self.effort)
                    {
                        Err(NoValue::Impossible) => needed = rest,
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

    /// Concrete values that satisfy every condition, for the terms in `roots`, each of which stands for a whole input
    /// or reply.
    pub fn model(&mut self, roots: &[Value]) -> Result<Solution, Obstacle> {
        let mut solution = Solution::default();
        let mut builder = SolutionBuilder { variables: &mut self.lowering.variables, points: &self.points };
        for root in roots {
            builder.add(&mut solution, root);
        }
        if self.doubt.is_none() && !self.assumed.values().any(|assumed| assumed.inexact) {
            return Ok(solution);
        }
        let conditions: Vec<&Value> = self.assumed.values().map(|assumed| &assumed.condition).collect();
        for term in terms_in(&conditions) {
            builder.add(&mut solution, term);
        }
        let work = std::cell::Cell::new(0);
        let max_work = self.fuel() / TRIAL_COST;
        let repaired = try_values::repair(&mut solution, &conditions, &mut self.promising, &work, max_work);
        self.effort += TRIAL_COST * work.get();
        repaired.map_err(obstacle_in)?;
        Ok(solution)
    }

    /// Computes a value that holds terms, using data that satisfies the conditions so far.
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
        let (mut own, mut axioms) = (SeenFormulas::default(), SeenFormulas::default());
        while let Some((formula, owner)) = pending.pop() {
            let seen = if owner.is_some() { &mut own } else { &mut axioms };
            if seen.is_repeat(&formula) {
                continue;
            }
            if formula.as_constant() == Some(false) {
                return Err(NoValue::Impossible);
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

    /// Finds values for the clauses from index `first` on. Nothing is solved if the current values satisfy them.
    fn satisfy_clauses(&mut self, first: usize) -> Result<(), NoValue> {
        let changed_preferences = std::mem::take(&mut self.lowering.variables.changed_preferences);
        let mut unsatisfied = Vec::new();
        for at in first..self.clauses.len() {
            let formula = self.clauses[at].formula.clone();
            let mut stale = false;
            for &var in formula.vars() {
                if self.points[var.0].is_some() {
                    stale |= changed_preferences.contains(&var);
                } else if let Some(usual) = self.lowering.variables.usual(var).cloned() {
                    self.set(var, usual);
                }
            }
            let point = |var: Var| self.points[var.0].as_ref();
            let chosen = formula.vars().iter().all(|var| point(*var).is_some());
            let mut holds = |atom: &_| Some(atom_holds(atom, |var| point(var).expect("every variable has a value")));
            if stale || !chosen || formula.truth(&mut holds) != Some(true) {
                unsatisfied.push(at);
            }
        }
        if !unsatisfied.is_empty() {
            let formulas = self.group(unsatisfied).into_iter().map(|at| self.clauses[at].formula.clone());
            for (var, point) in
                case_split::solve(&self.lowering.variables, formulas.collect(), self.fuel(), &mut self.effort)?
            {
                self.set(var, point);
            }
        }
        Ok(())
    }

    fn set(&mut self, var: Var, point: Point) {
        self.undo.push((var, self.points[var.0].replace(point)));
    }

    /// The indexes of these formulas in `self.clauses`, and of all that are linked to them by a chain of shared
    /// variables, in order.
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
