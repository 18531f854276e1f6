//! A set of small numbers.

use smallvec::{SmallVec, smallvec};

#[derive(Clone, PartialEq, Default)]
pub struct BitSet(SmallVec<[u64; 2]>);

impl BitSet {
    pub fn new(capacity: usize) -> BitSet {
        BitSet(smallvec![0; capacity.div_ceil(64)])
    }

    pub fn has(&self, number: usize) -> bool {
        self.0.get(number / 64).is_some_and(|word| word >> (number % 64) & 1 != 0)
    }

    /// Says whether it is new.
    pub fn insert(&mut self, number: usize) -> bool {
        let is_new = !self.has(number);
        self.0[number / 64] |= 1 << (number % 64);
        is_new
    }

    pub fn remove(&mut self, number: usize) {
        self.0[number / 64] &= !(1 << (number % 64));
    }

    pub fn add_all(&mut self, other: &BitSet) {
        for (ours, theirs) in self.0.iter_mut().zip(&other.0) {
            *ours |= theirs;
        }
    }

    pub fn keep_only(&mut self, other: &BitSet) {
        for (ours, theirs) in self.0.iter_mut().zip(&other.0) {
            *ours &= theirs;
        }
    }

    /// Removes every number from `count` on.
    pub fn truncate(&mut self, count: usize) {
        if let [partial, rest @ ..] = self.0.get_mut(count / 64..).unwrap_or_default() {
            *partial &= (1 << (count % 64)) - 1;
            rest.fill(0);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.0.iter().enumerate().flat_map(|(index, &word)| {
            let remainders = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
            remainders
                .take_while(|&rest| rest != 0)
                .map(move |rest| 64 * index + rest.trailing_zeros() as usize)
        })
    }
}
