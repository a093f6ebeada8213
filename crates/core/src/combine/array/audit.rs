//! Counts the n-wise combinations of choices (tuples) that existing rows cover, and lists those that they miss.

use super::counted_array::CountedArray;
use super::row::{Pin, Row};
use super::space::{Refusal, RowSpace};
use super::tuple_index::TupleIndex;

#[derive(Default)]
pub struct Audit {
    pub covered: usize,
    pub missing: Vec<Vec<Pin>>,
    /// The number of n-wise combinations of choices that the constraints forbid.
    pub forbidden: usize,
}

/// Sorts all combinations of choices for `strength` parameters into those that `rows` cover, those that they miss, and
/// those that the constraints forbid. The rows may have empty (`FREE`) cells.
pub fn audit(space: &mut RowSpace, strength: usize, rows: &[Row]) -> Result<Audit, Refusal> {
    let tuples = TupleIndex::new(space.levels(), strength)?;
    let array = CountedArray::new(&tuples, rows)?;
    let mut audit = Audit { covered: array.covered(), ..Audit::default() };
    let mut completion = space.sample();
    for tuple in (0..tuples.count()).filter(|&tuple| !array.is_covered(tuple)) {
        let mut pins: Vec<Pin> = tuples.pins_of(tuple).collect();
        pins.sort_unstable();
        if space.fit(&mut completion, &pins, &[])? {
            audit.missing.push(pins);
        } else {
            audit.forbidden += 1;
        }
    }
    Ok(audit)
}

pub fn count_covered(levels: &[usize], strength: usize, rows: &[Row]) -> Result<usize, Refusal> {
    Ok(CountedArray::new(&TupleIndex::new(levels, strength)?, rows)?.covered())
}
