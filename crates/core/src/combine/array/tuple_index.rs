//! Numbers every combination of choices for n different parameters (a *tuple*) from zero, so that data about the
//! combinations can be kept in a flat array. First the choices of all parameters are numbered in one sequence, and
//! called *items*. A tuple's number is then the sum of a precomputed offset for each of its items, as in the
//! combinatorial number system.

use std::cmp::Reverse;
use std::ops::Range;

use super::row::{FREE, Level, Pin};
use super::space::Refusal;

/// A request with more n-wise combinations than this to cover is refused. At four bytes each, their counters take 400
/// MB.
pub const MAX_TUPLES: u64 = 100_000_000;

pub(super) type Item = u32;

pub(super) struct TupleIndex {
    /// The indexes of the parameters, sorted so that those with the most choices come first.
    order: Vec<usize>,
    /// All the choices of all parameters are numbered in one sequence. This holds, for each parameter, the range of its
    /// choices' numbers.
    items: Vec<Range<Item>>,
    pins: Vec<Pin>,
    /// A table for computing a combination's number, which is the sum of `offsets[d][item]` over its choices. Here
    /// `item` is the choice's number among all parameters' choices, and `d` is its position when the combination is
    /// sorted. Each entry counts the combinations of `d + 1` choices that use only lower-numbered items.
    offsets: Vec<Vec<u32>>,
}

/// A batch of n-wise combinations that have the choices in `shared` in common, and differ only in the one remaining
/// choice.
pub(super) struct TupleGroup<'a> {
    pub shared: &'a [Item],
    varying: &'a [Item],
    base: u32,
    offsets: &'a [u32],
}

impl TupleGroup<'_> {
    /// Yields the number of each combination in the group, with the one choice in which it differs from the others.
    pub fn tuples(&self) -> impl ExactSizeIterator<Item = (usize, Item)> {
        let (base, offsets) = (self.base, self.offsets);
        self.varying.iter().map(move |&item| ((base + offsets[item as usize]) as usize, item))
    }
}

impl TupleIndex {
    pub fn new(levels: &[usize], strength: usize) -> Result<Self, Refusal> {
        let mut order: Vec<usize> = (0..levels.len()).collect();
        order.sort_by_key(|&parameter| Reverse(levels[parameter]));
        let mut items = vec![0..0; levels.len()];
        let mut pins = Vec::new();
        for &parameter in &order {
            let first = pins.len() as Item;
            pins.extend((0..levels[parameter]).map(|level| (parameter, level as Level)));
            items[parameter] = first..pins.len() as Item;
        }
        let mut offsets = Vec::new();
        let mut shorter = vec![1; pins.len()];
        for _ in 0..strength {
            let mut counts = vec![0];
            let mut count = 0;
            for &(parameter, _) in &pins {
                count += u64::from(shorter[items[parameter].start as usize]);
                if count > MAX_TUPLES {
                    return Err(Refusal::TooManyTuples);
                }
                counts.push(count as u32);
            }
            shorter.clone_from(&counts);
            offsets.push(counts);
        }
        Ok(Self { order, items, pins, offsets })
    }

    pub fn strength(&self) -> usize {
        self.offsets.len()
    }

    pub fn order(&self) -> &[usize] {
        &self.order
    }

    pub fn count(&self) -> usize {
        self.offsets[self.strength() - 1][self.pins.len()] as usize
    }

    pub fn item(&self, (parameter, level): Pin) -> Item {
        self.items[parameter].start + Item::from(level)
    }

    pub fn pin(&self, item: Item) -> Pin {
        self.pins[item as usize]
    }

    /// Parameters are ranked in `order`, and every combination of choices has a number. This returns the numbers of the
    /// combinations whose last-ranked parameter is `parameter`, which are consecutive.
    pub fn ending_in(&self, parameter: usize) -> Range<usize> {
        let (offsets, items) = (&self.offsets[self.strength() - 1], &self.items[parameter]);
        offsets[items.start as usize] as usize..offsets[items.end as usize] as usize
    }

    pub fn pins_of(&self, tuple: usize) -> impl Iterator<Item = Pin> {
        let mut rest = tuple as u32;
        self.offsets.iter().rev().map(move |offsets| {
            let item = offsets.partition_point(|&offset| offset <= rest) - 1;
            rest -= offsets[item];
            self.pins[item]
        })
    }

    /// Fills `items` with the row's choices, each as its number among all parameters' choices, in ascending order.
    /// Empty cells and the parameter `except` are left out.
    pub fn list_items(&self, row: &[Level], except: usize, items: &mut Vec<Item>) {
        let listed = self.order.iter().filter(|&&parameter| parameter != except && row[parameter] != FREE);
        items.clear();
        items.extend(listed.map(|&parameter| self.item((parameter, row[parameter]))));
    }

    /// Passes to `visitor`, in batches, every n-wise combination made of the choice `pivot` and n - 1 of the choices
    /// `others`, which must be in ascending order.
    pub fn visit(&self, pivot: Item, others: &[Item], shared: &mut Vec<Item>, visitor: impl FnMut(TupleGroup)) {
        let (below, above) = others.split_at(others.partition_point(|&item| item < pivot));
        let mut walk = TupleWalk { offsets: &self.offsets, pivot, below, shared, visitor };
        walk.with_pivot(self.strength() - 1, above, 0);
    }
}

/// The state of the recursion behind `visit`, which builds each combination by picking its choices from the
/// highest-numbered down.
struct TupleWalk<'a, V> {
    offsets: &'a [Vec<u32>],
    pivot: Item,
    below: &'a [Item],
    shared: &'a mut Vec<Item>,
    visitor: V,
}

impl<V: FnMut(TupleGroup)> TupleWalk<'_, V> {
    fn with_pivot(&mut self, depth: usize, above: &[Item], base: u32) {
        if depth == 0 {
            return self.visit_group(0, &[self.pivot], base);
        }
        if depth > 1 {
            for (place, &item) in above.iter().enumerate() {
                self.shared.push(item);
                self.with_pivot(depth - 1, &above[..place], base + self.offsets[depth][item as usize]);
                self.shared.pop();
            }
        }
        self.shared.push(self.pivot);
        if depth == 1 {
            self.visit_group(1, above, base + self.pivot);
        }
        self.past_pivot(depth - 1, self.below, base + self.offsets[depth][self.pivot as usize]);
        self.shared.pop();
    }

    fn past_pivot(&mut self, depth: usize, below: &[Item], base: u32) {
        if depth == 0 {
            return self.visit_group(0, below, base);
        }
        for (place, &item) in below.iter().enumerate().skip(depth) {
            self.shared.push(item);
            self.past_pivot(depth - 1, &below[..place], base + self.offsets[depth][item as usize]);
            self.shared.pop();
        }
    }

    fn visit_group(&mut self, depth: usize, varying: &[Item], base: u32) {
        (self.visitor)(TupleGroup { shared: self.shared, varying, base, offsets: &self.offsets[depth] });
    }
}
