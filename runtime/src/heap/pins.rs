//! Pinning: arrays of primitives that a collection must leave where they are, since C code has their address.
//!
//! A pin costs nothing until a collection meets it.
//!
//! | an array in | is left in place by |
//! |---|---|
//! | eden | opening eden around it. It is an *island* there, until a collection finds it unpinned. |
//! | the to-space | promoting all that survives |
//! | the old space | not evacuating its region; sliding past it, which leaves a hole |
//!
//! It is right because a pinned array holds no references, so an island is never scanned, and because eden's limit
//! leaves room for promoting the islands too.

use std::ops::Range;

use super::eden::LARGEST_TLAB;
use super::tables::card;
use super::{Roots, Spaces, scan};
use crate::memory::Address;
use crate::object::RawRef;

/// An eden that cannot hold one full TLAB is not worth opening.
const LEAST_EDEN: usize = LARGEST_TLAB;

/// The lists are in rising order.
#[derive(Default)]
pub struct Pins {
    /// The arrays that were pinned when the last collection began.
    arrays: Vec<Range<Address>>,
    pub islands: Vec<Range<Address>>,
    /// The last full collection has freed enough bytes, but could not bring their addresses together.
    pub are_in_the_way: bool,
}

pub fn size_of(range: &Range<Address>) -> usize {
    range.end - range.start
}

/// Those of the sorted `ranges` that begin in `space`.
pub fn within(ranges: &[Range<Address>], space: Range<Address>) -> &[Range<Address>] {
    let below = |limit: Address| ranges.partition_point(|range| range.start < limit);
    &ranges[below(space.start)..below(space.end.max(space.start))]
}

impl Pins {
    /// Begins a collection.
    ///
    /// # Safety
    /// As for [`super::Heap::collect`].
    pub unsafe fn gather(&mut self, roots: &mut dyn Roots) {
        // SAFETY: roots are objects.
        let extent = |array: RawRef| array.address()..array.address() + unsafe { array.size() };
        self.arrays = roots.pinned().into_iter().map(extent).collect();
        self.arrays.sort_by_key(|array| array.start);
        self.arrays.dedup();
    }

    pub fn arrays(&self) -> &[Range<Address>] {
        &self.arrays
    }

    pub fn island_bytes(&self) -> usize {
        self.islands.iter().map(size_of).sum()
    }

    /// The parts of `range` that lie in no island. No island may cross its ends.
    pub fn around(&self, range: Range<Address>) -> impl Iterator<Item = Range<Address>> {
        let islands = within(&self.islands, range.clone());
        let starts = [range.start].into_iter().chain(islands.iter().map(|island| island.end));
        let ends = islands.iter().map(|island| island.start).chain([range.end]);
        starts.zip(ends).map(|(start, end)| start..end).filter(|part| !part.is_empty())
    }

    /// Where to open an eden of up to `size` bytes. Low addresses are preferred, since their pages are in memory.
    /// `None` if the islands leave no room.
    pub fn place_eden(&self, addresses: Range<Address>, size: usize) -> Option<Range<Address>> {
        let parts = || self.around(addresses.clone()).filter(|part| size_of(part) >= LEAST_EDEN);
        let part = parts().find(|part| size_of(part) >= size / 2).or_else(|| parts().max_by_key(size_of))?;
        Some(part.start..part.end.min(part.start + size))
    }
}

/// Ends a full collection by dirtying the cards of references to islands. Compaction moves objects but not their
/// cards, and no other young object is left.
///
/// # Safety
/// As for [`scan::tenured_slots`].
pub unsafe fn remember_islands(spaces: &Spaces) {
    if spaces.pins.islands.is_empty() {
        return;
    }
    // SAFETY: the caller's promise, and each slot is a reference field in the heap.
    unsafe {
        scan::tenured_slots(spaces, |slot| {
            if spaces.tables.is_young(slot.read()) {
                spaces.tables.dirty(slot, card::YOUNG);
            }
        });
    }
}
