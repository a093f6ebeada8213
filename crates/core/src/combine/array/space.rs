//! The rows that the constraints allow, and the search that turns one of them into another.

use std::collections::BTreeMap;

use super::formula::Formula;

/// The number of one choice of a parameter.
pub type Level = u16;
/// A level for each parameter.
pub type Row = Vec<Level>;
/// A parameter at a level.
pub type Pin = (usize, Level);

/// Stands in a row for a parameter that has no level.
pub const FREE: Level = Level::MAX;
pub const MAX_ROWS: usize = 60_000;

/// How many levels one search may try.
const MAX_TRIES: usize = 200_000;
// What asking the refuter counts for, in tries and in checks, and what a wide test does.
const TRIES_OF_A_REFUTAL: usize = 20;
const CHECKS_OF_A_REFUTAL: u64 = 10_000;
const CHECKS_OF_A_WIDE_TEST: u64 = 400;
/// Dead ends of more parameters than this seldom come up again.
const MAX_DEAD_END: usize = 4;

/// Why there are no rows.
#[derive(Debug, PartialEq, Eq)]
pub enum Refusal {
    /// No row meets the constraints.
    Contradiction,
    /// The search could not tell whether the constraints allow some combination.
    Undecided,
    TooManyRows,
    TooManyTuples,
}

/// Why a search found no row.
enum Failure {
    /// There is none while these parameters keep their levels.
    DeadEnd(Vec<usize>),
    OutOfTries,
}

/// Says of a row with free cells that it surely cannot be completed. Trying levels takes too long
/// to show that of a sum of many parameters.
pub type Refuter<'a> = Box<dyn FnMut(&[Level]) -> bool + 'a>;

pub struct Space<'a> {
    refuter: Refuter<'a>,
    levels: Vec<usize>,
    constraints: Vec<Formula<'a>>,
    /// For each parameter, the constraints that read it.
    readers: Vec<Vec<usize>>,
    /// Levels that earlier searches found never to go together, listed under each of them.
    dead_ends: BTreeMap<Pin, Vec<Vec<Pin>>>,
    /// One row that is allowed.
    sample: Row,
    /// The parameters that the latest search pinned, each with the level that it had before.
    trail: Vec<Pin>,
    on_trail: Vec<bool>,
    tries_left: usize,
    /// Whether the search in progress asks the refuter.
    is_aided: bool,
    has_wide_test: bool,
    /// Constraints checked so far, of which a broken one counts for several.
    checks: u64,
}

impl<'a> Space<'a> {
    /// `levels` says how many levels each parameter has, from 1 to `MAX_ROWS`.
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
            has_wide_test: !constraints.iter().all(Formula::is_remembered),
            is_aided: false,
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
            Err(Failure::DeadEnd(_)) => Err(Refusal::Contradiction),
            Err(Failure::OutOfTries) => Err(Refusal::Undecided),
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

    /// Puts `pins` into an allowed row, and changes what else must change for it to stay allowed,
    /// but no parameter that has a level in `held`. If that cannot be, the row is left as it was.
    pub(super) fn fit(&mut self, row: &mut [Level], pins: &[Pin], held: &[Level]) -> Result<bool, Refusal> {
        self.unpin(0).for_each(drop);
        pins.iter().for_each(|&pin| self.pin(row, pin));
        match self.solve(row, held, &[]) {
            Ok(()) => Ok(true),
            Err(failure) => {
                self.back_to(row, 0);
                match failure {
                    Failure::DeadEnd(_) => Ok(false),
                    Failure::OutOfTries => Err(Refusal::Undecided),
                }
            }
        }
    }

    /// The parameters that the latest `fit` changed.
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

    /// Searches with the refuter if a test is too wide to be remembered, or if searching alone takes too long.
    fn solve(&mut self, row: &mut [Level], held: &[Level], suspects: &[usize]) -> Result<(), Failure> {
        if !self.has_wide_test {
            let depth = self.trail.len();
            (self.is_aided, self.tries_left) = (false, MAX_TRIES);
            match self.search(row, held, suspects, 0) {
                Err(Failure::OutOfTries) => self.back_to(row, depth),
                settled => return settled,
            }
        }
        (self.is_aided, self.tries_left) = (true, MAX_TRIES);
        self.search(row, held, suspects, 0)
    }

    /// Backtracks over the parameters of broken constraints only, and jumps back over those that
    /// had no part in a dead end. `suspects` may be broken although nothing that they read has
    /// changed. The trail is new from `fresh` on.
    fn search(&mut self, row: &mut [Level], held: &[Level], suspects: &[usize], fresh: usize) -> Result<(), Failure> {
        let Some(blamed) = self.tightest_broken(row, held, suspects) else {
            return Ok(());
        };
        let Some(&parameter) = blamed.iter().find(|&&parameter| !self.is_pinned(parameter, held)) else {
            return Err(Failure::DeadEnd(blamed));
        };
        if let Some(known) = self.known_dead_end(row, held, fresh).or_else(|| self.refute(row, held)) {
            return Err(Failure::DeadEnd(known));
        }
        let (depth, count) = (self.trail.len(), self.levels[parameter]);
        let mut causes = Vec::new();
        // A wide test gives no hint of what to change, so the sample's level is the best guess.
        let guess = self.sample.get(parameter).filter(|_| self.has_wide_test).copied();
        let first = usize::from(guess.unwrap_or(row[parameter] + 1));
        for shift in 0..count {
            self.tries_left = self.tries_left.checked_sub(1).ok_or(Failure::OutOfTries)?;
            let level = (first + shift) % count;
            self.pin(row, (parameter, level as Level));
            let cause = match self.search(row, held, suspects, depth) {
                Err(Failure::DeadEnd(cause)) => cause,
                settled => return settled,
            };
            self.back_to(row, depth);
            if !cause.contains(&parameter) {
                return Err(Failure::DeadEnd(cause));
            }
            causes.extend(cause.into_iter().filter(|&other| other != parameter));
        }
        causes.sort_unstable();
        causes.dedup();
        self.remember_dead_end(row, &causes);
        Err(Failure::DeadEnd(causes))
    }

    /// The parameters to blame for the broken constraint that leaves the fewest of them to change.
    fn tightest_broken(&mut self, row: &[Level], held: &[Level], suspects: &[usize]) -> Option<Vec<usize>> {
        let changed = self.changed(row).flat_map(|parameter| &self.readers[parameter]);
        let mut tightest: Option<(usize, Vec<usize>)> = None;
        let mut checks = 0;
        for &number in changed.chain(suspects) {
            let is_wide = self.has_wide_test && !self.constraints[number].is_remembered();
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

    /// The pinned parameters, if the search is aided and the refuter rules out their levels.
    fn refute(&mut self, row: &[Level], held: &[Level]) -> Option<Vec<usize>> {
        if !self.is_aided {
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

/// Hundreds of clauses often read the same three parameters; together they are one look-up.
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
