//! What rows that exist already cover, and what they leave.

use super::space::{Pin, Refusal, Row, Space};
use super::tally::Tally;
use super::tuples::Tuples;

#[derive(Default)]
pub struct Audit {
    pub covered: usize,
    pub missing: Vec<Vec<Pin>>,
    /// By the constraints.
    pub forbidden: usize,
}

/// The rows may have free cells.
pub fn audit(space: &mut Space, strength: usize, rows: &[Row]) -> Result<Audit, Refusal> {
    let tuples = Tuples::new(space.levels(), strength)?;
    let tally = Tally::new(&tuples, rows)?;
    let mut audit = Audit { covered: tally.covered(), ..Audit::default() };
    let mut completion = space.sample();
    for tuple in (0..tuples.count()).filter(|&tuple| !tally.is_covered(tuple)) {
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
    Ok(Tally::new(&Tuples::new(levels, strength)?, rows)?.covered())
}
