//! Rows drawn at random from those that the constraints allow.

use std::collections::HashSet;

use fastrand::Rng;

use super::cartesian::all_rows;
use super::row::{FREE, Level, MAX_ROWS, Row};
use super::space::{Refusal, RowSpace};

/// When the user asks for random rows that differ as much as possible (`adaptive`), this many are drawn for each row
/// needed, and the one least like the earlier rows is kept.
const CANDIDATES: usize = 100;
/// To find a random row that is unlike the earlier ones, it is compared with only the most recent rows, which saves
/// time. Those rows hold about this many cells in total: with 10 parameters, they are the last 200.
const COMPARED_CELLS: usize = 2_000;
/// To get one random row, up to this many are drawn without regard to the constraints, and the first that satisfies
/// them is used. If none does, the row is built more slowly, one parameter at a time, checking the constraints at each.
const BLIND_DRAWS: usize = 20;

pub struct Random {
    pub length: usize,
    pub duplicates: bool,
    /// Whether to prefer rows that differ from the earlier ones in many parameters.
    pub adaptive: bool,
    pub seed: u64,
}

/// Draws `request.length` random rows. If duplicates are not allowed and the combinations run out, it returns fewer.
pub fn random(space: &mut RowSpace, request: &Random) -> Result<Vec<Row>, Refusal> {
    if request.length > MAX_ROWS {
        return Err(Refusal::TooManyRows);
    }
    let mut rng = Rng::with_seed(request.seed);
    let candidates = if request.adaptive { CANDIDATES } else { 1 };
    let mut pool = all_rows(space, request.length * 4)?;
    let mut rows: Vec<Row> = Vec::new();
    let mut seen = HashSet::new();
    while rows.len() < request.length {
        let row = match &mut pool {
            Some(pool) => {
                let size = pool.len() as u32;
                let places = (0..candidates.min(pool.len())).map(|_| rng.u32(..size) as usize);
                match places.max_by_key(|&place| distance(&pool[place], &rows)) {
                    Some(place) if request.duplicates => pool[place].clone(),
                    Some(place) => pool.swap_remove(place),
                    None => break,
                }
            }
            None => {
                let drawn: Vec<Row> = (0..candidates).map(|_| draw(space, &mut rng)).collect::<Result<_, _>>()?;
                let fresh = drawn.into_iter().filter(|row| !seen.contains(row));
                let Some(row) = fresh.max_by_key(|row| distance(row, &rows)) else {
                    continue;
                };
                row
            }
        };
        if !request.duplicates {
            seen.insert(row.clone());
        }
        rows.push(row);
    }
    Ok(rows)
}

/// The number of cells in which `row` differs from the most similar of the recent `rows`, or `None` if there are no
/// rows yet.
fn distance(row: &[Level], rows: &[Row]) -> Option<usize> {
    let latest = rows.iter().rev().take(COMPARED_CELLS.div_ceil(row.len()));
    latest.map(|other| row.iter().zip(other).filter(|(a, b)| a != b).count()).min()
}

fn draw(space: &mut RowSpace, rng: &mut Rng) -> Result<Row, Refusal> {
    for _ in 0..BLIND_DRAWS {
        let row: Row = space.levels().iter().map(|&count| rng.u16(..count as Level)).collect();
        if space.allows(&row) {
            return Ok(row);
        }
    }
    let mut completion = space.sample();
    let mut row = vec![FREE; completion.len()];
    let mut parameters: Vec<usize> = (0..row.len()).collect();
    rng.shuffle(&mut parameters);
    for parameter in parameters {
        let mut levels: Vec<Level> = (0..space.levels()[parameter] as Level).collect();
        rng.shuffle(&mut levels);
        for level in levels {
            if space.fit(&mut completion, &[(parameter, level)], &row)? {
                row[parameter] = level;
                break;
            }
        }
    }
    Ok(row)
}
