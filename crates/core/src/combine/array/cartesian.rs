//! Lists every combination of the parameters' choices that the constraints allow, as one row each.

use super::row::{FREE, Level, MAX_ROWS, Row};
use super::space::{Refusal, RowSpace};

pub fn cartesian(space: &mut RowSpace) -> Result<Vec<Row>, Refusal> {
    all_rows(space, MAX_ROWS)?.ok_or(Refusal::TooManyRows)
}

/// Every row that the constraints allow, in order, or `None` if there are more than `limit`. A partly filled row is
/// extended only if it can be completed, so this is fast even when the constraints allow few of a vast number of
/// combinations.
pub(super) fn all_rows(space: &mut RowSpace, limit: usize) -> Result<Option<Vec<Row>>, Refusal> {
    let levels = space.levels().to_vec();
    let mut completion = space.sample();
    let mut row = vec![FREE; levels.len()];
    let mut rows = Vec::new();
    let mut parameter = 0;
    loop {
        let level: Level = if row[parameter] == FREE { 0 } else { row[parameter] + 1 };
        if usize::from(level) == levels[parameter] {
            row[parameter] = FREE;
            if parameter == 0 {
                return Ok(Some(rows));
            }
            parameter -= 1;
            continue;
        }
        row[parameter] = level;
        if !space.fit(&mut completion, &[(parameter, level)], &row)? {
            continue;
        }
        if parameter + 1 < levels.len() {
            parameter += 1;
        } else if rows.len() == limit {
            return Ok(None);
        } else {
            rows.push(row.clone());
        }
    }
}
