//! The scavenger's loop: pop a slot, evacuate its object, and push the slots of the copy.

use std::sync::atomic::Ordering::Relaxed;

use super::forwarding::forwarded;
use super::task::{CARDS_PER_TASK, Task};
use super::{Plan, Scavenger, Tenure};
use crate::arch::tuning::prefetch;
use crate::heap::cards::CARD_SIZE;
use crate::heap::mark::Grey;
use crate::heap::scan;
use crate::heap::tables::{card, region};
use crate::heap::weak::{self, Tracer};
use crate::memory::Address;
use crate::object::{Layout, RawRef, raw};

/// How many cards ahead they are prefetched.
const CARDS_AHEAD: usize = 2;
/// The slots of dirty cards are gathered until there are this many, so that their cache misses overlap.
const CARD_BATCH: usize = 24;
/// From this height of the stack on, a slot whose object is forwarded already is updated at once, though that may miss the cache.
const DEEP_STACK: usize = 4096;

impl<const SHARED: bool> Scavenger<'_, '_, SHARED> {
    /// Pushes a slot if it needs updating.
    #[inline(always)]
    unsafe fn visit(&mut self, slot: Address) {
        // SAFETY: the caller passes a reference field of an object.
        unsafe {
            let object: RawRef = raw::load(slot);
            if !self.is_in_nursery(object) {
                return self.visit_tenured(slot, object);
            }
            // The back links of a long doubly linked list would otherwise fill the stack.
            if self.tasks.len() >= DEEP_STACK
                && let Some(copy) = forwarded(object)
            {
                self.write(slot, copy);
                return;
            }
            prefetch(object.address());
            self.tasks.push(Task(slot.0));
        }
    }

    /// Tells the cycle, if there is one, of a slot that leads out of the nursery.
    #[inline(always)]
    unsafe fn visit_tenured(&mut self, slot: Address, object: RawRef) {
        if !self.plan.is_watching || !self.plan.tables.is_tenured(object) {
            return;
        }
        // SAFETY: the caller passes a reference field and its value.
        unsafe {
            if self.plan.is_marking && self.plan.tables.is_white(object) {
                self.findings.grey.push(Grey::of(object));
            }
            self.visit_candidate(slot, object);
        }
    }

    #[inline(always)]
    unsafe fn visit_candidate(&mut self, slot: Address, object: RawRef) {
        // SAFETY: the caller passes an object.
        match unsafe { self.plan.tables.region(object.address()) }.load(Relaxed) {
            region::EVACUATED => self.tasks.push(Task(slot.0)),
            // A young slot is visited by each collection.
            region::CANDIDATE if slot >= self.plan.old.0 => self.findings.recorded.push((slot, object)),
            _ => {}
        }
    }

    /// As [`Scavenger::visit`], for a slot that will not be popped at once. That leaves time to prefetch the object's
    /// neighbours too, which are most often the objects that it refers to.
    /// A slot that leads out of the nursery is passed over unless it `may_be_new` to the cycle.
    #[inline(always)]
    unsafe fn visit_early(&mut self, slot: Address, may_be_new: bool) {
        // SAFETY: the caller passes a reference field of an object.
        unsafe {
            let object: RawRef = raw::load(slot);
            if self.is_in_nursery(object) {
                for distance in [0, -64, 64, 128] {
                    prefetch(object.address().offset(distance));
                }
                self.tasks.push(Task(slot.0));
            } else if may_be_new {
                self.visit_tenured(slot, object);
            }
        }
    }

    /// Pushes the slots of dirty cards. After a batch of them, the remaining cards go back on the stack below it.
    #[inline(never)]
    unsafe fn scan_cards(&mut self, first: usize) {
        let Plan { dirty, old, starts, .. } = self.plan;
        let end = (first + 1).next_multiple_of(CARDS_PER_TASK).min(dirty.len());
        let below = self.tasks.len();
        for (index, &(card, bits)) in (first..end).zip(&dirty[first..end]) {
            if self.tasks.len() - below >= CARD_BATCH {
                self.tasks.insert(below, Task::cards(index));
                return;
            }
            if let Some(&(later, _)) = dirty.get(index + CARDS_AHEAD) {
                starts.prefetch(later);
            }
            // SAFETY: these are objects that overlap the card. One that lies on two is scanned twice, to no harm.
            unsafe {
                starts.overlapping(
                    card,
                    old.1,
                    #[inline(always)]
                    |object| {
                        scan::slots_near(
                            object,
                            card..card + CARD_SIZE,
                            #[inline(always)]
                            |slot| self.visit_early(slot, bits & card::RESCAN != 0),
                        )
                    },
                );
            }
        }
    }

    /// Runs up to `steps` tasks, and says whether the stack is empty then.
    #[inline(never)]
    pub(super) unsafe fn drain(&mut self, steps: usize) -> bool {
        // SAFETY: only slots of objects, finished copies and dirty cards are listed.
        unsafe {
            for _ in 0..steps {
                let Some(Task(task)) = self.tasks.pop() else { return true };
                if task & (Task::OBJECT | Task::CARDS) != 0 {
                    match task & Task::OBJECT {
                        0 => self.scan_cards(task >> 2),
                        _ => self.scan_chunk(
                            RawRef((task >> 32) as u32),
                            (task as u32 >> 1) as usize * scan::CHUNK,
                        ),
                    }
                    continue;
                }
                let slot = Address(task);
                let object = raw::load(slot);
                if !self.is_collected(object) {
                    continue;
                }
                let (copy, shape) = self.evacuate(object);
                self.write(slot, copy);
                let Some(shape) = shape else { continue };
                match shape.layout {
                    Layout::Primitives => {}
                    Layout::Instance => {
                        for &offset in shape.references.iter().rev() {
                            self.visit(copy.address() + offset as usize);
                        }
                    }
                    _ => self.scan_chunk(copy, 0),
                }
            }
        }
        self.tasks.is_empty()
    }

    /// Pushes the slots of an object, or of one chunk of an array. A `Reference` may be discovered instead of followed.
    #[inline(never)]
    unsafe fn scan_chunk(&mut self, object: RawRef, offset: usize) {
        // SAFETY: the caller passes a finished copy.
        unsafe {
            // Looking up the marks of a long array's elements would take longer than all the copying.
            let is_left_to_marker = self.plan.is_marking && self.plan.tables.is_tenured(object);
            if scan::has_more(object, offset) {
                self.tasks.push(Task::object(object, offset + scan::CHUNK));
                if offset == 0 && is_left_to_marker {
                    self.findings.grey.push(Grey { object, chunk: 1 });
                }
            }
            let referent = scan::strong_slots(
                object,
                offset,
                #[inline(always)]
                |slot| self.visit_early(slot, offset == 0 || !is_left_to_marker),
            );
            let Some(slot) = referent else { return };
            let referent = slot.read();
            if let Tenure::ByAge(soft) = self.plan.tenure
                && self.is_in_nursery(referent)
                && weak::is_weak_now(object, soft)
            {
                self.discovered.push(object);
            } else if self.plan.is_marking && slot >= self.plan.old.0 && self.plan.tables.is_white(referent) {
                // The marker discovers it there.
                self.findings.cards.push(slot.align_down(CARD_SIZE));
            } else {
                self.visit(slot);
            }
        }
    }
}

impl<const SHARED: bool> Tracer for Scavenger<'_, '_, SHARED> {
    unsafe fn reached(&self, object: RawRef) -> Option<RawRef> {
        // SAFETY: the caller passes an object.
        unsafe { if self.is_collected(object) { forwarded(object) } else { Some(object) } }
    }

    unsafe fn trace_from(&mut self, slot: Address) {
        // SAFETY: the caller passes a reference field.
        unsafe {
            self.visit(slot);
            self.drain(usize::MAX);
        }
    }

    #[inline(always)]
    unsafe fn write(&mut self, slot: Address, value: RawRef) {
        // SAFETY: the caller passes a reference field, which is in the heap.
        unsafe {
            raw::store(slot, value);
            if value.address() < self.plan.old.0 && slot >= self.plan.old.0 {
                self.plan.tables.dirty(slot, card::YOUNG);
            }
        }
    }

    unsafe fn link(&mut self, slot: Address, value: RawRef) {
        // SAFETY: the caller passes a reference field, and a root's value.
        unsafe {
            if !value.is_null() {
                self.write(slot, value);
                self.visit_tenured(slot, value);
            }
        }
    }

    fn discovered(&mut self) -> &mut Vec<RawRef> {
        &mut self.discovered
    }
}
