//! Uses linear algebra over a finite field to build a covering array: rows in which any n parameters take every
//! combination of their choices. Each parameter gets a vector of n field elements. For each possible vector `v` there
//! is a row, whose cells are the dot products of `v` with the parameters' vectors. Any n parameters with linearly
//! independent vectors then take every combination. One such set of rows is a *layer*, and serves as many parameters as
//! the field has elements, plus one (Bush's construction). Several layers serve more parameters, provided that any n of
//! them are independent in some layer (a covering perfect hash family).

use fastrand::Rng;

use super::finite_field::FiniteField;
use super::row::{FREE, Level, Row};
use super::tuple_index::TupleIndex;

type Vector = Vec<usize>;

/// The algebraic construction needs a vector for each parameter, and searches for vectors that are linearly
/// independent. Once it has tested more sets of vectors than this, it stops. The parameters still without a vector are
/// then left to the greedy algorithm in `grow.rs`.
const MAX_TESTS: usize = 60_000;

pub(super) struct Algebra<'a> {
    field: FiniteField,
    strength: usize,
    levels: &'a [usize],
    order: &'a [usize],
}

impl<'a> Algebra<'a> {
    /// Prepares to build test rows by linear algebra. `rows` is the number of rows in the best solution so far. Returns
    /// `None` if linear algebra cannot do better than that.
    pub fn below(rows: usize, levels: &'a [usize], tuples: &'a TupleIndex) -> Option<Self> {
        let (strength, order) = (tuples.strength(), tuples.order());
        let widest = levels[order[0]];
        let is_promising = strength > 1 && widest.saturating_pow(strength as u32) < rows;
        is_promising.then(|| Self { field: FiniteField::at_least(widest), strength, levels, order })
    }

    /// The number of rows that `plan` returns when it builds them in `layers` batches. With q elements in the finite
    /// field, a batch has q^n rows. The first q are the same in every batch, so they are counted once.
    pub fn rows(&self, layers: usize) -> usize {
        let size = self.field.order;
        (size.saturating_pow(self.strength as u32) - size).saturating_mul(layers) + size
    }

    /// Builds rows in which any n parameters take every combination of their choices, for as many parameters as the
    /// method can handle. The other parameters' cells are left empty for the caller to fill. So is a cell for which the
    /// arithmetic gives an index that is too large, such as 4 for a parameter with three choices.
    pub fn plan(&self, layers: usize, rng: &mut Rng) -> Vec<Row> {
        let layers = if layers == 1 { vec![self.arc()] } else { self.hash_family(layers, rng) };
        let size = self.field.order;
        let mut rows = Vec::new();
        for (number, vectors) in layers.iter().enumerate() {
            let first = if number == 0 { 0 } else { size };
            for form in first..self.rows(1) {
                let form: Vector = (0..self.strength).map(|place| form / size.pow(place as u32) % size).collect();
                let mut row = vec![FREE; self.levels.len()];
                for (&parameter, vector) in self.order.iter().zip(vectors) {
                    let element = self.field.dot(&form, vector);
                    if element < self.levels[parameter] {
                        row[parameter] = element as Level;
                    }
                }
                rows.push(row);
            }
        }
        rows
    }

    /// Returns vectors of length n, of which any n are linearly independent (geometry calls such a set an arc). Each
    /// parameter gets one of them, which ensures that any n parameters take every combination of their choices in the
    /// rows computed from the vectors.
    fn arc(&self) -> Vec<Vector> {
        let (size, strength) = (self.field.order, self.strength);
        let unit = |one: usize| (0..strength).map(|place| usize::from(place == one)).collect();
        if size <= strength {
            return (0..strength).map(unit).chain([vec![1; strength]]).collect();
        }
        let powers = |element| std::iter::successors(Some(1), move |&power| Some(self.field.multiply(power, element)));
        let mut arc: Vec<Vector> = (0..size).map(|element| powers(element).take(strength).collect()).collect();
        arc.push(unit(strength - 1));
        if strength == 3 && size.is_multiple_of(2) {
            arc.push(unit(1));
        }
        arc
    }

    /// Searches for the vectors from which rows are computed, and returns `layers` lists, each with one vector per
    /// parameter. Any n parameters must have linearly independent vectors in at least one list, since only then do the
    /// rows cover all their combinations. Parameters are added one at a time, and vectors are replaced at random until
    /// that holds. At `MAX_TESTS`, the parameters not yet added are left out.
    fn hash_family(&self, layers: usize, rng: &mut Rng) -> Vec<Vec<Vector>> {
        let mut family = Family { algebra: self, layers: vec![Vec::new(); layers], matrix: Vec::new(), tests: 0 };
        let mut served = family.layers.clone();
        for newest in 0..self.order.len() {
            family.layers.iter_mut().for_each(|vectors| vectors.push(self.random_vector(rng)));
            let mut dependent_sets = family.dependent_sets_with(newest);
            while !dependent_sets.is_empty() {
                if family.tests > MAX_TESTS {
                    return served;
                }
                let set = &dependent_sets[rng.u32(..dependent_sets.len() as u32) as usize];
                let member = set[rng.u32(..set.len() as u32) as usize];
                let layer = rng.u32(..layers as u32) as usize;
                let before = std::mem::replace(&mut family.layers[layer][member], self.random_vector(rng));
                let now = family.dependent_sets_with(member);
                if now.len() <= dependent_sets.iter().filter(|set| set.contains(&member)).count() {
                    dependent_sets.retain(|set| !set.contains(&member));
                    dependent_sets.extend(now);
                } else {
                    family.layers[layer][member] = before;
                }
            }
            served.clone_from(&family.layers);
        }
        served
    }

    /// A random vector whose first element is 1. Rows are computed in batches, each from its own vectors. Because all
    /// vectors start with 1, every batch starts with the same rows (all zeros, all ones, and so on), and those are
    /// needed only once.
    fn random_vector(&self, rng: &mut Rng) -> Vector {
        let rest = (1..self.strength).map(|_| rng.u32(..self.field.order as u32) as usize);
        [1].into_iter().chain(rest).collect()
    }
}

/// The state of `hash_family`, which searches for linearly independent vectors from which to compute test rows.
/// `layers[i][p]` is the vector chosen so far for parameter `p` in the i-th batch of rows.
struct Family<'a> {
    algebra: &'a Algebra<'a>,
    layers: Vec<Vec<Vector>>,
    matrix: Vec<usize>,
    tests: usize,
}

impl Family<'_> {
    /// Lists the sets of n parameters, each including the parameter `member`, whose vectors are linearly dependent in
    /// every batch of rows. The rows would miss some combinations of such a set's choices, so one of its vectors must
    /// be replaced.
    fn dependent_sets_with(&mut self, member: usize) -> Vec<Vec<usize>> {
        let mut dependent_sets = Vec::new();
        self.find_dependent_sets(&mut vec![member], 0, &mut dependent_sets);
        dependent_sets
    }

    fn find_dependent_sets(&mut self, members: &mut Vec<usize>, from: usize, dependent_sets: &mut Vec<Vec<usize>>) {
        if members.len() == self.algebra.strength {
            if !(0..self.layers.len()).any(|layer| self.are_independent(layer, members)) {
                dependent_sets.push(members.clone());
            }
            return;
        }
        for next in from..self.layers[0].len() {
            if next != members[0] {
                members.push(next);
                self.find_dependent_sets(members, next + 1, dependent_sets);
                members.pop();
            }
        }
    }

    fn are_independent(&mut self, layer: usize, members: &[usize]) -> bool {
        self.tests += 1;
        self.matrix.clear();
        members.iter().for_each(|&member| self.matrix.extend(&self.layers[layer][member]));
        self.algebra.field.is_regular(&mut self.matrix, members.len())
    }
}
