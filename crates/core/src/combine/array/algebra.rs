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

/// How many times the search for the parameters' vectors may test a set of them for linear independence. At the limit,
/// it settles for the parameters that have suitable vectors so far.
const MAX_TESTS: usize = 60_000;

pub(super) struct Algebra<'a> {
    field: FiniteField,
    strength: usize,
    levels: &'a [usize],
    order: &'a [usize],
}

impl<'a> Algebra<'a> {
    /// Prepares the algebraic construction, or returns `None` if it cannot give fewer than `rows` rows.
    pub fn below(rows: usize, levels: &'a [usize], tuples: &'a TupleIndex) -> Option<Self> {
        let (strength, order) = (tuples.strength(), tuples.order());
        let widest = levels[order[0]];
        let is_promising = strength > 1 && widest.saturating_pow(strength as u32) < rows;
        is_promising.then(|| Self { field: FiniteField::at_least(widest), strength, levels, order })
    }

    /// The number of rows that `plan` returns for this many layers (assignments of a vector to each parameter). Rows
    /// with the same value in every cell occur in every layer, and are counted once.
    pub fn rows(&self, layers: usize) -> usize {
        let size = self.field.order;
        (size.saturating_pow(self.strength as u32) - size).saturating_mul(layers) + size
    }

    /// Builds rows that cover every n-wise combination for as many parameters as possible, taking those with the most
    /// choices first. The other parameters' cells are left empty, as is a cell whose computed number is past its
    /// parameter's last choice.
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

    /// Returns vectors of length n, to be given one to a parameter, of which any n are linearly independent.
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

    /// Searches for `layers` assignments of a vector to each parameter, such that any n parameters have linearly
    /// independent vectors in at least one assignment. It adds one parameter at a time. While some n parameters are
    /// dependent in every assignment, one of them gets a new random vector, unless that makes more sets dependent.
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

    /// A random vector whose first element is 1. Sharing that element makes every layer (set of generated rows) begin
    /// with the same rows, which then need to be emitted only once.
    fn random_vector(&self, rng: &mut Rng) -> Vector {
        let rest = (1..self.strength).map(|_| rng.u32(..self.field.order as u32) as usize);
        [1].into_iter().chain(rest).collect()
    }
}

/// The state of the search in `hash_family`: the vectors that the parameters have been given so far, one list for each
/// layer of rows.
struct Family<'a> {
    algebra: &'a Algebra<'a>,
    layers: Vec<Vec<Vector>>,
    matrix: Vec<usize>,
    tests: usize,
}

impl Family<'_> {
    /// Lists the sets of n parameters that include `member` and are not yet covered, because their vectors are linearly
    /// dependent in every layer.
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
