//! Marking: finding the tenured objects that live, for a full collection and for a cycle alike.
//!
//! It is depth first. Objects pass from the stack through a prefetch queue, and are marked as they leave that. Of an old
//! object every word is marked, and of one in a mark-sweep space the first. A marked object makes its class live. Young
//! objects count as marked.
//!
//! Two markers may pop the same object, but setting the mark is atomic and only the one that set it scans. The program
//! may write a slot while it is read, and then its barrier sees to the new value.

use super::cards::CARD_SIZE;
use super::prefetch_queue::PrefetchQueue;
use super::scan;
use super::spaces::mark_classes_of;
use super::starts::ObjectStarts;
use super::tables::{Tables, mode};
use super::weak::{self, SoftPolicy};
use super::workers::WorkPool;
use crate::arch::tuning::prefetch;
use crate::memory::Address;
use crate::object::RawRef;
use crate::object::raw::{self, OBJECT_ALIGNMENT};

/// An object that was not marked when it was found, or a marked array whose scan is to go on.
#[derive(Clone, Copy, Default)]
pub struct Grey {
    pub object: RawRef,
    /// In units of [`scan::CHUNK`]. It is zero for an object that has yet to be marked.
    pub chunk: u32,
}

impl Grey {
    #[inline(always)]
    pub fn of(object: RawRef) -> Grey {
        Grey { object, chunk: 0 }
    }
}

/// With `SHARED`, others mark at the same time.
pub struct Marker<const SHARED: bool> {
    pub tables: Tables,
    /// No old object that has yet to be marked lies behind this, and no other before it.
    pub old_top: Address,
    pub soft: SoftPolicy,
    has_candidates: bool,
    pub stack: Vec<Grey>,
    /// The references that were scanned without their referents, which were not marked.
    pub discovered: Vec<RawRef>,
    /// The slots that lead into candidates for evacuation, each with its value.
    pub recorded: Vec<(Address, RawRef)>,
    /// Of the objects that it has marked.
    pub bytes: usize,
}

impl<const SHARED: bool> Marker<SHARED> {
    pub fn new(tables: Tables, old_top: Address, soft: SoftPolicy) -> Self {
        let (stack, discovered, recorded) = Default::default();
        let has_candidates = tables.mode() & mode::CANDIDATES != 0;
        Marker { tables, old_top, soft, has_candidates, stack, discovered, recorded, bytes: 0 }
    }

    #[inline(always)]
    pub unsafe fn reach(&mut self, object: RawRef) {
        // SAFETY: the caller passes an object or null.
        if unsafe { self.tables.is_white(object) } {
            self.stack.push(Grey::of(object));
        }
    }

    #[inline(always)]
    unsafe fn load(&mut self, slot: Address) -> RawRef {
        // SAFETY: the caller passes a reference field.
        unsafe {
            let object = raw::load(slot);
            if self.has_candidates && self.tables.is_candidate(object) {
                self.recorded.push((slot, object));
            }
            object
        }
    }

    /// Says whether the object was not marked before.
    #[inline(always)]
    unsafe fn mark(&mut self, object: RawRef) -> bool {
        // SAFETY: the caller passes an object.
        unsafe {
            if !self.tables.is_white(object) {
                return false;
            }
            let (first, size) = (object.0 as usize, object.size());
            let words = if object.address() < self.old_top { size / OBJECT_ALIGNMENT } else { 1 };
            self.bytes += size;
            mark_classes_of(object);
            self.tables.marks.set::<SHARED>(first..first + words)
        }
    }

    /// Scans an object, or of an array the elements in so many bytes from `start` on.
    #[inline(always)]
    unsafe fn scan(&mut self, object: RawRef, start: Address, bytes: usize) {
        // SAFETY: the caller passes an object.
        unsafe {
            let referent = scan::slots(
                object,
                start..start + bytes,
                #[inline(always)]
                |slot| {
                    let object = self.load(slot);
                    self.reach(object);
                },
            );
            let Some(slot) = referent else { return };
            let referent = self.load(slot);
            if self.tables.is_white(referent) && weak::is_weak_now(object, self.soft) {
                self.discovered.push(object);
            } else {
                self.reach(referent);
            }
        }
    }

    /// Scans the marked objects of a card again. The others will be scanned if they come to be marked.
    pub unsafe fn rescan(&mut self, card: Address, starts: &ObjectStarts) {
        let marked = starts.only_marked(self.tables.marks);
        // SAFETY: the caller passes a tenured card.
        unsafe { marked.overlapping(card, self.old_top, |object| self.scan(object, card, CARD_SIZE)) }
    }

    /// Works off the stack. With a pool, it offers to share after every `steps` objects, and goes on to the end. Without
    /// one, it stops after that many. Gives the steps that are left.
    pub unsafe fn drain(&mut self, steps: usize, pool: Option<&WorkPool<Grey>>) -> usize {
        let mut queue = PrefetchQueue::default();
        let mut left = steps;
        loop {
            if left == 0 {
                let Some(pool) = pool else {
                    self.stack.extend(std::iter::from_fn(|| queue.pop()));
                    return 0;
                };
                pool.share(&mut self.stack);
                left = steps;
            }
            let Grey { object, chunk } = match self.stack.pop() {
                Some(found) => {
                    let at = found.object.address() + found.chunk as usize * scan::CHUNK;
                    prefetch(at);
                    prefetch(at + 32);
                    let Some(oldest) = queue.push(found) else { continue };
                    oldest
                }
                None => {
                    let Some(oldest) = queue.pop() else { return left };
                    oldest
                }
            };
            left -= 1;
            let offset = chunk as usize * scan::CHUNK;
            // SAFETY: only objects are listed.
            unsafe {
                if chunk == 0 && !self.mark(object) {
                    continue;
                }
                if scan::has_more(object, offset) {
                    self.stack.push(Grey { object, chunk: chunk + 1 });
                }
                self.scan(object, object.address() + offset, scan::CHUNK);
            }
        }
    }
}
