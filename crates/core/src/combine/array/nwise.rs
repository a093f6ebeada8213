//! Finds a small set of rows in which any n parameters take every combination of choices that the constraints allow.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fastrand::Rng;

use super::algebra::Algebra;
use super::counted_array::CountedArray;
use super::grow::grow;
use super::row::Row;
use super::shrink::{ShrinkLimits, shrink};
use super::space::{Refusal, RowSpace};
use super::tuple_index::TupleIndex;

const MAX_LAYERS: usize = 4;

// These limit the time spent on making the set of rows smaller, in units of work of about a nanosecond each. The budget
// is `WORK_PER_TUPLE` for each combination of choices to cover, up to `EVERYDAY_WORK`. Only a problem with a great many
// combinations and rows gets more, up to `MAX_WORK`. When it is spent, the smallest set so far is used.
const WORK_PER_TUPLE: u64 = 20_000;
const EVERYDAY_WORK: u64 = 70_000_000;
const MAX_WORK: u64 = 500_000_000;

pub struct NWise<'a> {
    /// How many parameters are combined at a time: 2 means that every pair of choices must occur in some row, and 3
    /// every triple. It is at most the number of parameters.
    pub strength: usize,
    /// The percentage of the allowed n-wise combinations of choices that the rows must cover.
    pub percent: f64,
    /// Rows that exist already, which may have empty (`FREE`) cells. The combinations that they contain need no new
    /// row.
    pub given: &'a [Row],
    pub seed: u64,
}

pub struct Covering {
    pub rows: Vec<Row>,
    /// The number of n-wise combinations of choices that the constraints allow.
    pub total: usize,
    /// The number of n-wise combinations that the new rows and the already existing ones cover together.
    pub covered: usize,
}

pub fn nwise(space: &mut RowSpace, request: &NWise) -> Result<Covering, Refusal> {
    let tuples = TupleIndex::new(space.levels(), request.strength)?;
    let mut rng = Rng::with_seed(request.seed);
    let mut array = CountedArray::new(&tuples, request.given)?;
    grow(&mut array, space, &[], &mut rng)?;
    let total = array.covered();
    let limits = limits(&array, total, request);
    if request.given.is_empty() && array.work < limits.work / 5 {
        array = try_constructions(array, space, &mut rng);
    }
    let mut rows = shrink(array, space, &limits, &mut rng);
    let mut covered = total;
    let spare = (total as f64 * (100.0 - request.percent) / 100.0) as usize;
    if spare > 0 {
        let mut array = CountedArray::new(&tuples, request.given)?;
        rows.iter().try_for_each(|row| array.push(row).map(drop))?;
        covered -= drop_spare_rows(&mut array, spare);
        rows = array.rows();
    }
    rows.sort_unstable();
    Ok(Covering { rows, total, covered })
}

fn limits(greedy: &CountedArray, total: usize, request: &NWise) -> ShrinkLimits {
    let widest = greedy.tuples.ending_in(greedy.tuples.order()[request.strength - 1]);
    let floor = widest.filter(|&tuple| greedy.is_covered(tuple)).count();
    let everyday = (total as u64 * WORK_PER_TUPLE).min(EVERYDAY_WORK);
    let by_size = total as u64 * greedy.live.len() as u64 / 2;
    ShrinkLimits { floor: floor.saturating_sub(request.given.len()).max(1), work: by_size.clamp(everyday, MAX_WORK) }
}

/// `greedy` holds rows, built by the greedy algorithm, that cover all the required combinations of choices. This tries
/// to cover the same combinations with fewer rows by using linear algebra (see `algebra.rs`), and returns the smallest
/// set, which may be `greedy` itself.
fn try_constructions<'t>(greedy: CountedArray<'t>, space: &mut RowSpace, rng: &mut Rng) -> CountedArray<'t> {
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
        if let Ok(mut array) = CountedArray::new(tuples, &[])
            && grow(&mut array, space, &plan, rng).is_ok()
            && array.live.len() < best.live.len()
        {
            best = array;
        }
    }
    best
}

/// Drops rows when the user has asked for less than 100% coverage, starting with those that cover the fewest
/// combinations on their own. At most `spare` combinations may become uncovered. Returns the number of combinations
/// that did.
fn drop_spare_rows(array: &mut CountedArray, spare: usize) -> usize {
    let mut rows: BinaryHeap<_> = array.live.iter().map(|&row| Reverse((array.covered_only_by(row), row))).collect();
    while let Some(Reverse((covered_only_by, row))) = rows.pop() {
        if array.covered_only_by(row) > covered_only_by {
            rows.push(Reverse((array.covered_only_by(row), row)));
        } else if array.lost.len() + covered_only_by <= spare {
            array.drop_row(row);
        }
    }
    array.lost.len()
}
