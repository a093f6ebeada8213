//! Covering arrays from linear algebra over a finite field.
//!
//! Give each parameter a vector of n elements, and make a row of every linear form's values on
//! those vectors: then any n parameters whose vectors are independent take every combination.
//! One such *layer* serves as many parameters as the field has elements, plus one (Bush's
//! construction). More layers serve more, if any n parameters are independent in one of them
//! (a covering perfect hash family).

use fastrand::Rng;

use super::finite_field::FiniteField;
use super::row::{FREE, Level, Row};
use super::tuple_index::TupleIndex;

type Vector = Vec<usize>;

/// How many matrices the search for one plan may test.
const MAX_TESTS: usize = 60_000;

pub(super) struct Algebra<'a> {
    field: FiniteField,
    strength: usize,
    levels: &'a [usize],
    order: &'a [usize],
}

impl<'a> Algebra<'a> {
    /// Returns `None` if even one layer would not have fewer than `rows` rows.
    pub fn below(rows: usize, levels: &'a [usize], tuples: &'a TupleIndex) -> Option<Self> {
        let (strength, order) = (tuples.strength(), tuples.order());
        let widest = levels[order[0]];
        let is_promising = strength > 1 && widest.saturating_pow(strength as u32) < rows;
        is_promising.then(|| Self { field: FiniteField::at_least(widest), strength, levels, order })
    }

    /// The number of rows in a plan with this many layers. The layers share their constant rows.
    pub fn rows(&self, layers: usize) -> usize {
        let size = self.field.order;
        (size.saturating_pow(self.strength as u32) - size).saturating_mul(layers) + size
    }

    /// Rows that cover every tuple of as many of the widest parameters as the layers can serve.
    /// The other cells are free, as are those whose element is past the parameter's last level.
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

    /// One layer of vectors in which any n are linearly independent.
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

    /// Searches for a covering perfect hash family, adding one parameter at a time. While some n parameters are
    /// dependent in every layer, one of them gets a new vector, unless that makes things worse.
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

    /// A random vector whose first element is 1, so that the first forms give the same constant rows in every layer.
    fn random_vector(&self, rng: &mut Rng) -> Vector {
        let rest = (1..self.strength).map(|_| rng.u32(..self.field.order as u32) as usize);
        [1].into_iter().chain(rest).collect()
    }
}

/// A covering perfect hash family under construction.
struct Family<'a> {
    algebra: &'a Algebra<'a>,
    layers: Vec<Vec<Vector>>,
    matrix: Vec<usize>,
    tests: usize,
}

impl Family<'_> {
    /// The sets of n parameters with `member` among them that are dependent in every layer.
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
