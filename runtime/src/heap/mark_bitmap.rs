//! The mark bitmap of the old space. Every word of a live object has its bit set, so that the object's address after
//! compaction is a count of bits.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::memory::Address;
use crate::object::RawRef;
use crate::object::raw::OBJECT_ALIGNMENT;

pub struct MarkBitmap {
    /// The space's first word, as a reference, and how many words it has.
    pub first: u32,
    pub count: u32,
    bits: Vec<AtomicU64>,
}

impl MarkBitmap {
    pub fn over(space: Range<Address>) -> MarkBitmap {
        let count = (space.end - space.start) / OBJECT_ALIGNMENT;
        let bits = (0..count.div_ceil(64)).map(|_| AtomicU64::new(0)).collect();
        MarkBitmap { first: RawRef::at(space.start).0, count: count as u32, bits }
    }

    /// The bits of 64 words.
    #[inline(always)]
    pub fn block(&self, block: usize) -> u64 {
        self.bits[block].load(Relaxed)
    }

    /// `None` for null and for objects of other spaces.
    #[inline(always)]
    pub fn index(&self, object: RawRef) -> Option<usize> {
        let index = object.0.wrapping_sub(self.first);
        (index < self.count).then_some(index as usize)
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> bool {
        self.block(index / 64) >> (index % 64) & 1 != 0
    }

    /// Says whether the first was clear. With `SHARED`, others set bits at the same time.
    #[inline(always)]
    pub fn set<const SHARED: bool>(&self, first: usize, count: usize) -> bool {
        let (mut index, end) = (first, first + count);
        while index < end {
            let here = (64 - index % 64).min(end - index);
            let word = &self.bits[index / 64];
            let mask = u64::MAX >> (64 - here) << (index % 64);
            // A whole block in the middle of an object belongs to the worker that set the first bit.
            if !SHARED || here == 64 && index != first {
                word.store(word.load(Relaxed) | mask, Relaxed);
            } else if word.fetch_or(mask, Relaxed) & mask != 0 {
                return false;
            }
            index += here;
        }
        true
    }

    /// Makes the words of a range dead.
    pub fn clear(&mut self, range: &Range<Address>) {
        let index = |at: Address| (RawRef::at(at).0 - self.first) as usize;
        let (mut index, end) = (index(range.start), index(range.end));
        while index < end {
            let here = (64 - index % 64).min(end - index);
            *self.bits[index / 64].get_mut() &= !(u64::MAX >> (64 - here) << (index % 64));
            index += here;
        }
    }

    /// The first live word from `index` on.
    #[inline(always)]
    pub fn next(&self, index: usize) -> Option<usize> {
        self.find(index, 0, self.count as usize)
    }

    #[inline(always)]
    pub fn next_dead(&self, index: usize, end: usize) -> usize {
        self.find(index, u64::MAX, end).map_or(end, |found| found.min(end))
    }

    /// The first set bit from `index` on, after an exclusive or with `flip`. It may lie past `end`, in the same block.
    #[inline(always)]
    fn find(&self, index: usize, flip: u64, end: usize) -> Option<usize> {
        let mut block = index / 64;
        let mut bits = (self.bits.get(block)?.load(Relaxed) ^ flip) & u64::MAX << (index % 64);
        while bits == 0 {
            block += 1;
            if block * 64 >= end {
                return None;
            }
            bits = self.bits.get(block)?.load(Relaxed) ^ flip;
        }
        Some(block * 64 + bits.trailing_zeros() as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_first_worker_marks_an_object() {
        let live = MarkBitmap::over(Address(4096)..Address(8192));
        for (first, count) in [(3, 5), (64, 64), (130, 200)] {
            assert_eq!([live.set::<true>(first, count), live.set::<true>(first, count)], [true, false]);
            assert_eq!(live.next_dead(first, 512), first + count);
        }
    }
}
