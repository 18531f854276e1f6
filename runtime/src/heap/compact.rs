//! The full collection: marks from the roots, slides the old space together and sweeps the fixed space.
//!
//! The nursery is empty beforehand. Marking sets one bit for each live word, so that an object's new
//! address is a count of bits and headers need no room for it.

use super::fixed::FixedSpace;
use super::lookahead::{Lookahead, prefetch};
use super::weak::{self, Soft, Tracer};
use super::{MirrorPrefix, Roots, Spaces, scan};
use crate::memory::{self, Address, HUGE_PAGE, KB};
use crate::object::raw::OBJECT_ALIGNMENT;
use crate::object::{Layout, RawRef, Shape};

/// One bit for each word of the old space.
struct LiveWords {
    first: u32,
    count: u32,
    bits: Vec<u64>,
}

impl LiveWords {
    /// `None` for null and for fixed objects.
    #[inline(always)]
    fn index(&self, object: RawRef) -> Option<usize> {
        let index = object.0.wrapping_sub(self.first);
        (index < self.count).then_some(index as usize)
    }

    #[inline(always)]
    fn get(&self, index: usize) -> bool {
        self.bits[index / 64] >> (index % 64) & 1 != 0
    }

    #[inline(always)]
    fn set(&mut self, mut index: usize, count: usize) {
        let end = index + count;
        while index < end {
            let here = (64 - index % 64).min(end - index);
            self.bits[index / 64] |= u64::MAX >> (64 - here) << (index % 64);
            index += here;
        }
    }

    /// The first live word from `index` on.
    #[inline(always)]
    fn next(&self, index: usize) -> Option<usize> {
        self.find(index, 0)
    }

    #[inline(always)]
    fn next_dead(&self, index: usize) -> usize {
        self.find(index, u64::MAX).unwrap_or(self.count as usize)
    }

    #[inline(always)]
    fn find(&self, index: usize, flip: u64) -> Option<usize> {
        let mut block = index / 64;
        let mut bits = (self.bits.get(block)? ^ flip) & u64::MAX << (index % 64);
        while bits == 0 {
            block += 1;
            bits = self.bits.get(block)? ^ flip;
        }
        Some(block * 64 + bits.trailing_zeros() as usize)
    }
}

struct Marker {
    live: LiveWords,
    soft: Soft,
    /// Objects that were not marked when they were found, and arrays with the offset of their next part.
    found: Vec<(RawRef, usize)>,
    discovered: Vec<RawRef>,
}

impl Marker {
    #[inline(always)]
    unsafe fn reach(&mut self, object: RawRef) {
        // SAFETY: the caller passes an object or null.
        if !object.is_null() && unsafe { self.reached(object) }.is_none() {
            self.found.push((object, 0));
        }
    }

    /// Says whether the object was not marked before.
    #[inline(always)]
    unsafe fn mark(&mut self, object: RawRef) -> bool {
        // SAFETY: the caller passes an object, and what is not old is fixed.
        unsafe {
            if self.reached(object).is_some() {
                return false;
            }
            match self.live.index(object) {
                Some(index) => self.live.set(index, object.size() / OBJECT_ALIGNMENT),
                None => FixedSpace::set_marked(object, true),
            }
            object.shape().mark_in_use();
            if object.shape().layout == Layout::Mirror {
                Shape::from_word(MirrorPrefix::of(object).subject).mark_in_use();
            }
        }
        true
    }

    unsafe fn drain(&mut self) {
        let mut waiting = Lookahead::default();
        loop {
            let (object, offset) = match self.found.pop() {
                Some(found) => {
                    prefetch(found.0.address());
                    prefetch(found.0.address() + 32);
                    let Some(oldest) = waiting.push(found) else { continue };
                    oldest
                }
                None => {
                    let Some(oldest) = waiting.pop() else { return };
                    oldest
                }
            };
            // SAFETY: only objects are listed.
            unsafe {
                if offset == 0 && !self.mark(object) {
                    continue;
                }
                if scan::has_more(object, offset) {
                    self.found.push((object, offset + scan::PART));
                }
                let referent = scan::strong_slots(
                    object,
                    offset,
                    #[inline(always)]
                    |slot| self.reach(slot.read()),
                );
                let Some(slot) = referent else { continue };
                let referent: RawRef = slot.read();
                if !referent.is_null() && weak::is_weak_now(object, self.soft) {
                    self.discovered.push(object);
                } else {
                    self.reach(referent);
                }
            }
        }
    }
}

impl Tracer for Marker {
    #[inline(always)]
    unsafe fn reached(&self, object: RawRef) -> Option<RawRef> {
        match self.live.index(object) {
            Some(index) => self.live.get(index),
            // SAFETY: an object that is not old is fixed.
            None => unsafe { FixedSpace::is_marked(object) },
        }
        .then_some(object)
    }

    unsafe fn trace_from(&mut self, slot: Address) {
        // SAFETY: the caller passes a reference field.
        unsafe {
            self.reach(slot.read());
            self.drain();
        }
    }

    unsafe fn trace_classes(&mut self, roots: &mut dyn Roots) {
        // SAFETY: classes hold objects or null.
        unsafe {
            loop {
                let held = roots.held_by_live_classes(&|object| self.reached(object).is_some());
                if held.is_empty() {
                    return;
                }
                held.into_iter().for_each(|object| self.reach(object));
                self.drain();
            }
        }
    }

    unsafe fn write(&mut self, slot: Address, value: RawRef) {
        // SAFETY: the caller passes a reference field.
        unsafe { slot.write(value) }
    }

    fn discovered(&mut self) -> &mut Vec<RawRef> {
        &mut self.discovered
    }
}

/// # Safety
/// As for [`super::Heap::collect`], and the nursery must be empty.
pub unsafe fn run(spaces: &mut Spaces, roots: &mut dyn Roots, soft: Soft) {
    let count = spaces.old.used() / OBJECT_ALIGNMENT;
    let first = RawRef::at(spaces.old.start).0;
    let live = LiveWords { first, count: count as u32, bits: vec![0; count.div_ceil(64)] };
    let mut marker = Marker { live, soft, found: Vec::new(), discovered: Vec::new() };
    // SAFETY: the world is stopped, and the roots are objects or null.
    unsafe {
        roots.mark_running_classes();
        spaces.pending.iter().for_each(|&reference| marker.reach(reference));
        roots.strong(&mut |root| marker.reach(*root));
        marker.drain();
        marker.trace_classes(roots);
        spaces.pending.extend(weak::process(&mut marker, roots));
        roots.of_classes(&mut |root| *root = marker.reached(*root).unwrap_or(RawRef::NULL));
        roots.unload_classes();
        spaces.fixed.sweep();
        if is_x86_feature_detected!("popcnt") {
            slide_with_popcnt(spaces, roots, &marker.live);
        } else {
            slide(spaces, roots, &marker.live);
        }
    }
}

/// Where each live object of the old space goes.
struct Moves<'a> {
    live: &'a LiveWords,
    /// The words before this one are all live, so their objects stay.
    first_gap: u32,
    /// Where the first live word of each block of bits goes.
    block_starts: Vec<u32>,
}

impl Moves<'_> {
    #[inline(always)]
    fn of(live: &LiveWords) -> Moves<'_> {
        let (mut block_starts, mut next) = (Vec::with_capacity(live.bits.len()), live.first);
        for bits in &live.bits {
            block_starts.push(next);
            next += bits.count_ones();
        }
        Moves { live, first_gap: live.first + live.next_dead(0) as u32, block_starts }
    }

    #[inline(always)]
    fn apply(&self, reference: &mut RawRef) {
        let live = self.live;
        if (self.first_gap..live.first + live.count).contains(&reference.0) {
            let index = (reference.0 - live.first) as usize;
            let before = live.bits[index / 64] & ((1 << (index % 64)) - 1);
            *reference = RawRef(self.block_starts[index / 64] + before.count_ones());
        }
    }
}

#[target_feature(enable = "popcnt")]
unsafe fn slide_with_popcnt(spaces: &mut Spaces, roots: &mut dyn Roots, live: &LiveWords) {
    // SAFETY: the caller's promise.
    unsafe { slide(spaces, roots, live) }
}

#[inline(always)]
unsafe fn slide(spaces: &mut Spaces, roots: &mut dyn Roots, live: &LiveWords) {
    let moves = Moves::of(live);
    let mut visit = |root: &mut RawRef| moves.apply(root);
    spaces.pending.iter_mut().for_each(&mut visit);
    roots.strong(&mut visit);
    roots.weak(&mut visit);
    roots.of_classes(&mut visit);

    let (base, mut top) = (spaces.old.start, spaces.old.start);
    // SAFETY: objects are visited in order and move down, so that none is overwritten before its turn.
    unsafe {
        for object in spaces.fixed.objects() {
            scan::all_slots(
                object,
                #[inline(always)]
                |slot| moves.apply(&mut *slot.as_ptr()),
            );
        }
        let mut index = 0;
        while let Some(first) = live.next(index) {
            index = live.next_dead(first);
            let (mut at, end) = (base + first * OBJECT_ALIGNMENT, base + index * OBJECT_ALIGNMENT);
            // Neighbours move together, while they are still in the cache.
            while at < end {
                let (start, limit) = (at, end.min(at + 8 * KB));
                while at < limit {
                    prefetch(at + KB);
                    let (object, size) = (RawRef::at(at), RawRef::at(at).size());
                    scan::all_slots(
                        object,
                        #[inline(always)]
                        |slot| moves.apply(&mut *slot.as_ptr()),
                    );
                    spaces.starts.record(top + (at - start), size);
                    at = at + size;
                }
                if start != top {
                    memory::copy(start, top, at - start);
                }
                top = top + (at - start);
            }
        }
        let unused = top.align_up(HUGE_PAGE);
        if unused < spaces.old.top {
            memory::release(unused..spaces.old.top);
        }
    }
    spaces.old.top = top;
}
