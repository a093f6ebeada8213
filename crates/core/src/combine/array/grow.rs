//! Builds a covering array one parameter at a time, as IPOG does.

use std::cmp::Reverse;

use fastrand::Rng;

use super::space::{FREE, Level, Pin, Refusal, Row, Space};
use super::tally::Tally;

/// Adds rows until every tuple that the constraints allow is covered. The first rows follow
/// `plan` as far as the constraints let them.
pub(super) fn grow(tally: &mut Tally, space: &mut Space, plan: &[Row], rng: &mut Rng) -> Result<(), Refusal> {
    let mut growth = Growth { completions: vec![Vec::new(); tally.height()], tally, space, rng };
    for planned in plan {
        let row = growth.add_row(growth.space.sample())?;
        for (parameter, &level) in planned.iter().enumerate().filter(|&(_, &level)| level != FREE) {
            growth.place(row, &[(parameter, level)])?;
        }
    }
    let order = growth.tally.tuples.order();
    for done in growth.tally.tuples.strength()..=order.len() {
        growth.extend_rows(order[done - 1])?;
        growth.cover_the_rest(&order[..done])?;
    }
    growth.fill_free_cells()
}

struct Growth<'g, 't, 's> {
    tally: &'g mut Tally<'t>,
    space: &'g mut Space<'s>,
    rng: &'g mut Rng,
    /// For each row, an allowed row that agrees with it wherever it is not free.
    completions: Vec<Row>,
}

impl Growth<'_, '_, '_> {
    fn add_row(&mut self, completion: Row) -> Result<usize, Refusal> {
        let row = self.tally.push(&vec![FREE; completion.len()])?;
        self.completions.push(completion);
        Ok(row)
    }

    /// Sets cells that are free or have those levels already, if the row can still be completed.
    fn place(&mut self, row: usize, pins: &[Pin]) -> Result<bool, Refusal> {
        let fits = self.space.fit(&mut self.completions[row], pins, self.tally.row(row))?;
        if fits {
            pins.iter().for_each(|&pin| self.tally.set(row, pin));
        }
        Ok(fits)
    }

    /// Gives each row the level that covers most, or none if no level covers anything.
    fn extend_rows(&mut self, parameter: usize) -> Result<(), Refusal> {
        let levels = self.space.levels()[parameter];
        for row in self.tally.live.clone() {
            if self.tally.row(row)[parameter] != FREE {
                continue;
            }
            let gains = self.tally.gains(row, parameter, levels);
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

    /// Puts each tuple of the newest parameter that is still missing into free cells or a new row.
    fn cover_the_rest(&mut self, parameters: &[usize]) -> Result<(), Refusal> {
        let is_open = |cells: &[Level]| parameters.iter().any(|&parameter| cells[parameter] == FREE);
        let mut open = self.tally.live.clone();
        open.retain(|&row| is_open(self.tally.row(row)));
        let mut completion = self.space.sample();
        for tuple in self.tally.tuples.ending_in(parameters[parameters.len() - 1]) {
            if self.tally.is_covered(tuple) {
                continue;
            }
            let pins: Vec<Pin> = self.tally.tuples.pins_of(tuple).collect();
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
            if !is_open(self.tally.row(open[place])) {
                open.remove(place);
            }
        }
        Ok(())
    }

    /// Says which of `rows` took the pins.
    fn place_in_any(&mut self, rows: &[usize], pins: &[Pin]) -> Result<Option<usize>, Refusal> {
        for (place, &row) in rows.iter().enumerate() {
            let cells = self.tally.row(row);
            let has_room = pins.iter().all(|&(parameter, level)| cells[parameter] == level || cells[parameter] == FREE);
            self.tally.work += 2;
            if has_room && self.place(row, pins)? {
                return Ok(Some(place));
            }
        }
        Ok(None)
    }

    /// Levels at random cover many tuples twice, which gives the search room to move.
    fn fill_free_cells(&mut self) -> Result<(), Refusal> {
        for row in self.tally.live.clone() {
            for &parameter in self.tally.tuples.order() {
                if self.tally.row(row)[parameter] != FREE {
                    continue;
                }
                let level = self.rng.u16(..self.space.levels()[parameter] as Level);
                if !self.place(row, &[(parameter, level)])? {
                    self.tally.set(row, (parameter, self.completions[row][parameter]));
                }
            }
        }
        Ok(())
    }
}
