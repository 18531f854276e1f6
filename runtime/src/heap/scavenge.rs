//! The young collection: copies what lives in eden and the survivor space.
//!
//! Objects are copied depth first and in the order of their fields, which is how programs tend to read them.

use std::ops::Range;

use super::cards::{Cards, ObjectStarts};
use super::lookahead::prefetch;
use super::weak::{self, Soft, Tracer};
use super::{Roots, Spaces, scan};
use crate::memory::Address;
use crate::object::raw::{AGE_MASK, AGE_SHIFT, MARK_OFFSET};
use crate::object::{Layout, RawRef};

/// Stands in the shape word of an object that was copied. Its mark word then holds the copy.
const FORWARDED: u32 = 1;

/// The slots of dirty cards are gathered until there are this many, so that the waits for memory overlap.
const BATCH: usize = 24;
/// From this much listed work on, it is worth a wait to keep a slot off the list.
const DEEP: usize = 4096;

/// The address of a slot to update, or if it is odd an array and the number of its next part.
#[derive(Clone, Copy)]
struct Work(usize);

impl Work {
    #[inline(always)]
    fn part(array: RawRef, offset: usize) -> Work {
        Work((array.0 as usize) << 32 | (offset / scan::PART) << 1 | 1)
    }

    #[inline(always)]
    fn as_part(self) -> Option<(RawRef, usize)> {
        (self.0 & 1 != 0)
            .then_some((RawRef((self.0 >> 32) as u32), (self.0 as u32 >> 1) as usize * scan::PART))
    }
}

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
    work: Vec<Work>,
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
        work: Vec::with_capacity(1024),
        discovered: Vec::new(),
    };
    // SAFETY: the world is stopped; the old space is a row of objects, and the roots are objects or null.
    unsafe {
        for run in gc.cards.take_dirty(spaces.old.start..spaces.old.top) {
            let mut object = gc.starts.covering(run.start);
            while object.address() < run.end {
                gc.scan_dirty(object, run.clone());
                object = RawRef::at(object.address() + object.size());
            }
        }
        for run in gc.cards.take_dirty(spaces.fixed.range()) {
            for object in spaces.fixed.overlapping(run.clone()) {
                gc.scan_dirty(object, run.clone());
            }
        }
        let mut visit = |root: &mut RawRef| {
            if gc.is_collected(*root) {
                *root = Scavenger::forwarded(*root).unwrap_or_else(|| {
                    let copy = gc.evacuate(*root);
                    gc.work.push(Work::part(copy, 0));
                    copy
                });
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
        // SAFETY: the object is collected and has no copy yet, and both target spaces have room for it.
        unsafe {
            let size = object.size();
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
            copy
        }
    }

    /// Lists a slot if it needs updating.
    #[inline(always)]
    unsafe fn visit(&mut self, slot: Address) {
        // SAFETY: the caller passes a reference field of an object.
        unsafe {
            let object: RawRef = slot.read();
            if !self.is_collected(object) {
                return;
            }
            // The links that lead back along a long list would fill the stack.
            if self.work.len() >= DEEP
                && let Some(copy) = Scavenger::forwarded(object)
            {
                return self.write(slot, copy);
            }
            prefetch(object.address());
            self.work.push(Work(slot.0));
        }
    }

    /// As [`Scavenger::visit`], for an object whose turn is some way off. What it holds was most often made
    /// just before or after it.
    #[inline(always)]
    unsafe fn visit_early(&mut self, slot: Address) {
        // SAFETY: the caller passes a reference field of an object.
        unsafe {
            let object: RawRef = slot.read();
            if self.is_collected(object) {
                for distance in [0, -64, 64, 128] {
                    prefetch(object.address().offset(distance));
                }
                self.work.push(Work(slot.0));
            }
        }
    }

    /// Scans an object that is not collected, or of an array the elements in `run`.
    #[inline(always)]
    unsafe fn scan_dirty(&mut self, object: RawRef, run: Range<Address>) {
        let mut start = run.start.max(object.address());
        // SAFETY: the caller passes an object that overlaps the run.
        unsafe {
            loop {
                let end = run.end.min(start + scan::PART);
                scan::slots_near(
                    object,
                    start..end,
                    #[inline(always)]
                    |slot| self.visit_early(slot),
                );
                if self.work.len() >= BATCH {
                    self.drain();
                }
                if end == run.end || !scan::has_more(object, start - object.address()) {
                    return;
                }
                start = end;
            }
        }
    }

    #[inline(never)]
    unsafe fn drain(&mut self) {
        // SAFETY: only slots of objects, and finished copies, are listed.
        unsafe {
            while let Some(work) = self.work.pop() {
                if let Some((object, offset)) = work.as_part() {
                    self.scan_part(object, offset);
                    continue;
                }
                let slot = Address(work.0);
                let object = slot.read();
                // An object that lies in two runs of dirty cards is scanned twice.
                if !self.is_collected(object) {
                    continue;
                }
                if let Some(copy) = Scavenger::forwarded(object) {
                    self.write(slot, copy);
                    continue;
                }
                let shape = object.shape();
                let copy = self.evacuate(object);
                self.write(slot, copy);
                match shape.layout {
                    Layout::Primitives => {}
                    Layout::Instance => {
                        for &offset in shape.references.iter().rev() {
                            self.visit(copy.address() + offset as usize);
                        }
                    }
                    _ => self.scan_part(copy, 0),
                }
            }
        }
    }

    #[inline(never)]
    unsafe fn scan_part(&mut self, object: RawRef, offset: usize) {
        // SAFETY: the caller passes a finished copy.
        unsafe {
            if scan::has_more(object, offset) {
                self.work.push(Work::part(object, offset + scan::PART));
            }
            let referent = scan::strong_slots(
                object,
                offset,
                #[inline(always)]
                |slot| self.visit_early(slot),
            );
            let Some(slot) = referent else { return };
            if self.is_collected(slot.read()) && weak::is_weak_now(object, Soft::Keep) {
                self.discovered.push(object);
            } else {
                self.visit(slot);
            }
        }
    }
}

/// Most objects are too small to be worth a call to `memcpy`.
#[inline(always)]
unsafe fn copy_words(from: Address, to: Address, size: usize) {
    // SAFETY: the caller passes two separate ranges; two overlapping moves cover any size up to twice theirs.
    unsafe {
        macro_rules! ends {
            ($width:literal) => {{
                let copy = |at: usize| (to + at).write((from + at).read::<[u64; $width / 8]>());
                copy(0);
                copy(size - $width);
            }};
        }
        match size {
            16..=32 => ends!(16),
            33..=64 => ends!(32),
            ..16 => ends!(8),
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
            self.visit(slot);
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
