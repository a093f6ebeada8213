//! Few rows that hold every allowed combination of the levels of any n parameters.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fastrand::Rng;

use super::algebra::Algebra;
use super::grow::grow;
use super::shrink::{Limits, shrink};
use super::space::{Refusal, Row, Space};
use super::tally::Tally;
use super::tuples::Tuples;

const MAX_LAYERS: usize = 4;

// The search's budget, of which a unit takes about a nanosecond. A small model gets its share by
// the tuple, up to the everyday limit. Only one with a great many tuples and rows gets more.
const WORK_PER_TUPLE: u64 = 20_000;
const EVERYDAY_WORK: u64 = 70_000_000;
const MAX_WORK: u64 = 500_000_000;

pub struct NWise<'a> {
    /// From one to the number of parameters.
    pub strength: usize,
    /// The share of the tuples to cover, up to 100.
    pub percent: f64,
    /// Rows that exist already, which may have free cells. What they cover needs no new row.
    pub given: &'a [Row],
    pub seed: u64,
}

pub struct Covering {
    pub rows: Vec<Row>,
    /// The tuples that the constraints allow.
    pub total: usize,
    /// Those that the new and the given rows cover.
    pub covered: usize,
}

pub fn nwise(space: &mut Space, request: &NWise) -> Result<Covering, Refusal> {
    let tuples = Tuples::new(space.levels(), request.strength)?;
    let mut rng = Rng::with_seed(request.seed);
    let mut tally = Tally::new(&tuples, request.given)?;
    grow(&mut tally, space, &[], &mut rng)?;
    let total = tally.covered();
    let limits = limits(&tally, total, request);
    if request.given.is_empty() && tally.work < limits.work / 5 {
        tally = try_constructions(tally, space, &mut rng);
    }
    let mut rows = shrink(tally, space, &limits, &mut rng);
    let mut covered = total;
    let spare = (total as f64 * (100.0 - request.percent) / 100.0) as usize;
    if spare > 0 {
        let mut tally = Tally::new(&tuples, request.given)?;
        rows.iter().try_for_each(|row| tally.push(row).map(drop))?;
        covered -= thin(&mut tally, spare);
        rows = tally.rows();
    }
    rows.sort_unstable();
    Ok(Covering { rows, total, covered })
}

fn limits(greedy: &Tally, total: usize, request: &NWise) -> Limits {
    let widest = greedy.tuples.ending_in(greedy.tuples.order()[request.strength - 1]);
    let floor = widest.filter(|&tuple| greedy.is_covered(tuple)).count();
    let everyday = (total as u64 * WORK_PER_TUPLE).min(EVERYDAY_WORK);
    let by_size = total as u64 * greedy.live.len() as u64 / 2;
    Limits { floor: floor.saturating_sub(request.given.len()).max(1), work: by_size.clamp(everyday, MAX_WORK) }
}

/// The smallest of the greedy array and those that grow from a construction.
fn try_constructions<'t>(greedy: Tally<'t>, space: &mut Space, rng: &mut Rng) -> Tally<'t> {
    let (tuples, levels) = (greedy.tuples, space.levels().to_vec());
    let mut best = greedy;
    let Some(algebra) = Algebra::below(best.live.len(), &levels, tuples) else {
        return best;
    };
    for layers in 1..=MAX_LAYERS {
        if algebra.rows(layers) >= best.live.len() {
            break;
        }
        let plan = algebra.plan(layers, rng);
        if let Ok(mut tally) = Tally::new(tuples, &[])
            && grow(&mut tally, space, &plan, rng).is_ok()
            && tally.live.len() < best.live.len()
        {
            best = tally;
        }
    }
    best
}

/// Drops the rows that cover least, as long as no more than `spare` tuples are lost, and says how
/// many were.
fn thin(tally: &mut Tally, spare: usize) -> usize {
    let mut rows: BinaryHeap<_> = tally.live.iter().map(|&row| Reverse((tally.worth(row), row))).collect();
    while let Some(Reverse((worth, row))) = rows.pop() {
        if tally.worth(row) > worth {
            rows.push(Reverse((tally.worth(row), row)));
        } else if tally.lost.len() + worth <= spare {
            tally.drop_row(row);
        }
    }
    tally.lost.len()
}
