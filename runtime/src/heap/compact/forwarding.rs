//! The new address of each old object, computed from the mark bitmap. No forwarding pointer is stored in an object.
//!
//! An object's new place is the number of live words before it: a table has that number for each block of 64 words, and
//! a count of bits gives the rest. Objects slide past a pinned array while they fit before it. The first that does not
//! makes a *detour*: it and all that follow go behind the array.

use std::ops::Range;

use crate::heap::cards::{CARD_SIZE, ObjectStarts};
use crate::heap::mark_bitmap::MarkBitmap;
use crate::heap::plab::gap_at;
use crate::memory::Address;
use crate::object::RawRef;
use crate::object::raw::OBJECT_ALIGNMENT;

/// Where each live object of the old space goes.
pub struct Forwarding<'a> {
    pub live: &'a MarkBitmap,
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
    /// The old space must still be the row of objects that was marked.
    pub unsafe fn of(
        live: &'a MarkBitmap,
        pinned: &'a [Range<Address>],
        starts: &ObjectStarts,
    ) -> Forwarding<'a> {
        let mut next = live.first;
        let after = (0..live.count.div_ceil(64) as usize).map(|block| {
            next += live.block(block).count_ones();
            next
        });
        let mut forwarding = Forwarding {
            live,
            first_gap: live.first + live.next_dead(0, live.count as usize) as u32,
            block_starts: [live.first].into_iter().chain(after).collect(),
            pinned,
            detours: Vec::new(),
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
        const { assert!(64 * OBJECT_ALIGNMENT == CARD_SIZE) };
        let block = self.block_starts.partition_point(|&start| start <= word) - 1;
        if block + 1 == self.block_starts.len() {
            return None;
        }
        // SAFETY: the old space is a row of objects and gaps, and one in this block's card is the answer.
        unsafe {
            let mut object = starts.covering(RawRef(self.live.first).address() + block * CARD_SIZE);
            loop {
                let words =
                    (gap_at(object.address()).unwrap_or_else(|| object.size()) / OBJECT_ALIGNMENT) as u32;
                if self.live.get((object.0 - self.live.first) as usize) && self.packed(object) + words > word
                {
                    return Some(object);
                }
                object.0 += words;
            }
        }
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
        let index = (object.0 - self.live.first) as usize;
        let before = self.live.block(index / 64) & ((1 << (index % 64)) - 1);
        self.block_starts[index / 64] + before.count_ones()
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
        let live = self.live;
        if (self.first_gap..live.first + live.count).contains(&reference.0) {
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
        let live = self.live;
        let base = RawRef(live.first).address();
        let mut index = (range.start - base) / OBJECT_ALIGNMENT;
        let end = (range.end - base) / OBJECT_ALIGNMENT;
        std::iter::from_fn(move || {
            if index >= end {
                return None;
            }
            let first = live.next(index).filter(|&first| first < end)?;
            index = live.next_dead(first, end);
            Some(base + first * OBJECT_ALIGNMENT..base + index * OBJECT_ALIGNMENT)
        })
    }
}
