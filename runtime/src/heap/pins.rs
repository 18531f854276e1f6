//! Pinning: arrays of primitives that a collection must leave where they are, since C code has their address.
//!
//! A pin costs nothing until a collection meets it. That empties or slides the space around the array, which
//! may leave it as an *island* in free memory. It stays one until a collection finds it unpinned, or promotion passes it.
//!
//! | an island in | is avoided by |
//! |---|---|
//! | eden | opening eden between the islands |
//! | the to-space | promoting all that survives |
//! | the free part of the old space | leaving a gap before it, and going on behind it |
//!
//! It is right because a pinned array holds no references, so an island is never scanned, and because eden's limit
//! allows for the gaps that promotion may leave ([`Pins::promotion_room`]). Gaps cost addresses but no bytes.

use std::ops::Range;

use super::cards::ObjectStarts;
use super::eden::LARGEST_TLAB;
use super::plab::Plab;
use super::spaces::Space;
use super::{Roots, Spaces, scan};
use crate::memory::{Address, GB};
use crate::object::RawRef;

/// An eden that cannot hold one full TLAB is not worth opening.
const LEAST_EDEN: usize = LARGEST_TLAB;

/// The lists are in rising order.
pub struct Pins {
    /// The arrays that are pinned during the collection that is under way.
    arrays: Vec<Range<Address>>,
    /// The islands in the nursery.
    pub young: Vec<Range<Address>>,
    /// Those behind the old space's top.
    pub old: Vec<Range<Address>>,
    /// The bytes in the gaps that have been left below that top. They cost addresses, but do not count as used.
    pub gaps: usize,
    /// The last full collection has freed enough bytes, but could not bring their addresses together.
    pub are_in_the_way: bool,
    /// No object in the nursery is larger.
    largest_young: usize,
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
    pub fn new(large_object: usize) -> Pins {
        Pins {
            arrays: Vec::new(),
            young: Vec::new(),
            old: Vec::new(),
            gaps: 0,
            are_in_the_way: false,
            largest_young: large_object.max(LARGEST_TLAB),
        }
    }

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

    pub fn young_bytes(&self) -> usize {
        self.young.iter().map(size_of).sum()
    }

    pub fn island_bytes(&self) -> usize {
        self.young.iter().chain(&self.old).map(size_of).sum()
    }

    /// The parts of `range` that lie in no island. No island may cross its ends.
    pub fn around(&self, range: Range<Address>) -> impl Iterator<Item = Range<Address>> {
        let islands = [&self.young, &self.old].into_iter().flat_map({
            let range = range.clone();
            move |islands| within(islands, range.clone())
        });
        let starts = [range.start].into_iter().chain(islands.clone().map(|island| island.end));
        let ends = islands.map(|island| island.start).chain([range.end]);
        starts.zip(ends).map(|(start, end)| start..end).filter(|part| !part.is_empty())
    }

    /// Where to open an eden of up to `size` bytes. Low addresses are preferred, since their pages are in memory.
    /// `None` if the islands leave no room.
    pub fn place_eden(&self, addresses: Range<Address>, size: usize) -> Option<Range<Address>> {
        let parts = || self.around(addresses.clone()).filter(|part| size_of(part) >= LEAST_EDEN);
        let part = parts().find(|part| size_of(part) >= size / 2).or_else(|| parts().max_by_key(size_of))?;
        Some(part.start..part.end.min(part.start + size))
    }

    /// The most addresses that islands add to those which promotion from `top` on takes. The young ones may be promoted
    /// and the old ones passed, each behind a gap that is smaller than the object which has not fitted.
    pub fn most_added(&self, top: Address) -> usize {
        let mut at = top;
        let mut added = self.young_bytes();
        for island in &self.old {
            added += (island.start - at).min(self.largest_young) + size_of(island);
            at = island.end;
        }
        added
    }

    /// How many bytes can surely be promoted into `free`, which must reach past the last island.
    pub fn promotion_room(&self, free: Range<Address>) -> Option<usize> {
        let end = self.old.last().map_or(free.start, |island| island.end);
        if end > free.end { None } else { size_of(&free).checked_sub(self.most_added(free.start)) }
    }

    /// The old space's free memory from `top` to the next island or to `limit`.
    pub fn plab_from(&self, top: Address, limit: Address) -> Plab {
        Plab { top, end: within(&self.old, top..limit).first().map_or(limit, |island| island.start) }
    }

    /// Forwarding `plab` behind the island at which it ends, if there is one. Gives the size of the gap that is left.
    ///
    /// # Safety
    /// The PLAB must come from [`Pins::plab_from`], and be the only one in the old space.
    pub unsafe fn pass(&self, plab: &mut Plab, limit: Address, starts: &ObjectStarts) -> Option<usize> {
        let island = within(&self.old, plab.end..limit).first()?;
        let gap = plab.top..island.start;
        // SAFETY: the caller's promise.
        unsafe { join(gap.clone(), island, starts) };
        *plab = self.plab_from(island.end, limit);
        Some(size_of(&gap))
    }

    /// Makes the old islands a part of the old space's row of objects, so that they can be marked and moved.
    ///
    /// # Safety
    /// The world must be stopped.
    pub unsafe fn join_old_space(&mut self, old: &mut Space, starts: &ObjectStarts) {
        for island in self.old.drain(..) {
            // SAFETY: the memory between the top and the next island is free.
            unsafe { join(old.top..island.start, &island, starts) };
            self.gaps += island.start - old.top;
            old.top = island.end;
        }
    }
}

/// Continues the old space's row of objects over a gap and the array behind it.
///
/// # Safety
/// The gap must be free memory of the old space.
pub unsafe fn join(gap: Range<Address>, array: &Range<Address>, starts: &ObjectStarts) {
    // SAFETY: the caller's promise.
    unsafe {
        // A gap has 32 bits for its size.
        for top in (gap.start.0..gap.end.0).step_by(GB).map(Address) {
            Plab { top, end: gap.end.min(top + GB) }.retire(starts);
        }
        starts.record(array.start, size_of(array));
    }
}

/// Ends a full collection by dirtying the cards of references to young islands. Compaction moves objects but not their
/// cards, and no other young object is left.
///
/// # Safety
/// As for [`scan::tenured_slots`].
pub unsafe fn remember_young_islands(spaces: &Spaces) {
    if spaces.pins.young.is_empty() {
        return;
    }
    // SAFETY: the caller's promise, and each slot is a reference field in the heap.
    unsafe {
        scan::tenured_slots(spaces, |slot| {
            let target: RawRef = slot.read();
            if !target.is_null() && target.address() < spaces.old.start {
                spaces.cards.mark(slot);
            }
        });
    }
}
