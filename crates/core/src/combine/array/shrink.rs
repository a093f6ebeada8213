//! Makes a covering array smaller: drops a row, then changes cells until all is covered again.
//!
//! Each step covers one missing tuple in the row where that does least harm. A cell that has just
//! changed is taboo for a few steps, so that the search does not circle.

use std::ops::RangeInclusive;

use fastrand::Rng;

use super::space::{FREE, Pin, Row, Space};
use super::tally::Tally;

const TABOO_STEPS: RangeInclusive<u64> = 2..=4;
/// What checking a constraint costs, in tuples visited.
const WORK_OF_A_CHECK: u64 = 8;

pub(super) struct Limits {
    /// No array has fewer rows.
    pub floor: usize,
    /// The work that the search may do, in tuples visited.
    pub work: u64,
}

pub(super) fn shrink(tally: Tally, space: &mut Space, limits: &Limits, rng: &mut Rng) -> Vec<Row> {
    let mut search = Search {
        taboo_until: vec![0; tally.height() * space.levels().len()],
        missing: Missing { strength: tally.tuples.strength(), tuples: Vec::new(), pins: Vec::new() },
        tally,
        space,
        rng,
        step: 0,
    };
    let last_work = search.work() + limits.work;
    let mut best = search.tally.rows();
    while best.len() > limits.floor && search.work() < last_work {
        search.drop_cheapest_row();
        while !search.missing.tuples.is_empty() {
            if search.work() > last_work {
                return best;
            }
            search.take_step();
        }
        best = search.tally.rows();
    }
    best
}

/// The allowed tuples that no row covers.
struct Missing {
    strength: usize,
    tuples: Vec<usize>,
    /// The pins of each, end to end.
    pins: Vec<Pin>,
}

impl Missing {
    fn update(&mut self, tally: &mut Tally) {
        tally.work += (self.tuples.len() * 2 + tally.lost.len() * self.strength * 20) as u64;
        for place in (0..self.tuples.len()).rev() {
            if tally.is_covered(self.tuples[place]) {
                self.tuples.swap_remove(place);
                let last = self.tuples.len() * self.strength;
                self.pins.copy_within(last.., place * self.strength);
                self.pins.truncate(last);
            }
        }
        for &tuple in tally.lost.iter().filter(|&&tuple| !tally.is_covered(tuple)) {
            self.tuples.push(tuple);
            self.pins.extend(tally.tuples.pins_of(tuple));
        }
        tally.lost.clear();
    }

    fn pick(&self, rng: &mut Rng) -> Vec<Pin> {
        let place = rng.u32(..self.tuples.len() as u32) as usize;
        self.pins[place * self.strength..][..self.strength].to_vec()
    }

    /// Those that a move toward `target` might cover too.
    fn near(&self, target: &[Pin]) -> Vec<&[Pin]> {
        let tuples = self.pins.chunks_exact(self.strength);
        tuples.filter(|pins| pins.iter().any(|pin| target.contains(pin))).collect()
    }
}

struct Move {
    row: usize,
    changes: Vec<Pin>,
}

struct Search<'a, 't, 's> {
    tally: Tally<'t>,
    space: &'a mut Space<'s>,
    rng: &'a mut Rng,
    step: u64,
    /// For each cell, the first step at which it may change.
    taboo_until: Vec<u64>,
    missing: Missing,
}

impl Search<'_, '_, '_> {
    fn work(&self) -> u64 {
        self.tally.work + WORK_OF_A_CHECK * self.space.checks()
    }

    fn cell(&self, row: usize, parameter: usize) -> usize {
        row * self.space.levels().len() + parameter
    }

    fn drop_cheapest_row(&mut self) {
        let rows = self.tally.live.iter().copied();
        if let Some(row) = rows.min_by_key(|&row| self.tally.worth(row)) {
            self.tally.work += (self.tally.live.len() * (self.space.levels().len() + 40)) as u64;
            self.tally.drop_row(row);
            self.missing.update(&mut self.tally);
        }
    }

    fn take_step(&mut self) {
        self.step += 1;
        let target = self.missing.pick(self.rng);
        let Some(Move { row, changes }) = self.best_move(&target) else {
            return;
        };
        // A row that is half changed may hold forbidden tuples, which would then go missing.
        for &(parameter, _) in changes.iter().skip(1) {
            self.tally.set(row, (parameter, FREE));
        }
        for pin in changes {
            self.tally.set(row, pin);
            let cell = self.cell(row, pin.0);
            self.taboo_until[cell] = self.step + self.rng.u64(TABOO_STEPS);
        }
        self.missing.update(&mut self.tally);
    }

    /// The way to cover `target` that leaves the fewest tuples missing, by an estimate that is
    /// exact when one cell changes. The cheaper bounds come first.
    fn best_move(&mut self, target: &[Pin]) -> Option<Move> {
        let near = self.missing.near(target);
        let (earlier, later) = self.tally.live.split_at(self.rng.u32(..self.tally.live.len() as u32) as usize);
        let mut work = (self.missing.pins.len() + self.tally.live.len() * target.len()) * 2 + 100;
        let (mut best, mut best_score) = (None, i64::MIN);
        let mut trial = Row::new();
        for &row in later.iter().chain(earlier) {
            let (cells, stakes) = (self.tally.row(row), self.tally.stakes(row));
            let stake = |&(parameter, level): &Pin| i64::from(stakes[parameter]) * i64::from(cells[parameter] != level);
            let loss: i64 = target.iter().map(stake).sum();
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
            let score = gain - changes().map(|pin| stake(&pin)).sum::<i64>();
            if score > best_score {
                (best, best_score) = (Some(Move { row, changes: changes().collect() }), score);
            }
        }
        self.tally.work += work as u64;
        best
    }
}
