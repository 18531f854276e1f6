//! Arithmetic on numbers of 64-bit limbs, least significant first.

use smallvec::SmallVec;

use crate::arch::kernels::arithmetic;
use crate::span::Span;

/// Long enough for what the JDK multiplies by the schoolbook method.
pub type Limbs = SmallVec<[u64; 128]>;

/// Words that are most significant first, as the odd one at their start and the pairs after it.
#[inline(always)]
pub fn pairs(words: Span<u32>) -> (Span<u32>, Span<[u32; 2]>) {
    let (odd, even) = words.split_at(words.len() % 2);
    (odd, even.cast())
}

/// From words that are most significant first.
#[inline]
pub fn load(words: Span<u32>, limbs: &mut Limbs) {
    let (odd, pairs) = pairs(words);
    limbs.extend(pairs.iter().rev().map(join));
    limbs.extend(odd.iter().map(u64::from));
}

/// The inverse of [`load`], for as many words as there are.
#[inline]
pub fn store(limbs: &[u64], words: Span<u32>) {
    let (odd, pairs) = pairs(words);
    if odd.len() > 0 {
        odd.set(0, limbs[pairs.len()] as u32);
    }
    for (index, &limb) in (0..pairs.len()).rev().zip(limbs) {
        pairs.set(index, split(limb));
    }
}

#[inline(always)]
pub fn join([high, low]: [u32; 2]) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

#[inline(always)]
pub fn split(limb: u64) -> [u32; 2] {
    [(limb >> 32) as u32, limb as u32]
}

/// The sum of one column of a long multiplication, with what the columns before it carry.
#[derive(Clone, Copy, Default)]
struct Column {
    low: u128,
    high: u64,
}

impl Column {
    #[inline(always)]
    fn add(&mut self, other: Column) {
        let (low, carry) = self.low.overflowing_add(other.low);
        *self = Column { low, high: self.high + other.high + u64::from(carry) };
    }

    #[inline(always)]
    fn add_product(&mut self, a: u64, b: u64) {
        (self.low, self.high) = arithmetic::add_product(self.low, self.high, a, b);
    }

    /// Adds every `a[i] * b[j]` whose indices sum to `column`.
    #[inline(always)]
    fn add_products(&mut self, a: &[u64], b: &[u64], column: usize) {
        let (first, end) = ((column + 1).saturating_sub(b.len()), a.len().min(column + 1));
        if first < end {
            for (&a, &b) in a[first..end].iter().zip(b[column + 1 - end..column + 1 - first].iter().rev()) {
                self.add_product(a, b);
            }
        }
    }

    /// The same for `a` with itself, where each product but one comes twice.
    #[inline(always)]
    fn add_square(&mut self, a: &[u64], column: usize) {
        let mut half = Column::default();
        half.add_products(&a[..column.div_ceil(2).min(a.len())], a, column);
        self.add(half);
        self.add(half);
        if let Some(&middle) = a.get(column / 2).filter(|_| column.is_multiple_of(2)) {
            self.add_product(middle, middle);
        }
    }

    /// Gives this column's limb, and goes on to the next.
    #[inline(always)]
    fn finish(&mut self) -> u64 {
        let limb = self.low as u64;
        *self = Column { low: self.low >> 64 | u128::from(self.high) << 64, high: 0 };
        limb
    }
}

/// Two factors, or one to square.
#[derive(Clone, Copy)]
pub struct Factors<'a>(pub &'a [u64], pub Option<&'a [u64]>);

impl Factors<'_> {
    #[inline(always)]
    fn add_to(self, sum: &mut Column, column: usize) {
        match self {
            Factors(a, Some(b)) => sum.add_products(a, b, column),
            Factors(a, None) => sum.add_square(a, column),
        }
    }

    /// Comba's method: each limb of the product is summed whole, so that it is written once.
    pub fn multiply(self, product: &mut Limbs) {
        let mut sum = Column::default();
        product.resize(self.0.len() + self.1.unwrap_or(self.0).len(), 0);
        for (column, limb) in product.iter_mut().enumerate() {
            self.add_to(&mut sum, column);
            *limb = sum.finish();
        }
    }

    /// Montgomery's product: that of the factors, divided by 2⁶⁴ for each limb of the modulus.
    /// `inverse` times the modulus is -1 in the lowest limb.
    pub fn multiply_modulo(self, modulus: &[u64], inverse: u64, result: &mut Limbs) {
        let len = modulus.len();
        let mut sum = Column::default();
        result.resize(len, 0);
        // First it holds the multiple of the modulus that clears the low half. The high half replaces that.
        let result = &mut result[..];
        for column in 0..len {
            self.add_to(&mut sum, column);
            sum.add_products(&result[..column], modulus, column);
            result[column] = (sum.low as u64).wrapping_mul(inverse);
            sum.add_product(result[column], modulus[0]);
            sum.finish();
        }
        for column in len..2 * len {
            self.add_to(&mut sum, column);
            sum.add_products(result, modulus, column);
            result[column - len] = sum.finish();
        }
        let mut above = sum.finish();
        while above > 0 || result.iter().rev().ge(modulus.iter().rev()) {
            let mut borrow = false;
            for (limb, &other) in result.iter_mut().zip(modulus) {
                (*limb, borrow) = limb.borrowing_sub(other, borrow);
            }
            above -= u64::from(borrow);
        }
    }
}
