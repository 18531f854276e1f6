//! A row of bits beside the heap, which several threads may read and set at once. No access orders anything.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::memory::Address;

pub const BITS: usize = u64::BITS as usize;

/// The address at which bit zero would lie. Only the part beside committed, tenured memory exists, and every function
/// needs its bits to be there.
#[derive(Clone, Copy)]
pub struct Bitmap(pub Address);

/// Each word that the bits overlap, with their mask in it.
#[inline(always)]
fn masks(bits: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    let mut bit = bits.start;
    std::iter::from_fn(move || {
        if bit >= bits.end {
            return None;
        }
        let (first, count) = (bit, (BITS - bit % BITS).min(bits.end - bit));
        bit += count;
        Some((first / BITS, u64::MAX >> (BITS - count) << (first % BITS)))
    })
}

impl Bitmap {
    #[inline(always)]
    pub(super) fn address(self, word: usize) -> Address {
        Address(self.0.0.wrapping_add(word * size_of::<u64>()))
    }

    #[inline(always)]
    pub(super) unsafe fn cell<'a>(self, word: usize) -> &'a AtomicU64 {
        // SAFETY: the caller's promise.
        unsafe { AtomicU64::from_ptr(self.address(word).as_ptr()) }
    }

    #[inline(always)]
    pub(super) unsafe fn word(self, word: usize) -> u64 {
        // SAFETY: the caller's promise.
        unsafe { self.cell(word) }.load(Relaxed)
    }

    /// # Safety
    /// The bit must exist.
    #[inline(always)]
    pub unsafe fn get(self, bit: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe { self.word(bit / BITS) >> (bit % BITS) & 1 != 0 }
    }

    /// Says whether this call has set them, and stops at the first word in which another has. With `SHARED`, others set
    /// bits at the same time.
    ///
    /// # Safety
    /// The bits must exist.
    #[inline(always)]
    pub unsafe fn set<const SHARED: bool>(self, bits: Range<usize>) -> bool {
        let first = bits.start / BITS;
        for (word, mask) in masks(bits) {
            // SAFETY: the caller's promise.
            let cell = unsafe { self.cell(word) };
            // A whole word in the middle belongs to the thread that has set the first bit.
            if !SHARED || mask == u64::MAX && word != first {
                cell.store(cell.load(Relaxed) | mask, Relaxed);
            } else if cell.fetch_or(mask, Relaxed) & mask != 0 {
                return false;
            }
        }
        true
    }

    /// No other thread may write their words. It touches no page in which they are clear.
    pub(super) unsafe fn clear(self, bits: Range<usize>) {
        for (word, mask) in masks(bits) {
            // SAFETY: the caller's promise.
            let cell = unsafe { self.cell(word) };
            if cell.load(Relaxed) & mask != 0 {
                cell.store(cell.load(Relaxed) & !mask, Relaxed);
            }
        }
    }

    #[inline(always)]
    pub(super) unsafe fn count(self, bits: Range<usize>) -> usize {
        // SAFETY: the caller's promise.
        masks(bits).map(|(word, mask)| (unsafe { self.word(word) } & mask).count_ones() as usize).sum()
    }

    /// The first of the bits that has this value.
    #[inline(always)]
    pub(super) unsafe fn find(self, bits: Range<usize>, value: bool) -> Option<usize> {
        let flip = if value { 0 } else { u64::MAX };
        masks(bits).find_map(|(word, mask)| {
            // SAFETY: the caller's promise.
            let found = (unsafe { self.word(word) } ^ flip) & mask;
            (found != 0).then(|| word * BITS + found.trailing_zeros() as usize)
        })
    }

    /// The longest stretches of the bits that have this value.
    #[inline(always)]
    pub(super) unsafe fn runs(self, bits: Range<usize>, value: bool) -> impl Iterator<Item = Range<usize>> {
        let Range { start: mut next, end } = bits;
        // SAFETY: the caller's promise.
        std::iter::from_fn(move || unsafe {
            let first = self.find(next..end, value)?;
            next = self.find(first..end, !value).unwrap_or(end);
            Some(first..next)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_first_worker_sets_a_run() {
        let words = [const { AtomicU64::new(0) }; 8];
        let bitmap = Bitmap(Address::of(words.as_ptr()));
        let runs = [3..8, 64..128, 130..330];
        // SAFETY: all bits lie in the array.
        unsafe {
            for run in runs.clone() {
                assert_eq!([bitmap.set::<true>(run.clone()), bitmap.set::<true>(run)], [true, false]);
            }
            assert_eq!(Vec::from_iter(bitmap.runs(0..512, true)), runs);
            assert_eq!(Vec::from_iter(bitmap.runs(5..129, false)), [8..64, 128..129]);
            bitmap.clear(4..200);
            assert_eq!(bitmap.count(0..512), 131);
        }
    }
}
