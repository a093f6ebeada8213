//! Arithmetic in a small finite field. A field with `order` elements represents them as the numbers 0 to `order - 1`.

pub(super) struct FiniteField {
    pub order: usize,
    sums: Vec<usize>,
    products: Vec<usize>,
    /// The additive inverse of 1.
    minus_one: usize,
}

impl FiniteField {
    /// The smallest field that has at least `size` elements.
    pub fn at_least(size: usize) -> Self {
        let mut order = size.max(2);
        loop {
            let prime = (2..order).find(|&factor| order.is_multiple_of(factor)).unwrap_or(order);
            if prime.pow(order.ilog(prime)) == order
                && let Some(powers) = (1..order).find_map(|tail| powers_of_x(prime, order, tail))
            {
                return Self::from_powers(prime, order, &powers);
            }
            order += 1;
        }
    }

    fn from_powers(prime: usize, order: usize, powers: &[usize]) -> Self {
        let sums = (0..order * order).map(|pair| add_digits(prime, pair / order, pair % order));
        let mut products = vec![0; order * order];
        for (i, &left) in powers.iter().enumerate() {
            for (j, &right) in powers.iter().enumerate() {
                products[left * order + right] = powers[(i + j) % powers.len()];
            }
        }
        Self { order, sums: sums.collect(), products, minus_one: prime - 1 }
    }

    pub fn add(&self, left: usize, right: usize) -> usize {
        self.sums[left * self.order + right]
    }

    pub fn multiply(&self, left: usize, right: usize) -> usize {
        self.products[left * self.order + right]
    }

    pub fn dot(&self, left: &[usize], right: &[usize]) -> usize {
        left.iter().zip(right).fold(0, |sum, (&a, &b)| self.add(sum, self.multiply(a, b)))
    }

    /// Whether the rows of a square matrix are linearly independent. The check overwrites the matrix.
    pub fn is_regular(&self, matrix: &mut [usize], size: usize) -> bool {
        for column in 0..size {
            let Some(pivot) = (column..size).find(|row| matrix[row * size + column] != 0) else {
                return false;
            };
            (column..size).for_each(|place| matrix.swap(pivot * size + place, column * size + place));
            let scale = matrix[column * size + column];
            for row in column + 1..size {
                let factor = self.multiply(self.minus_one, matrix[row * size + column]);
                for place in column..size {
                    let own = self.multiply(scale, matrix[row * size + place]);
                    matrix[row * size + place] = self.add(own, self.multiply(factor, matrix[column * size + place]));
                }
            }
        }
        true
    }
}

/// Adds two numbers digit by digit in base `prime`, without carrying, which is how a finite field adds. In base 2 this
/// is XOR.
fn add_digits(prime: usize, left: usize, right: usize) -> usize {
    if left == 0 || right == 0 {
        return left + right;
    }
    (left + right) % prime + prime * add_digits(prime, left / prime, right / prime)
}

/// Lists 1, x, x^2 and so on modulo the polynomial x^k - `tail`, where `order` is `prime`^k. A polynomial is stored as
/// a number whose digits in base `prime` are its coefficients. The field multiplies two elements by adding their
/// positions in this list, so the result is `None` unless every nonzero element is in it.
fn powers_of_x(prime: usize, order: usize, tail: usize) -> Option<Vec<usize>> {
    let times_x = |element: usize| {
        let (carry, shifted) = (element * prime / order, element * prime % order);
        (0..carry).fold(shifted, |sum, _| add_digits(prime, sum, tail))
    };
    let next = |&power: &usize| Some(times_x(power)).filter(|&next| next != 1);
    let powers: Vec<usize> = std::iter::successors(Some(1), next).take(order).collect();
    (powers.len() == order - 1).then_some(powers)
}
