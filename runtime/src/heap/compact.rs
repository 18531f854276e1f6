//! The full collection: marks from the roots, slides the old space together and sweeps the fixed space.
//!
//! The nursery is empty beforehand. Marking sets one bit for each live word, so that an object's new
//! address is a count of bits and headers need no room for it.

use super::fixed::FixedSpace;
use super::weak::{self, Soft, Tracer};
use super::{MirrorPrefix, Roots, Spaces, scan};
use crate::memory::{self, Address, HUGE_PAGE};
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

    #[inline(always)]
    fn next(&self, index: usize) -> Option<usize> {
        let mut block = index / 64;
        let mut bits = self.bits.get(block)? & u64::MAX << (index % 64);
        while bits == 0 {
            block += 1;
            bits = *self.bits.get(block)?;
        }
        Some(block * 64 + bits.trailing_zeros() as usize)
    }
}

struct Marker {
    live: LiveWords,
    soft: Soft,
    unscanned: Vec<RawRef>,
    discovered: Vec<RawRef>,
}

impl Marker {
    #[inline(always)]
    unsafe fn reach(&mut self, object: RawRef) {
        // SAFETY: the caller passes an object or null, and what is not old is fixed.
        unsafe {
            if object.is_null() || self.reached(object).is_some() {
                return;
            }
            match self.live.index(object) {
                Some(index) => self.live.set(index, object.size() / OBJECT_ALIGNMENT),
                None => FixedSpace::set_marked(object, true),
            }
        }
        self.unscanned.push(object);
    }

    unsafe fn drain(&mut self) {
        while let Some(object) = self.unscanned.pop() {
            // SAFETY: only objects are listed.
            unsafe {
                object.shape().mark_in_use();
                if object.shape().layout == Layout::Mirror {
                    Shape::from_word(MirrorPrefix::of(object).subject).mark_in_use();
                }
                let Some(slot) = scan::strong_slots(object, |slot| self.reach(slot.read())) else { continue };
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
    let mut marker = Marker { live, soft, unscanned: Vec::new(), discovered: Vec::new() };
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
        slide(spaces, roots, &marker.live);
    }
}

unsafe fn slide(spaces: &mut Spaces, roots: &mut dyn Roots, live: &LiveWords) {
    let mut next = live.first;
    let mut advance = |bits: &u64| {
        next += bits.count_ones();
        next - bits.count_ones()
    };
    let block_starts: Vec<u32> = live.bits.iter().map(&mut advance).collect();
    let moved = |object: RawRef| match live.index(object) {
        Some(index) => {
            let before = live.bits[index / 64] & ((1 << (index % 64)) - 1);
            RawRef(block_starts[index / 64] + before.count_ones())
        }
        None => object,
    };
    let mut visit = |root: &mut RawRef| *root = moved(*root);
    spaces.pending.iter_mut().for_each(&mut visit);
    roots.strong(&mut visit);
    roots.weak(&mut visit);
    roots.of_classes(&mut visit);

    let mut top = spaces.old.start;
    // SAFETY: objects are visited in order and move down, so that none is overwritten before its turn.
    unsafe {
        let update = |slot: Address| slot.write(moved(slot.read()));
        spaces.fixed.objects().for_each(|object| scan::all_slots(object, update));
        let mut index = 0;
        while let Some(found) = live.next(index) {
            let object = RawRef(live.first + found as u32);
            let size = object.size();
            scan::all_slots(object, update);
            if object.address() != top {
                std::ptr::copy(object.address().as_ptr::<u8>(), top.as_ptr(), size);
            }
            spaces.starts.record(top, size);
            top = top + size;
            index = found + size / OBJECT_ALIGNMENT;
        }
        let unused = top.align_up(HUGE_PAGE);
        if unused < spaces.old.top {
            memory::release(unused..spaces.old.top);
        }
    }
    spaces.old.top = top;
}
