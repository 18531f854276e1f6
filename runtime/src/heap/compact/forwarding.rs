//! The new address of each old object, computed from the mark bitmap. No forwarding pointer is stored in an object.
//!
//! An object's new place is the number of live words before it: a table has that number for each block of 64 words, and
//! a count of bits gives the rest. Objects slide past a pinned array while they fit before it. The first that does not
//! makes a *detour*: it and all that follow go behind the array.

use std::ops::Range;

use crate::heap::bitmap::{BITS, Bitmap};
use crate::heap::cards::CARD_SIZE;
use crate::heap::starts::{ObjectStarts, bits_of, memory_of};
use crate::memory::Address;
use crate::object::RawRef;

/// Where each live object of the old space goes.
pub struct Forwarding<'a> {
    marks: Bitmap,
    /// The old space, as references.
    words: Range<u32>,
    /// The words before this one are all live, so their objects stay.
    first_gap: u32,
    /// Where the first live word of each block of bits goes, and then where the last one ends.
    block_starts: Vec<u32>,
    /// The pinned arrays in the old space. They count as dead, so that they take no room among the others.
    pinned: &'a [Range<Address>],
    /// One for each of the first pinned arrays. The other arrays lie behind all that lives.
    pub detours: Vec<Detour>,
}

pub struct Detour {
    /// The first object that goes behind the array.
    pub first: RawRef,
    /// How many words higher it and its followers go than with nothing pinned.
    shift: u32,
    /// Where the memory begins that stays free before the array.
    pub gap: Address,
}

impl<'a> Forwarding<'a> {
    /// # Safety
    /// The old space must be as it was marked, and `starts` must show only the marked objects.
    pub unsafe fn of(
        space: Range<Address>,
        marks: Bitmap,
        pinned: &'a [Range<Address>],
        starts: &ObjectStarts,
    ) -> Forwarding<'a> {
        let bits = bits_of(space);
        let mut next = bits.start as u32;
        // SAFETY: the old space has its marks, and shares no card with another.
        let mut forwarding = unsafe {
            let after = (bits.start / BITS..bits.end.div_ceil(BITS)).map(|block| {
                next += marks.word(block).count_ones();
                next
            });
            Forwarding {
                marks,
                words: bits.start as u32..bits.end as u32,
                first_gap: marks.find(bits.clone(), false).unwrap_or(bits.end) as u32,
                block_starts: [bits.start as u32].into_iter().chain(after).collect(),
                pinned,
                detours: Vec::new(),
            }
        };
        for array in pinned {
            let shift = forwarding.last_shift();
            // SAFETY: the caller's promise.
            let Some(first) =
                (unsafe { forwarding.object_packed_over(RawRef::at(array.start).0 - shift, starts) })
            else {
                break;
            };
            let packed = forwarding.packed(first);
            let gap = RawRef(packed + shift).address();
            let shift = RawRef::at(array.end).0 - packed;
            forwarding.detours.push(Detour { first, shift, gap });
        }
        forwarding
    }

    /// The live object that would cover `word` with nothing pinned.
    unsafe fn object_packed_over(&self, word: u32, starts: &ObjectStarts) -> Option<RawRef> {
        let block = self.block_starts.partition_point(|&start| start <= word) - 1;
        if block + 1 == self.block_starts.len() {
            return None;
        }
        let card = RawRef(self.words.start).address() + block * CARD_SIZE;
        let mut found = None;
        // SAFETY: one of the live objects in this block's card is the answer.
        unsafe {
            starts.overlapping(card, RawRef(self.words.end).address(), |object| {
                if self.packed(object) <= word {
                    found = Some(object);
                }
            });
        }
        found
    }

    fn last_shift(&self) -> u32 {
        self.detours.last().map_or(0, |detour| detour.shift)
    }

    /// The top of the old space after compaction.
    pub fn end(&self) -> Address {
        RawRef(self.block_starts.last().expect("the first is always there") + self.last_shift()).address()
    }

    /// Where a live object would go with nothing pinned.
    #[inline(always)]
    fn packed(&self, object: RawRef) -> u32 {
        let block_start = self.block_starts[(object.0 - self.words.start) as usize / BITS];
        // SAFETY: it has a block, so it lies in the old space.
        let block = unsafe { self.marks.word(object.0 as usize / BITS) };
        block_start + (block & ((1 << (object.0 as usize % BITS)) - 1)).count_ones()
    }

    #[cold]
    fn target_among_pins(&self, object: RawRef, packed: u32) -> RawRef {
        if self.pinned.binary_search_by_key(&object.address(), |array| array.start).is_ok() {
            return object;
        }
        let taken = &self.detours[..self.detours.partition_point(|detour| detour.first.0 <= object.0)];
        RawRef(packed + taken.last().map_or(0, |detour| detour.shift))
    }

    /// Updates a reference, which may be null or lead to any space.
    #[inline(always)]
    pub fn apply(&self, reference: &mut RawRef) {
        if (self.first_gap..self.words.end).contains(&reference.0) {
            let packed = self.packed(*reference);
            *reference = if self.pinned.is_empty() {
                RawRef(packed)
            } else {
                self.target_among_pins(*reference, packed)
            };
        }
    }

    /// The stretches of live objects in a range that begins with one, and does not end in one.
    #[inline(always)]
    pub fn stretches(&self, range: Range<Address>) -> impl Iterator<Item = Range<Address>> {
        assert!(self.words.start <= RawRef::at(range.start).0 && RawRef::at(range.end).0 <= self.words.end);
        // SAFETY: the range lies in the old space.
        unsafe { self.marks.runs(bits_of(range), true) }.map(memory_of)
    }
}
