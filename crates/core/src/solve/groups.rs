//! Sorts formulas into groups that cannot affect each other.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::formula::Formula;
use super::var::Var;

#[derive(Default)]
pub(super) struct Group {
    pub formulas: Vec<Formula>,
    /// The variables that the group's formulas depend on. No other group depends on any of them.
    pub variables: Vec<Var>,
}

/// Groups the formulas that share variables. Each formula is given with the variables that it depends on. The formulas
/// of a group stay in order, and the group of the last formula comes last.
pub(super) fn independent_groups(formulas: impl Iterator<Item = (Formula, Vec<Var>)>) -> Vec<Group> {
    let formulas: Vec<_> = formulas.collect();
    // This is a union-find forest: each formula points to a later one of its group, and the last one to itself.
    let mut later: Vec<usize> = (0..formulas.len()).collect();
    let mut first_reader = FxHashMap::default();
    for (at, (_, variables)) in formulas.iter().enumerate() {
        for var in variables {
            let last = last_of(&mut later, *first_reader.entry(*var).or_insert(at));
            later[last] = at;
        }
    }
    let mut groups = BTreeMap::<usize, Group>::new();
    for (at, (formula, variables)) in formulas.into_iter().enumerate() {
        let group = groups.entry(last_of(&mut later, at)).or_default();
        group.formulas.push(formula);
        group.variables.extend(variables);
    }
    groups.into_values().collect()
}

fn last_of(later: &mut [usize], mut at: usize) -> usize {
    while later[at] != at {
        later[at] = later[later[at]];
        at = later[at];
    }
    at
}
