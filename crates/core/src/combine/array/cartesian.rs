//! Every row that the constraints allow.

use super::row::{FREE, Level, MAX_ROWS, Row};
use super::space::{Refusal, RowSpace};

pub fn cartesian(space: &mut RowSpace) -> Result<Vec<Row>, Refusal> {
    all_rows(space, MAX_ROWS)?.ok_or(Refusal::TooManyRows)
}

/// Every allowed row in order, or `None` if there are more than `limit`. A partial row is extended only if it can be
/// completed, so tight constraints on a vast product cost little.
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
