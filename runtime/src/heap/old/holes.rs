//! The free stretches between old objects, sorted into bins by size. Nothing is written into a hole.

use std::ops::Range;

use super::REGION;
use crate::memory::Address;
use crate::object::RawRef;
use crate::object::raw::OBJECT_ALIGNMENT;

/// A smaller stretch is not worth a cache miss. It is lost until a neighbour dies.
pub const SMALLEST_HOLE: usize = 24;
/// Up to this size, each size has a bin of its own.
pub const LARGEST_EXACT: usize = EXACT_BINS * OBJECT_ALIGNMENT;
const EXACT_BINS: usize = 128;
/// Beyond it, each doubling has so many bins, as a power of two.
const STEP_BITS: u32 = 3;
const BINS: usize = Bin::holding(REGION).0 + 1;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bin(usize);

impl Bin {
    /// Where a hole of this size is kept.
    #[inline]
    pub const fn holding(bytes: usize) -> Bin {
        let words = bytes / OBJECT_ALIGNMENT;
        if words < EXACT_BINS {
            return Bin(words);
        }
        let doublings = words.ilog2() - EXACT_BINS.ilog2();
        let step = (words >> (words.ilog2() - STEP_BITS)) - (1 << STEP_BITS);
        Bin(EXACT_BINS + ((doublings as usize) << STEP_BITS) + step)
    }

    /// The first whose holes all have this size or more.
    #[inline]
    pub fn fitting(bytes: usize) -> Bin {
        Bin(Bin::holding(bytes - OBJECT_ALIGNMENT).0 + 1)
    }
}

/// The bins that are not empty.
#[derive(Clone, Copy, Default)]
pub struct BinSet([u64; BINS.div_ceil(64)]);

impl BinSet {
    #[inline]
    pub fn first_from(&self, Bin(bin): Bin) -> Option<Bin> {
        let mut mask = u64::MAX << (bin % 64);
        for (word, bits) in self.0.iter().enumerate().skip(bin / 64) {
            if bits & mask != 0 {
                return Some(Bin(word * 64 + (bits & mask).trailing_zeros() as usize));
            }
            mask = u64::MAX;
        }
        None
    }

    #[inline]
    pub fn has_any_below(&self, bin: Bin) -> bool {
        self.first_from(Bin(0)).is_some_and(|first| first < bin)
    }
}

#[derive(Clone, Copy)]
struct Hole {
    start: RawRef,
    bytes: u32,
}

impl Hole {
    #[inline]
    fn range(self) -> Range<Address> {
        self.start.address()..self.start.address() + self.bytes as usize
    }
}

/// No hole lies across two regions. Each bin gives back its newest first.
#[derive(Default)]
pub struct Holes {
    /// Empty until the first hole.
    bins: Vec<Vec<Hole>>,
    pub filled: BinSet,
}

impl Holes {
    #[inline]
    pub fn add(&mut self, mut free: Range<Address>) {
        while free.end - free.start >= SMALLEST_HOLE {
            let end = free.end.min((free.start + 1).align_up(REGION));
            let bytes = end - free.start;
            if bytes >= SMALLEST_HOLE {
                if self.bins.is_empty() {
                    self.bins.resize(BINS, Vec::new());
                }
                let Bin(bin) = Bin::holding(bytes);
                self.bins[bin].push(Hole { start: RawRef::at(free.start), bytes: bytes as u32 });
                self.filled.0[bin / 64] |= 1 << (bin % 64);
            }
            free.start = end;
        }
    }

    #[inline]
    pub fn take_from(&mut self, Bin(bin): Bin) -> Option<Range<Address>> {
        let holes = self.bins.get_mut(bin)?;
        let hole = holes.pop()?;
        if holes.is_empty() {
            self.filled.0[bin / 64] &= !(1 << (bin % 64));
        }
        Some(hole.range())
    }

    #[inline]
    pub fn next_in(&self, Bin(bin): Bin) -> Option<Range<Address>> {
        self.bins.get(bin)?.last().map(|hole| hole.range())
    }

    /// The next hole of the bin for this size, if it is large enough. Objects of one size leave just such holes.
    pub fn take_alike(&mut self, bytes: usize) -> Option<Range<Address>> {
        let bin = Bin::holding(bytes);
        self.next_in(bin).filter(|hole| hole.end - hole.start >= bytes)?;
        self.take_from(bin)
    }

    pub fn iter(&self) -> impl Iterator<Item = Range<Address>> {
        self.bins.iter().flatten().map(|hole| hole.range())
    }

    /// It keeps its memory, since freeing that would take time.
    pub fn clear(&mut self) {
        self.bins.iter_mut().for_each(Vec::clear);
        self.filled = BinSet::default();
    }

    pub fn shrink(&mut self) {
        self.bins.iter_mut().for_each(Vec::shrink_to_fit);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fitting_bin_is_the_first_with_no_hole_that_is_too_small() {
        for bytes in (OBJECT_ALIGNMENT..=REGION).step_by(OBJECT_ALIGNMENT) {
            let fitting = Bin::fitting(bytes);
            assert!(Bin::holding(bytes - OBJECT_ALIGNMENT) < fitting);
            assert!(fitting.0 <= Bin::holding(bytes).0 + usize::from(bytes > LARGEST_EXACT));
        }
    }

    #[test]
    fn a_stretch_is_cut_at_the_end_of_a_region() {
        let (mut holes, border) = (Holes::default(), Address(8 * REGION));
        holes.add(border - 16..border + 40);
        holes.add(border + REGION - 32..border + REGION + 2000);
        let expected = [
            border + REGION - 32..border + REGION,
            border..border + 40,
            border + REGION..border + REGION + 2000,
        ];
        assert_eq!(Vec::from_iter(holes.iter()), expected);
        assert_eq!(holes.take_alike(2008), None);
        assert_eq!(holes.take_alike(2000), Some(expected[2].clone()));
        assert!(holes.filled.first_from(Bin::fitting(48)).is_none());
    }
}
