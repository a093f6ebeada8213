//! Reduces the number of rows that cover all n-wise combinations: drops a row, then changes cells in the others until
//! every combination is covered again. Each step writes one missing combination into the row where that loses least
//! coverage. A cell that has just changed may not change again for a few steps (tabu search), so that the search does
//! not keep undoing itself.

use std::ops::RangeInclusive;

use fastrand::Rng;

use super::counted_array::CountedArray;
use super::row::{FREE, Pin, Row};
use super::space::RowSpace;

const TABOO_STEPS: RangeInclusive<u64> = 2..=4;
/// How much of the search's budget one check of a constraint uses up. Looking at one combination of choices uses 1.
const WORK_OF_A_CHECK: u64 = 8;

pub(super) struct ShrinkLimits {
    /// No set with fewer rows than this can cover every combination, so the search stops removing rows when it gets
    /// down to this number.
    pub floor: usize,
    /// How much work the search for a smaller set of rows may do, where examining one combination of choices costs
    /// about 1. At the limit, it returns the smallest set so far that covers every combination.
    pub work: u64,
}

pub(super) fn shrink(array: CountedArray, space: &mut RowSpace, limits: &ShrinkLimits, rng: &mut Rng) -> Vec<Row> {
    let mut search = TabuSearch {
        taboo_until: vec![0; array.height() * space.levels().len()],
        missing: MissingTuples { strength: array.tuples.strength(), tuples: Vec::new(), pins: Vec::new() },
        array,
        space,
        rng,
        step: 0,
    };
    let last_work = search.work() + limits.work;
    let mut best = search.array.rows();
    while best.len() > limits.floor && search.work() < last_work {
        search.drop_cheapest_row();
        while !search.missing.tuples.is_empty() {
            if search.work() > last_work {
                return best;
            }
            search.take_step();
        }
        best = search.array.rows();
    }
    best
}

/// The combinations of choices that the constraints allow but no row contains at present.
struct MissingTuples {
    strength: usize,
    tuples: Vec<usize>,
    /// The (parameter, choice) pairs of all the missing combinations in one flat list: `strength` pairs for each entry
    /// of `tuples`, in the same order.
    pins: Vec<Pin>,
}

impl MissingTuples {
    fn update(&mut self, array: &mut CountedArray) {
        array.work += (self.tuples.len() * 2 + array.lost.len() * self.strength * 20) as u64;
        for place in (0..self.tuples.len()).rev() {
            if array.is_covered(self.tuples[place]) {
                self.tuples.swap_remove(place);
                let last = self.tuples.len() * self.strength;
                self.pins.copy_within(last.., place * self.strength);
                self.pins.truncate(last);
            }
        }
        for &tuple in array.lost.iter().filter(|&&tuple| !array.is_covered(tuple)) {
            self.tuples.push(tuple);
            self.pins.extend(array.tuples.pins_of(tuple));
        }
        array.lost.clear();
    }

    fn pick(&self, rng: &mut Rng) -> Vec<Pin> {
        let place = rng.u32(..self.tuples.len() as u32) as usize;
        self.pins[place * self.strength..][..self.strength].to_vec()
    }

    /// The missing combinations that share a choice with `target`. Editing a row to cover `target` might cover these
    /// too.
    fn near(&self, target: &[Pin]) -> Vec<&[Pin]> {
        let tuples = self.pins.chunks_exact(self.strength);
        tuples.filter(|pins| pins.iter().any(|pin| target.contains(pin))).collect()
    }
}

struct Move {
    row: usize,
    changes: Vec<Pin>,
}

struct TabuSearch<'a, 't, 's> {
    array: CountedArray<'t>,
    space: &'a mut RowSpace<'s>,
    rng: &'a mut Rng,
    step: u64,
    /// For each cell, the step of the search from which it may be changed again. This keeps a change from being undone
    /// at once.
    taboo_until: Vec<u64>,
    missing: MissingTuples,
}

impl TabuSearch<'_, '_, '_> {
    fn work(&self) -> u64 {
        self.array.work + WORK_OF_A_CHECK * self.space.checks()
    }

    fn cell(&self, row: usize, parameter: usize) -> usize {
        row * self.space.levels().len() + parameter
    }

    fn drop_cheapest_row(&mut self) {
        let rows = self.array.live.iter().copied();
        if let Some(row) = rows.min_by_key(|&row| self.array.covered_only_by(row)) {
            self.array.work += (self.array.live.len() * (self.space.levels().len() + 40)) as u64;
            self.array.drop_row(row);
            self.missing.update(&mut self.array);
        }
    }

    fn take_step(&mut self) {
        self.step += 1;
        let target = self.missing.pick(self.rng);
        let Some(Move { row, changes }) = self.best_move(&target) else {
            return;
        };
        // The cells to be changed are emptied before the new choices are written. Otherwise a mix of old and new
        // choices could briefly form a combination that the constraints forbid. Overwriting that would record it as
        // lost, and the search would try in vain to cover it again.
        for &(parameter, _) in changes.iter().skip(1) {
            self.array.set(row, (parameter, FREE));
        }
        for pin in changes {
            self.array.set(row, pin);
            let cell = self.cell(row, pin.0);
            self.taboo_until[cell] = self.step + self.rng.u64(TABOO_STEPS);
        }
        self.missing.update(&mut self.array);
    }

    /// Chooses a row, and changes to its cells, that make it contain the missing combination of choices `target` while
    /// losing as few other combinations as possible. Returns `None` if every row is ruled out, by the constraints or
    /// because the cells were changed too recently.
    fn best_move(&mut self, target: &[Pin]) -> Option<Move> {
        let near = self.missing.near(target);
        let (earlier, later) = self.array.live.split_at(self.rng.u32(..self.array.live.len() as u32) as usize);
        let mut work = (self.missing.pins.len() + self.array.live.len() * target.len()) * 2 + 100;
        let (mut best, mut best_score) = (None, i64::MIN);
        let mut trial = Row::new();
        for &row in later.iter().chain(earlier) {
            let (cells, losses) = (self.array.row(row), self.array.losses(row));
            let cell_loss =
                |&(parameter, level): &Pin| i64::from(losses[parameter]) * i64::from(cells[parameter] != level);
            let loss: i64 = target.iter().map(cell_loss).sum();
            let is_taboo = |&(parameter, level): &Pin| {
                cells[parameter] != level && self.taboo_until[self.cell(row, parameter)] > self.step
            };
            if near.len() as i64 - loss <= best_score || target.iter().any(is_taboo) {
                continue;
            }
            work += near.len() * 4 + 20;
            cells.clone_into(&mut trial);
            target.iter().for_each(|&(parameter, level)| trial[parameter] = level);
            let is_gained = |pins: &[Pin]| pins.iter().all(|&(parameter, level)| trial[parameter] == level);
            let gain = near.iter().filter(|pins| is_gained(pins)).count() as i64;
            if gain - loss <= best_score {
                continue;
            }
            cells.clone_into(&mut trial);
            if self.space.fit(&mut trial, target, &[]) != Ok(true) {
                continue;
            }
            let changes = || self.space.changed(&trial).map(|parameter| (parameter, trial[parameter]));
            let score = gain - changes().map(|pin| cell_loss(&pin)).sum::<i64>();
            if score > best_score {
                (best, best_score) = (Some(Move { row, changes: changes().collect() }), score);
            }
        }
        self.array.work += work as u64;
        best
    }
}
