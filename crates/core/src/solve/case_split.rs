//! Finds values that make boolean formulas true, by backtracking. Each variable first gets its preferred value among
//! those still allowed, such as 35 for an `age`. Only if these values make an "or" clause false are the clause's
//! alternatives tried in turn. Formulas that share no variable are solved separately.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::domain::Domain;
use super::formula::{Atom, FailureCounts, Formula, SeenFormulas, TruthCache};
use super::groups::{Group, independent_groups};
use super::no_value::NoValue;
use super::relations::{Points, Relations, Unsatisfied, atom_holds};
use super::var::Var;
use super::variables::Variables;

/// What picking a value for one variable costs from the solver's budget. The unit is one evaluation of a simple test
/// such as `x < 5`.
const PICK_COST: usize = 20;
/// What satisfying one relation between variables, such as `x < y`, costs from the solver's budget. The unit is one
/// evaluation of a simple test such as `x < 5`.
const RELATION_COST: usize = 1_000;
/// Solving a relation such as `2x = 3y` may require an integer to be 2.5. The solver then splits that variable's range
/// in parts, and tries again in each. After this many nested splits it gives up, and reports that it found no value.
const MAX_CUTS: usize = 24;

#[derive(Clone, Default)]
struct SearchState {
    /// The values that each variable of the problem may still take.
    domains: FxHashMap<Var, Domain>,
    /// The value picked for each variable. An entry is removed when the variable's allowed values are narrowed, so that
    /// it is picked again.
    picked: Points,
    relations: Vec<Formula>,
    /// The "or" formulas that must hold, and for which more than one alternative is still possible.
    clauses: Vec<Formula>,
    cuts: usize,
}

/// Finds values for the variables of `formulas` that make them all true. It gives up after about `fuel` evaluations of
/// simple tests such as `x < 5`, and adds what it spends to `effort`.
pub(super) fn solve(
    variables: &Variables,
    formulas: Vec<Formula>,
    fuel: usize,
    effort: &mut usize,
) -> Result<Points, NoValue> {
    let mut state = SearchState::default();
    for var in formulas.iter().flat_map(Formula::vars) {
        state.domains.entry(*var).or_insert_with(|| variables[*var].domain.clone());
    }
    let mut search = CaseSearch { variables, fuel, spent: 0, failures: FailureCounts::default() };
    let points = search.solve(state, formulas);
    *effort += search.spent;
    points
}

struct CaseSearch<'a> {
    variables: &'a Variables,
    fuel: usize,
    spent: usize,
    failures: FailureCounts,
}

impl CaseSearch<'_> {
    fn solve(&mut self, mut state: SearchState, facts: Vec<Formula>) -> Result<Points, NoValue> {
        self.propagate(&mut state, facts)?;
        self.spent += state.domains.len() * PICK_COST + state.relations.len() * RELATION_COST;
        for (var, domain) in &state.domains {
            if !state.picked.contains_key(var) {
                state.picked.insert(*var, domain.pick(&self.variables[*var].preference)?);
            }
        }
        let mut points = state.picked.clone();
        let relations = Relations { variables: self.variables, domains: &state.domains, literals: &state.relations };
        match relations.satisfy(&mut points) {
            Err(Unsatisfied::NoValue(none)) => Err(none),
            Err(Unsatisfied::Split(_)) if state.cuts >= MAX_CUTS => Err(NoValue::NotFound),
            Err(Unsatisfied::Split(cases)) => {
                state.cuts += 1;
                self.first_of(&state, cases)
            }
            Ok(()) => self.split_on_broken_clause(state, points),
        }
    }

    /// Finds an "or" clause that is false for the picked values `points`, and solves again with each of its
    /// alternatives assumed in turn. If no clause is false, it returns `points`. The clause that has failed most often
    /// is taken first: if it cannot hold at all, that is then found once, and not again for each choice in the other
    /// clauses.
    fn split_on_broken_clause(&mut self, mut state: SearchState, points: Points) -> Result<Points, NoValue> {
        let mut order: Vec<usize> = (0..state.clauses.len()).collect();
        order.sort_by_cached_key(|at| Reverse(self.failures.of(&state.clauses[*at])));
        let mut holds = |atom: &Atom| Some(atom_holds(atom, |var| &points[&var]));
        let mut known = TruthCache::default();
        let is_broken = |at: &usize| state.clauses[*at].cached_truth(&mut holds, &mut known) == Some(false);
        let Some(broken) = order.into_iter().find(is_broken) else {
            return Ok(points);
        };
        let groups = self.groups(&state);
        if groups.len() > 1 {
            return self.solve_groups(&state, groups, points);
        }
        let clause = state.clauses.remove(broken);
        self.first_of(&state, clause.parts().collect()).inspect_err(|_| self.failures.note(&clause))
    }

    /// Sorts the remaining formulas into groups that share no variable, and so can be solved separately. A test whose
    /// result is already certain, such as `x > 0` when `x` must be at least 5, does not count as a use of its variable.
    fn groups(&mut self, state: &SearchState) -> Vec<Group> {
        let formulas = state.relations.iter().chain(&state.clauses);
        independent_groups(formulas.map(|formula| (formula.clone(), self.open_variables(formula, &state.domains))))
    }

    fn open_variables(&mut self, formula: &Formula, domains: &FxHashMap<Var, Domain>) -> Vec<Var> {
        let mut open = Vec::new();
        formula.truth(&mut |atom| {
            self.spent += 1;
            match atom {
                Atom::Test(var, test) if let Some(truth) = domains[var].decides(test) => return Some(truth),
                Atom::Test(var, _) => open.push(*var),
                Atom::Linear(sum, _) => open.extend(sum.terms.keys()),
                Atom::SameText(a, b) => open.extend([*a, *b]),
            }
            None
        });
        open
    }

    /// Solves separately each group of formulas that the picked values `points` do not satisfy yet. The group with the
    /// newest formula goes first, since it is the likeliest to have no solution.
    fn solve_groups(&mut self, state: &SearchState, groups: Vec<Group>, mut points: Points) -> Result<Points, NoValue> {
        let mut is_unsure = false;
        for Group { formulas, variables } in groups.into_iter().rev() {
            let mut holds = |atom: &Atom| Some(atom_holds(atom, |var| &points[&var]));
            if formulas.iter().all(|formula| formula.truth(&mut holds) == Some(true)) {
                continue;
            }
            let mut part = SearchState { cuts: state.cuts, ..SearchState::default() };
            for var in formulas.iter().flat_map(Formula::vars) {
                part.domains.entry(*var).or_insert_with(|| state.domains[var].clone());
                part.picked.entry(*var).or_insert_with(|| state.picked[var].clone());
            }
            (part.relations, part.clauses) = formulas.into_iter().partition(|formula| formula.as_literal().is_some());
            match self.solve(part, Vec::new()) {
                Ok(mut own) => points.extend(variables.iter().filter_map(|var| own.remove_entry(var))),
                Err(NoValue::Impossible) => return Err(NoValue::Impossible),
                Err(NoValue::NotFound) => is_unsure = true,
            }
        }
        if is_unsure { Err(NoValue::NotFound) } else { Ok(points) }
    }

    fn first_of(&mut self, state: &SearchState, cases: Vec<Formula>) -> Result<Points, NoValue> {
        let (mut refuted, mut reason) = (Vec::new(), NoValue::Impossible);
        for case in cases {
            if self.truth(&case, &state.domains, &mut TruthCache::default()) == Some(false) {
                continue;
            }
            match self.solve(state.clone(), refuted.iter().chain([&case]).cloned().collect()) {
                Ok(points) => return Ok(points),
                Err(NoValue::Impossible) => refuted.push(!case),
                Err(NoValue::NotFound) if self.spent > self.fuel => return Err(NoValue::NotFound),
                Err(NoValue::NotFound) => reason = NoValue::NotFound,
            }
        }
        Err(reason)
    }

    fn truth(&mut self, formula: &Formula, domains: &FxHashMap<Var, Domain>, known: &mut TruthCache) -> Option<bool> {
        let mut decide = |atom: &Atom| {
            self.spent += 1;
            match atom {
                Atom::Test(var, test) => domains[var].decides(test),
                _ => None,
            }
        };
        formula.cached_truth(&mut decide, known)
    }

    /// Records that the formulas `facts` are true. Whenever that leaves an "or" clause with only one possible
    /// alternative, that alternative is recorded as true too (unit propagation).
    fn propagate(&mut self, state: &mut SearchState, mut facts: Vec<Formula>) -> Result<(), NoValue> {
        let mut seen = SeenFormulas::default();
        while !facts.is_empty() {
            facts.reverse();
            while let Some(fact) = facts.pop() {
                match fact.as_literal() {
                    Some((Atom::Test(var, test), truth)) => {
                        state.picked.remove(var);
                        if !state.domains.get_mut(var).is_some_and(|domain| domain.narrow(test, truth)) {
                            return Err(NoValue::Impossible);
                        }
                    }
                    Some(_) => state.relations.push(fact),
                    None if seen.is_repeat(&fact) => {}
                    None if fact.is_conjunction() => facts.extend(fact.parts().rev()),
                    None => state.clauses.push(fact),
                }
            }
            let (clauses, mut known) = (std::mem::take(&mut state.clauses), TruthCache::default());
            for clause in &clauses {
                if self.spent > self.fuel {
                    return Err(NoValue::NotFound);
                }
                let (mut open, mut count, mut satisfied) = (None, 0, false);
                for part in clause.parts() {
                    match self.truth(&part, &state.domains, &mut known) {
                        Some(true) => satisfied = true,
                        Some(false) => {}
                        None => (open, count) = (Some(part), count + 1),
                    }
                    if satisfied {
                        break;
                    }
                }
                match open {
                    _ if satisfied => {}
                    None => {
                        self.failures.note(clause);
                        return Err(NoValue::Impossible);
                    }
                    Some(only) if count == 1 => facts.push(only),
                    Some(_) => state.clauses.push(clause.clone()),
                }
            }
        }
        Ok(())
    }
}
