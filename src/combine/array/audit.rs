//! What rows that exist already cover, and what they leave.

use super::space::{Pin, Refusal, Row, Space};
use super::tally::Tally;
use super::tuples::Tuples;

/// How many missing tuples are listed.
const LISTED: usize = 200;

#[derive(Clone, Default)]
pub struct Audit {
    pub covered: usize,
    pub missing: usize,
    /// By the constraints.
    pub forbidden: usize,
    pub first_missing: Vec<Vec<Pin>>,
}

/// The rows may have free cells.
pub fn audit(space: &mut Space, strength: usize, rows: &[Row]) -> Result<Audit, Refusal> {
    let tuples = Tuples::new(space.levels(), strength)?;
    let tally = Tally::new(&tuples, rows)?;
    let mut audit = Audit { covered: tally.covered(), ..Audit::default() };
    let mut completion = space.sample();
    for tuple in (0..tuples.count()).filter(|&tuple| !tally.is_covered(tuple)) {
        let mut pins: Vec<Pin> = tuples.pins_of(tuple).collect();
        if !space.fit(&mut completion, &pins, &[])? {
            audit.forbidden += 1;
            continue;
        }
        audit.missing += 1;
        if audit.first_missing.len() < LISTED {
            pins.sort_unstable();
            audit.first_missing.push(pins);
        }
    }
    Ok(audit)
}
