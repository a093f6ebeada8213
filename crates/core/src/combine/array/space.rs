//! Knows which rows the constraints allow. When some cells of a row are set, it searches for changes to the other cells
//! that make the row allowed again.

use std::collections::BTreeMap;

use super::formula::Formula;
use super::row::{FREE, Level, Pin, Row};

/// How many choices one search for an allowed row may try. If it runs out, the result is `Refusal::Undecided`.
const MAX_TRIES: usize = 200_000;
// The cost of two slow operations, in the units that limit a search. Asking the solver whether a partly filled row can
// be completed (a "refutal") counts as 20 of the `MAX_TRIES`, and as 10,000 ordinary constraint checks. Evaluating a
// constraint with too many combinations to cache its answers (a "wide test") counts as 400 checks.
const TRIES_OF_A_REFUTAL: usize = 20;
const CHECKS_OF_A_REFUTAL: u64 = 10_000;
const CHECKS_OF_A_WIDE_TEST: u64 = 400;
/// A dead end is a set of choices that no allowed row has together. Those with more choices than this are not
/// remembered for later searches, since they seldom come up again.
const MAX_DEAD_END: usize = 4;

/// Why no rows could be generated.
#[derive(Debug, PartialEq, Eq)]
pub enum Refusal {
    /// No row meets the constraints.
    Contradiction,
    /// The search reached its limit (`MAX_TRIES`) before it could tell whether the constraints allow some combination
    /// of choices.
    Undecided,
    TooManyRows,
    TooManyTuples,
}

/// Why a search found no row.
enum SearchFailure {
    /// No row satisfies the constraints while the listed parameters keep their present choices.
    DeadEnd(Vec<usize>),
    OutOfTries,
}

/// A function that returns `true` if a partly filled row certainly cannot be completed within the constraints. It is
/// needed for constraints such as a sum of many parameters, where trying every combination takes too long.
pub type Refuter<'a> = Box<dyn FnMut(&[Level]) -> bool + 'a>;

pub struct RowSpace<'a> {
    refuter: Refuter<'a>,
    levels: Vec<usize>,
    constraints: Vec<Formula<'a>>,
    /// For each parameter, the constraints that read it.
    readers: Vec<Vec<usize>>,
    /// A cache of sets of (parameter, choice) pairs that earlier searches proved cannot be in one row together. Each
    /// set is stored under each of its pairs, so that it is found whichever of them is set last.
    dead_ends: BTreeMap<Pin, Vec<Vec<Pin>>>,
    /// One complete row that satisfies the constraints, used as a starting point for searches.
    sample: Row,
    /// An undo log: the parameters that the latest search set, each with the choice that it had before.
    trail: Vec<Pin>,
    on_trail: Vec<bool>,
    tries_left: usize,
    /// Whether the search in progress calls `refuter`, the slow check that a partly filled row cannot be completed.
    uses_refuter: bool,
    has_wide_test: bool,
    /// The number of constraint checks so far, as a measure of work. A check that fails or is not cached counts as
    /// several.
    checks: u64,
}

impl<'a> RowSpace<'a> {
    /// Creates the set of rows that satisfy `constraint`. It looks for one such row at once, and returns an error if it
    /// finds none. `levels` says how many choices each parameter has, from 1 to `MAX_ROWS`.
    pub fn new(levels: Vec<usize>, constraint: Formula<'a>, refuter: Refuter<'a>) -> Result<Self, Refusal> {
        let constraints = merge_by_scope(&levels, constraint);
        let mut readers = vec![Vec::new(); levels.len()];
        let mut sample = vec![0; levels.len()];
        for (number, constraint) in constraints.iter().enumerate() {
            let scope = constraint.scope();
            if scope.is_empty() && !constraint.holds(&sample) {
                return Err(Refusal::Contradiction);
            }
            scope.into_iter().for_each(|parameter| readers[parameter].push(number));
        }
        let mut space = Self {
            has_wide_test: !constraints.iter().all(Formula::is_cached),
            uses_refuter: false,
            on_trail: vec![false; levels.len()],
            refuter,
            levels,
            constraints,
            readers,
            dead_ends: BTreeMap::new(),
            sample: Vec::new(),
            trail: Vec::new(),
            tries_left: MAX_TRIES,
            checks: 0,
        };
        let everything: Vec<usize> = (0..space.constraints.len()).collect();
        match space.solve(&mut sample, &[], &everything) {
            Ok(()) => Ok(Self { sample, ..space }),
            Err(SearchFailure::DeadEnd(_)) => Err(Refusal::Contradiction),
            Err(SearchFailure::OutOfTries) => Err(Refusal::Undecided),
        }
    }

    pub fn levels(&self) -> &[usize] {
        &self.levels
    }

    pub fn allows(&self, row: &[Level]) -> bool {
        self.constraints.iter().all(|constraint| constraint.holds(row))
    }

    pub(super) fn sample(&self) -> Row {
        self.sample.clone()
    }

    pub(super) fn checks(&self) -> u64 {
        self.checks
    }

    /// Writes `pins`, which are (parameter, choice) pairs, into a `row` that satisfies the constraints, and changes
    /// other cells as needed so that it still does. `held` is a partly filled row that marks the cells which must not
    /// change. Returns `true` on success, and otherwise `false`, with `row` as it was.
    pub(super) fn fit(&mut self, row: &mut [Level], pins: &[Pin], held: &[Level]) -> Result<bool, Refusal> {
        self.unpin(0).for_each(drop);
        pins.iter().for_each(|&pin| self.pin(row, pin));
        match self.solve(row, held, &[]) {
            Ok(()) => Ok(true),
            Err(failure) => {
                self.back_to(row, 0);
                match failure {
                    SearchFailure::DeadEnd(_) => Ok(false),
                    SearchFailure::OutOfTries => Err(Refusal::Undecided),
                }
            }
        }
    }

    /// The parameters whose cells in `row` were changed by the latest call to `fit`, which edits a row so that it
    /// satisfies the constraints.
    pub(super) fn changed(&self, row: &[Level]) -> impl Iterator<Item = usize> {
        let changed = self.trail.iter().filter(|&&(parameter, before)| row[parameter] != before);
        changed.map(|&(parameter, _)| parameter)
    }

    fn pin(&mut self, row: &mut [Level], (parameter, level): Pin) {
        self.trail.push((parameter, row[parameter]));
        self.on_trail[parameter] = true;
        row[parameter] = level;
    }

    fn unpin(&mut self, keep: usize) -> impl Iterator<Item = Pin> {
        self.trail[keep..].iter().for_each(|&(parameter, _)| self.on_trail[parameter] = false);
        self.trail.drain(keep..)
    }

    fn back_to(&mut self, row: &mut [Level], keep: usize) {
        self.unpin(keep).for_each(|(parameter, before)| row[parameter] = before);
    }

    fn is_pinned(&self, parameter: usize, held: &[Level]) -> bool {
        self.on_trail[parameter] || held.get(parameter).is_some_and(|&level| level != FREE)
    }

    /// Changes cells of `row` until it satisfies the constraints, leaving alone those that are filled in `held`. Asking
    /// the solver to rule out partly filled rows is slow, so that is done only if a search without it gives up, or if
    /// some constraint has too many combinations to cache its answers.
    fn solve(&mut self, row: &mut [Level], held: &[Level], suspects: &[usize]) -> Result<(), SearchFailure> {
        if !self.has_wide_test {
            let depth = self.trail.len();
            (self.uses_refuter, self.tries_left) = (false, MAX_TRIES);
            match self.search(row, held, suspects, 0) {
                Err(SearchFailure::OutOfTries) => self.back_to(row, depth),
                settled => return settled,
            }
        }
        (self.uses_refuter, self.tries_left) = (true, MAX_TRIES);
        self.search(row, held, suspects, 0)
    }

    /// Changes `row` by backtracking until it satisfies the constraints: it picks a parameter of a violated constraint,
    /// tries each of its choices, and recurses. Cells that are filled in `held` stay as they are. The constraints
    /// checked are those that read a changed cell, plus those in `suspects`. `fresh` is the index in the undo log
    /// `trail` of the first change not yet checked against the cache of impossible combinations, `dead_ends`.
    fn search(
        &mut self,
        row: &mut [Level],
        held: &[Level],
        suspects: &[usize],
        fresh: usize,
    ) -> Result<(), SearchFailure> {
        let Some(blamed) = self.tightest_broken(row, held, suspects) else {
            return Ok(());
        };
        let Some(&parameter) = blamed.iter().find(|&&parameter| !self.is_pinned(parameter, held)) else {
            return Err(SearchFailure::DeadEnd(blamed));
        };
        if let Some(known) = self.known_dead_end(row, held, fresh).or_else(|| self.refute(row, held)) {
            return Err(SearchFailure::DeadEnd(known));
        }
        let (depth, count) = (self.trail.len(), self.levels[parameter]);
        let mut causes = Vec::new();
        // When a constraint reads very many parameters, as a long sum does, trying choices in order can take very long
        // to satisfy it. So the search first tries the choice that this parameter has in `sample`, a row known to
        // satisfy every constraint.
        let guess = if self.has_wide_test { self.sample.get(parameter).copied() } else { None };
        let first = usize::from(guess.unwrap_or(row[parameter] + 1));
        for shift in 0..count {
            self.tries_left = self.tries_left.checked_sub(1).ok_or(SearchFailure::OutOfTries)?;
            let level = (first + shift) % count;
            self.pin(row, (parameter, level as Level));
            let cause = match self.search(row, held, suspects, depth) {
                Err(SearchFailure::DeadEnd(cause)) => cause,
                settled => return settled,
            };
            self.back_to(row, depth);
            if !cause.contains(&parameter) {
                return Err(SearchFailure::DeadEnd(cause));
            }
            causes.extend(cause.into_iter().filter(|&other| other != parameter));
        }
        causes.sort_unstable();
        causes.dedup();
        self.remember_dead_end(row, &causes);
        Err(SearchFailure::DeadEnd(causes))
    }

    /// Finds the violated constraint with the fewest parameters that may still be changed, and returns the parameters
    /// that make it fail. Returns `None` if no constraint is violated.
    fn tightest_broken(&mut self, row: &[Level], held: &[Level], suspects: &[usize]) -> Option<Vec<usize>> {
        let changed = self.changed(row).flat_map(|parameter| &self.readers[parameter]);
        let mut tightest: Option<(usize, Vec<usize>)> = None;
        let mut checks = 0;
        for &number in changed.chain(suspects) {
            let is_wide = self.has_wide_test && !self.constraints[number].is_cached();
            checks += if is_wide { CHECKS_OF_A_WIDE_TEST } else { 1 };
            if self.constraints[number].holds(row) {
                continue;
            }
            checks += 4;
            let mut blamed = Vec::new();
            self.constraints[number].blame(row, &mut blamed);
            let open = blamed.iter().filter(|&&parameter| !self.is_pinned(parameter, held)).count();
            if tightest.as_ref().is_none_or(|(fewest, _)| open < *fewest) {
                tightest = Some((open, blamed));
            }
            if open == 0 {
                break;
            }
        }
        self.checks += checks;
        tightest.map(|(_, blamed)| blamed)
    }

    fn known_dead_end(&self, row: &[Level], held: &[Level], fresh: usize) -> Option<Vec<usize>> {
        let is_met = |&(parameter, level): &Pin| row[parameter] == level && self.is_pinned(parameter, held);
        let lists =
            self.trail[fresh..].iter().filter_map(|&(parameter, _)| self.dead_ends.get(&(parameter, row[parameter])));
        let known = lists.flatten().find(|pins| pins.iter().all(is_met))?;
        Some(known.iter().map(|&(parameter, _)| parameter).collect())
    }

    /// Asks the solver whether the choices fixed so far make it impossible to satisfy the constraints. If so, returns
    /// the parameters that are fixed. Returns `None` otherwise, and also when this slow check is switched off
    /// (`uses_refuter`).
    fn refute(&mut self, row: &[Level], held: &[Level]) -> Option<Vec<usize>> {
        if !self.uses_refuter {
            return None;
        }
        self.checks += CHECKS_OF_A_REFUTAL;
        self.tries_left = self.tries_left.saturating_sub(TRIES_OF_A_REFUTAL);
        let counts = |parameter: usize| self.is_pinned(parameter, held) && !self.readers[parameter].is_empty();
        let partial: Row = (0..row.len()).map(|at| if counts(at) { row[at] } else { FREE }).collect();
        (self.refuter)(&partial).then(|| (0..row.len()).filter(|&at| partial[at] != FREE).collect())
    }

    fn remember_dead_end(&mut self, row: &[Level], causes: &[usize]) {
        if causes.len() <= MAX_DEAD_END {
            let pins: Vec<Pin> = causes.iter().map(|&parameter| (parameter, row[parameter])).collect();
            for &pin in &pins {
                self.dead_ends.entry(pin).or_default().push(pins.clone());
            }
        }
    }
}

/// Splits `constraint` at each `and`, and merges the parts that read the same parameters into one test that caches its
/// answers. Hundreds of parts may read the same three parameters, and checking them all then takes one look-up.
fn merge_by_scope<'a>(levels: &[usize], constraint: Formula<'a>) -> Vec<Formula<'a>> {
    let mut conjuncts = Vec::new();
    constraint.split(&mut conjuncts);
    let mut by_scope: BTreeMap<Vec<usize>, Vec<Formula>> = BTreeMap::new();
    for conjunct in conjuncts {
        by_scope.entry(conjunct.scope()).or_default().push(conjunct);
    }
    let mut merged = Vec::new();
    for (scope, group) in by_scope {
        if Formula::is_narrow(levels, &scope) {
            let group = Formula::All(group);
            merged.push(Formula::test(levels, &scope, move |row| group.holds(row)));
        } else {
            merged.extend(group);
        }
    }
    merged
}
