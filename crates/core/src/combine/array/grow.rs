//! Greedily builds rows that cover every n-wise combination of choices. It adds one parameter (column) at a time, as
//! the IPOG algorithm does.

use std::cmp::Reverse;

use fastrand::Rng;

use super::counted_array::CountedArray;
use super::row::{FREE, Level, Pin, Row};
use super::space::{Refusal, RowSpace};

/// Adds rows until they contain every n-wise combination of choices that the constraints allow. The first rows are
/// copied from `plan`, except for cells that would violate a constraint.
pub(super) fn grow(array: &mut CountedArray, space: &mut RowSpace, plan: &[Row], rng: &mut Rng) -> Result<(), Refusal> {
    let mut growth = Growth { completions: vec![Vec::new(); array.height()], array, space, rng };
    for planned in plan {
        let row = growth.add_row(growth.space.sample())?;
        for (parameter, &level) in planned.iter().enumerate().filter(|&(_, &level)| level != FREE) {
            growth.place(row, &[(parameter, level)])?;
        }
    }
    let order = growth.array.tuples.order();
    for done in growth.array.tuples.strength()..=order.len() {
        growth.extend_rows(order[done - 1])?;
        growth.cover_the_rest(&order[..done])?;
    }
    growth.fill_free_cells()
}

struct Growth<'g, 't, 's> {
    array: &'g mut CountedArray<'t>,
    space: &'g mut RowSpace<'s>,
    rng: &'g mut Rng,
    /// For each partly filled row, one way to fill its empty cells that satisfies the constraints.
    completions: Vec<Row>,
}

impl Growth<'_, '_, '_> {
    fn add_row(&mut self, completion: Row) -> Result<usize, Refusal> {
        let row = self.array.push(&vec![FREE; completion.len()])?;
        self.completions.push(completion);
        Ok(row)
    }

    /// Writes `pins`, which are (parameter, choice) pairs, into a row and returns `true`. If the row's remaining cells
    /// could then not be filled without violating a constraint, it writes nothing and returns `false`. The cells to
    /// write must be empty or hold those choices already.
    fn place(&mut self, row: usize, pins: &[Pin]) -> Result<bool, Refusal> {
        let fits = self.space.fit(&mut self.completions[row], pins, self.array.row(row))?;
        if fits {
            pins.iter().for_each(|&pin| self.array.set(row, pin));
        }
        Ok(fits)
    }

    /// Fills the cell of `parameter` in each row with the choice that covers the most uncovered combinations. The cell
    /// stays empty if no allowed choice covers any.
    fn extend_rows(&mut self, parameter: usize) -> Result<(), Refusal> {
        let levels = self.space.levels()[parameter];
        for row in self.array.live.clone() {
            if self.array.row(row)[parameter] != FREE {
                continue;
            }
            let gains = self.array.gains(row, parameter, levels);
            let mut useful: Vec<usize> = (0..levels).filter(|&level| gains[level] > 0).collect();
            self.rng.shuffle(&mut useful);
            useful.sort_by_key(|&level| Reverse(gains[level]));
            for level in useful {
                if self.place(row, &[(parameter, level as Level)])? {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Covers each combination that involves the last of `parameters` and is still missing, by writing it into the
    /// empty cells of an existing row or else into a new row.
    fn cover_the_rest(&mut self, parameters: &[usize]) -> Result<(), Refusal> {
        let is_open = |cells: &[Level]| parameters.iter().any(|&parameter| cells[parameter] == FREE);
        let mut open = self.array.live.clone();
        open.retain(|&row| is_open(self.array.row(row)));
        let mut completion = self.space.sample();
        for tuple in self.array.tuples.ending_in(parameters[parameters.len() - 1]) {
            if self.array.is_covered(tuple) {
                continue;
            }
            let pins: Vec<Pin> = self.array.tuples.pins_of(tuple).collect();
            if !self.space.fit(&mut completion, &pins, &[])? {
                continue;
            }
            let place = match self.place_in_any(&open, &pins)? {
                Some(place) => place,
                None => {
                    let row = self.add_row(completion.clone())?;
                    self.place(row, &pins)?;
                    open.push(row);
                    open.len() - 1
                }
            };
            if !is_open(self.array.row(open[place])) {
                open.remove(place);
            }
        }
        Ok(())
    }

    /// Writes the choices `pins` into the first of `rows` that can take them without overwriting a cell or violating a
    /// constraint, and returns its index in `rows`.
    fn place_in_any(&mut self, rows: &[usize], pins: &[Pin]) -> Result<Option<usize>, Refusal> {
        for (place, &row) in rows.iter().enumerate() {
            let cells = self.array.row(row);
            let has_room = pins.iter().all(|&(parameter, level)| cells[parameter] == level || cells[parameter] == FREE);
            self.array.work += 2;
            if has_room && self.place(row, pins)? {
                return Ok(Some(place));
            }
        }
        Ok(None)
    }

    /// Fills the empty cells at random. Many combinations then occur in more than one row, which makes it easier to
    /// remove rows later.
    fn fill_free_cells(&mut self) -> Result<(), Refusal> {
        for row in self.array.live.clone() {
            for &parameter in self.array.tuples.order() {
                if self.array.row(row)[parameter] != FREE {
                    continue;
                }
                let level = self.rng.u16(..self.space.levels()[parameter] as Level);
                if !self.place(row, &[(parameter, level)])? {
                    self.array.set(row, (parameter, self.completions[row][parameter]));
                }
            }
        }
        Ok(())
    }
}
