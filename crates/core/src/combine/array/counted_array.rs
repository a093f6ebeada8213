//! A table of rows under construction, which keeps count of how many rows contain each n-wise combination of choices
//! (tuple).

use super::row::{FREE, Level, MAX_ROWS, Pin, Row};
use super::space::Refusal;
use super::tuple_index::{Item, TupleGroup, TupleIndex};

/// Records which rows contain one particular combination of choices.
#[derive(Clone, Copy, Default)]
struct Cover {
    count: u16,
    /// The XOR of the indexes of the rows that contain the combination. When there is only one such row, this is its
    /// index.
    rows: u16,
}

pub(super) struct CountedArray<'a> {
    pub tuples: &'a TupleIndex,
    width: usize,
    cells: Vec<Level>,
    /// For each cell, how many combinations of choices involve that cell and occur in no other row. Changing the cell
    /// would leave that many uncovered.
    losses: Vec<u32>,
    covers: Vec<Cover>,
    /// The indexes of the generated rows, which may still be edited. Rows that existed beforehand (those passed to
    /// `new`) and rows that have been dropped are not listed.
    pub live: Vec<usize>,
    /// The numbers of the combinations of choices that have become uncovered, because the last row with them was
    /// changed or dropped.
    pub lost: Vec<usize>,
    /// A stand-in for the time spent so far: roughly how many combinations of choices have been looked at.
    pub work: u64,
    others: Vec<Item>,
    shared: Vec<Item>,
}

impl<'a> CountedArray<'a> {
    /// Creates a table that holds the `given` rows, such as those of existing test cases. These rows are never edited
    /// or dropped, so their combinations of choices always count as covered.
    pub fn new(tuples: &'a TupleIndex, given: &[Row]) -> Result<Self, Refusal> {
        let mut array = Self {
            tuples,
            width: tuples.order().len(),
            cells: Vec::new(),
            losses: Vec::new(),
            covers: vec![Cover::default(); tuples.count()],
            live: Vec::new(),
            lost: Vec::new(),
            work: 0,
            others: Vec::new(),
            shared: Vec::new(),
        };
        for row in given {
            array.push(row)?;
        }
        array.live.clear();
        Ok(array)
    }

    pub fn row(&self, row: usize) -> &[Level] {
        &self.cells[row * self.width..][..self.width]
    }

    pub fn rows(&self) -> Vec<Row> {
        self.live.iter().map(|&row| self.row(row).to_vec()).collect()
    }

    /// The number of rows ever added to the table, including those that it was created with and those that have since
    /// been dropped.
    pub fn height(&self) -> usize {
        self.cells.len() / self.width
    }

    pub fn losses(&self, row: usize) -> &[u32] {
        &self.losses[row * self.width..][..self.width]
    }

    /// How many combinations of choices occur in this row and in no other.
    pub fn covered_only_by(&self, row: usize) -> usize {
        let losses = self.losses(row).iter().map(|&cell_loss| cell_loss as usize);
        losses.sum::<usize>() / self.tuples.strength()
    }

    pub fn is_covered(&self, tuple: usize) -> bool {
        self.covers[tuple].count > 0
    }

    pub fn covered(&self) -> usize {
        self.covers.iter().filter(|cover| cover.count > 0).count()
    }

    pub fn push(&mut self, levels: &[Level]) -> Result<usize, Refusal> {
        let row = self.height();
        if row == MAX_ROWS {
            return Err(Refusal::TooManyRows);
        }
        self.cells.resize(self.cells.len() + self.width, FREE);
        self.losses.resize(self.cells.len(), 0);
        self.live.push(row);
        for &parameter in self.tuples.order() {
            self.set(row, (parameter, levels[parameter]));
        }
        Ok(row)
    }

    pub fn drop_row(&mut self, row: usize) {
        for &parameter in self.tuples.order().iter().rev() {
            self.set(row, (parameter, FREE));
        }
        if let Ok(place) = self.live.binary_search(&row) {
            self.live.remove(place);
        }
    }

    /// For each choice that could go into the empty cell at `row` and `parameter`, counts the uncovered combinations
    /// that it would cover.
    pub fn gains(&mut self, row: usize, parameter: usize, levels: usize) -> Vec<usize> {
        self.list_others(row, parameter);
        let gain = |level| {
            let mut gain = 0;
            let pivot = self.tuples.item((parameter, level as Level));
            self.tuples.visit(pivot, &self.others, &mut self.shared, |group| {
                self.work += group.tuples().len() as u64;
                gain += group.tuples().filter(|&(tuple, _)| self.covers[tuple].count == 0).count();
            });
            gain
        };
        (0..levels).map(gain).collect()
    }

    pub fn set(&mut self, row: usize, (parameter, level): Pin) {
        let before = std::mem::replace(&mut self.cells[row * self.width + parameter], level);
        if before == level {
            return;
        }
        self.list_others(row, parameter);
        if before != FREE {
            self.count::<false>(row, (parameter, before));
        }
        if level != FREE {
            self.count::<true>(row, (parameter, level));
        }
    }

    fn list_others(&mut self, row: usize, parameter: usize) {
        let cells = &self.cells[row * self.width..][..self.width];
        self.tuples.list_items(cells, parameter, &mut self.others);
        self.work += self.width as u64;
    }

    /// Updates how many rows contain each combination of choices, after one cell of `row` has changed. `pin` is the
    /// cell's parameter and choice, and `IN` is `true` if that choice was put into the cell and `false` if it was
    /// removed.
    fn count<const IN: bool>(&mut self, row: usize, pin: Pin) {
        let (tuples, width) = (self.tuples, self.width);
        let (covers, losses) = (&mut self.covers[..], &mut self.losses[..]);
        let mut work = 0;
        let visitor = |group: TupleGroup| {
            work += group.tuples().len() as u64 + 4;
            for (tuple, item) in group.tuples() {
                let before = covers[tuple];
                let count = if IN { before.count + 1 } else { before.count - 1 };
                let after = Cover { count, rows: before.rows ^ row as u16 };
                covers[tuple] = after;
                let others = if IN { before } else { after };
                if others.count > 1 {
                    continue;
                }
                work += 12;
                let is_alone = others.count == 0;
                let holder = if is_alone { row } else { usize::from(others.rows) };
                let change = if is_alone == IN { 1 } else { -1 };
                for &item in group.shared.iter().chain([&item]) {
                    let cell_loss = &mut losses[holder * width + tuples.pin(item).0];
                    *cell_loss = cell_loss.wrapping_add_signed(change);
                }
                if is_alone && !IN {
                    self.lost.push(tuple);
                }
            }
        };
        tuples.visit(tuples.item(pin), &self.others, &mut self.shared, visitor);
        self.work += work;
    }
}
