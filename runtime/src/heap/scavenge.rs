//! The young collection: copies what lives in eden and the survivor space.

use std::ops::Range;

use super::cards::{Cards, ObjectStarts};
use super::weak::{self, Soft, Tracer};
use super::{Roots, Spaces, scan};
use crate::memory::Address;
use crate::object::raw::{AGE_MASK, AGE_SHIFT, MARK_OFFSET};
use crate::object::{Layout, RawRef};

/// Stands in the shape word of an object that was copied. Its mark word then holds the copy.
const FORWARDED: u32 = 1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tenure {
    ByAge,
    /// Leaves the nursery empty.
    All,
}

struct Scavenger<'a> {
    from: Range<u32>,
    to_top: Address,
    to_end: Address,
    old_start: Address,
    old_top: Address,
    tenure_age: u32,
    cards: Cards,
    starts: &'a mut ObjectStarts,
    unscanned: Vec<RawRef>,
    discovered: Vec<RawRef>,
}

/// # Safety
/// As for [`super::Heap::collect`].
pub unsafe fn run(spaces: &mut Spaces, roots: &mut dyn Roots, tenure: Tenure) {
    // Eden lies between the survivor spaces, so that one range covers all that is collected.
    let from = spaces.eden.start.min(spaces.survivors.start)..spaces.eden.end.max(spaces.survivors.top);
    let mut gc = Scavenger {
        from: RawRef::at(from.start).0..RawRef::at(from.end).0,
        to_top: spaces.spare.start,
        to_end: spaces.spare.start + spaces.policy.survivor_room(),
        old_start: spaces.old.start,
        old_top: spaces.old.top,
        tenure_age: if tenure == Tenure::All { 0 } else { spaces.policy.tenure_age() },
        cards: spaces.cards,
        starts: &mut spaces.starts,
        unscanned: Vec::with_capacity(1024),
        discovered: Vec::new(),
    };
    // SAFETY: the world is stopped; the old space is a row of objects, and the roots are objects or null.
    unsafe {
        for run in gc.cards.take_dirty(spaces.old.start..spaces.old.top) {
            let mut object = gc.starts.covering(run.start);
            while object.address() < run.end {
                scan::slots_near(object, run.clone(), |slot| gc.update(slot));
                object = RawRef::at(object.address() + object.size());
            }
        }
        for run in gc.cards.take_dirty(spaces.fixed.range()) {
            for object in spaces.fixed.overlapping(run.clone()) {
                scan::slots_near(object, run.clone(), |slot| gc.update(slot));
            }
        }
        let mut visit = |root: &mut RawRef| {
            if gc.is_collected(*root) {
                *root = gc.evacuate(*root);
            }
        };
        spaces.pending.iter_mut().for_each(&mut visit);
        roots.strong(&mut visit);
        roots.of_classes(&mut visit);
        gc.drain();
        spaces.pending.extend(weak::process(&mut gc, roots));
    }
    spaces.old.top = gc.old_top;
    spaces.spare.top = gc.to_top;
    spaces.survivors.top = spaces.survivors.start;
    std::mem::swap(&mut spaces.survivors, &mut spaces.spare);
}

impl Scavenger<'_> {
    #[inline(always)]
    fn is_collected(&self, object: RawRef) -> bool {
        object.0.wrapping_sub(self.from.start) < self.from.end - self.from.start
    }

    #[inline(always)]
    unsafe fn forwarded(object: RawRef) -> Option<RawRef> {
        let at = object.address();
        // SAFETY: the caller passes an object, or what is left of one that was copied.
        unsafe { (at.read::<u32>() == FORWARDED).then(|| (at + MARK_OFFSET).read()) }
    }

    #[inline(always)]
    unsafe fn evacuate(&mut self, object: RawRef) -> RawRef {
        let from = object.address();
        // SAFETY: the object is in the collected range, and both target spaces have room for it.
        unsafe {
            if let Some(copy) = Scavenger::forwarded(object) {
                return copy;
            }
            let (shape, size) = (object.shape(), object.size());
            let mut mark: u32 = (from + MARK_OFFSET).read();
            let to;
            if (mark & AGE_MASK) >> AGE_SHIFT < self.tenure_age && self.to_top + size <= self.to_end {
                to = self.to_top;
                self.to_top = to + size;
                mark += 1 << AGE_SHIFT;
            } else {
                to = self.old_top;
                self.old_top = to + size;
                self.starts.record(to, size);
            }
            copy_words(from, to, size);
            (to + MARK_OFFSET).write(mark);
            let copy = RawRef::at(to);
            from.write(FORWARDED);
            (from + MARK_OFFSET).write(copy);
            if shape.layout != Layout::Primitives {
                self.unscanned.push(copy);
            }
            copy
        }
    }

    #[inline(always)]
    unsafe fn update(&mut self, slot: Address) {
        // SAFETY: the caller passes a reference field of an object.
        unsafe {
            let object = slot.read();
            if self.is_collected(object) {
                let copy = self.evacuate(object);
                self.write(slot, copy);
            }
        }
    }

    unsafe fn drain(&mut self) {
        while let Some(object) = self.unscanned.pop() {
            // SAFETY: only finished copies are listed.
            unsafe {
                if let Some(referent) = scan::strong_slots(object, |slot| self.update(slot)) {
                    if self.is_collected(referent.read()) && weak::is_weak_now(object, Soft::Keep) {
                        self.discovered.push(object);
                    } else {
                        self.update(referent);
                    }
                }
            }
        }
    }
}

/// Most objects are too small to be worth a call to `memcpy`.
#[inline(always)]
unsafe fn copy_words(from: Address, to: Address, size: usize) {
    // SAFETY: the caller passes two separate ranges; two overlapping moves cover any size up to twice theirs.
    unsafe {
        let ends = |width: usize| {
            std::ptr::copy_nonoverlapping(from.as_ptr::<u8>(), to.as_ptr(), width);
            std::ptr::copy_nonoverlapping(
                (from + size - width).as_ptr::<u8>(),
                (to + size - width).as_ptr(),
                width,
            );
        };
        match size {
            ..16 => to.write(from.read::<u64>()),
            16..=32 => ends(16),
            33..=64 => ends(32),
            _ => std::ptr::copy_nonoverlapping(from.as_ptr::<u8>(), to.as_ptr(), size),
        }
    }
}

impl Tracer for Scavenger<'_> {
    unsafe fn reached(&self, object: RawRef) -> Option<RawRef> {
        // SAFETY: the caller passes an object.
        if self.is_collected(object) { unsafe { Scavenger::forwarded(object) } } else { Some(object) }
    }

    unsafe fn trace_from(&mut self, slot: Address) {
        // SAFETY: the caller passes a reference field.
        unsafe {
            self.update(slot);
            self.drain();
        }
    }

    #[inline(always)]
    unsafe fn write(&mut self, slot: Address, value: RawRef) {
        // SAFETY: the caller passes a reference field, which is in the heap.
        unsafe {
            slot.write(value);
            if value.address() < self.old_start && slot >= self.old_start {
                self.cards.mark(slot);
            }
        }
    }

    fn discovered(&mut self) -> &mut Vec<RawRef> {
        &mut self.discovered
    }
}
