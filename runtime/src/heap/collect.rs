//! One pause from start to end: the choice between a young and a full collection, and their order.
//!
//! A young collection runs unless a full one is asked for. It takes a cycle a step further, or begins one that is due.
//! A full collection follows it only if there is no room and the caller cannot wait. That promotes the whole nursery and
//! then marks and compacts the tenured spaces. If there is still no room, it marks and compacts once more without soft
//! references, which must all be cleared before an `OutOfMemoryError`.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::cycle::Batch;
use super::history::PauseFacts;
use super::policy::YoungPause;
use super::scavenge::{self, Tenure};
use super::weak::SoftPolicy;
use super::{Effort, Heap, Phase, Roots, Spaces, compact, defragment, pins};
use crate::memory::{self, Address, HUGE_PAGE, KB};

/// Under stress, eden's dead objects are overwritten with this, so that a stale reference finds no shape.
const POISON: u8 = 0xfe;
/// With less in eden, a pause that no allocation has asked for finds the heap as the last one left it.
const SOME_ALLOCATION: usize = 128 * KB;

/// Why the collector runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// A young collection, for an object of this size. If that leaves no room, a cycle is under way afterwards,
    /// unless the size is zero and little has been allocated since the last pause.
    YoungRoom(usize),
    /// As little work as makes room for an object of this size, in this pause.
    Room(usize),
    /// A full collection that clears soft references.
    LastResort,
    Young,
    Full,
}

/// What is to be allocated after a collection.
#[derive(Clone, Copy)]
struct Request {
    bytes: usize,
    /// The same, if that is large.
    large: usize,
}

impl Heap {
    /// Collects, and says whether there is room to go on. If so, the object of a [`Goal::Room`] or a
    /// [`Goal::YoungRoom`] can be made. If a full collection finds no room, soft references have been cleared.
    ///
    /// # Safety
    /// No other thread may use the heap, every [`Tlab`](super::Tlab) must be retired, and `roots` must be complete.
    pub unsafe fn collect(&self, roots: &mut dyn Roots, goal: Goal) -> bool {
        let spaces = &mut *self.spaces.lock();
        let (used_before, before) = (self.used(spaces), self.pools_in(spaces));
        let (tenure_age, mut reason) = (spaces.policy.tenure_age(), None);
        let bytes = if let Goal::Room(bytes) | Goal::YoungRoom(bytes) = goal { bytes } else { 0 };
        let request = Request { bytes, large: if bytes >= self.large.load(Relaxed) { bytes } else { 0 } };
        let by_age = spaces.policy.soft_by_age(roots.soft_clock(), used_before - self.eden.used());
        let is_shrinking = spaces.cycle.due_request().is_some_and(|(_, effort)| effort == Effort::Shrinking);

        // In a large heap, that space's own addresses run out first.
        let is_crowded = spaces.swept.non_moving.is_crowded();
        let mut full = matches!(goal, Goal::Full | Goal::LastResort) || is_crowded;
        let (mut has_room, mut eden_used) = (true, self.eden.used());
        spaces.allocated += eden_used as u64;
        // SAFETY: the caller's promise.
        unsafe {
            spaces.adopt_fresh();
            spaces.pins.gather(roots);
            if !full {
                has_room = self.collect_young(spaces, roots, goal, request, by_age);
                full = !has_room && !matches!(goal, Goal::YoungRoom(_));
                eden_used = 0;
            }
            if full {
                reason = spaces.reason_for_full(goal, request.bytes, is_crowded);
                self.abandon_cycle(spaces, roots);
                scavenge::run(spaces, eden_used, roots, Tenure::All, &Batch::default());
                let is_last = goal == Goal::LastResort || !spaces.policy.has_room(0, request.bytes);
                let soft = if is_last || spaces.policy.is_nearly_full() { SoftPolicy::Clear } else { by_age };
                has_room = spaces.collect_tenured(roots, soft, request);
                if !has_room && soft != SoftPolicy::Clear {
                    has_room = spaces.collect_tenured(roots, SoftPolicy::Clear, request);
                }
            }
            spaces.overdraft = 0;
            spaces.made_without_eden = 0;
            self.reopen_eden(spaces, is_shrinking);
        }
        self.pace_cycle(spaces);
        self.dirtied.store(0, Relaxed);
        self.most_dirtied.store(spaces.policy.most_cards(), Relaxed);
        self.collections.fetch_add(1, Relaxed);
        spaces.history.note_collection(PauseFacts { is_full: full, reason, tenure_age, before });
        has_room
    }

    /// Says whether there is room for the request.
    unsafe fn collect_young(
        &self,
        spaces: &mut Spaces,
        roots: &mut dyn Roots,
        goal: Goal,
        request: Request,
        by_age: SoftPolicy,
    ) -> bool {
        let (start, processor_time) = (Instant::now(), spaces.crew.processor_time());
        let (eden_used, occupied) = (self.eden.used(), spaces.old.occupied());
        let requested = spaces.cycle.due_request();
        let is_thorough = requested.is_some_and(|(_, effort)| effort > Effort::Usual);
        let tenure = if is_thorough { Tenure::All } else { Tenure::ByAge(by_age) };
        // SAFETY: the caller's promise.
        unsafe {
            let is_evacuating = spaces.cycle.phase == Phase::Evacuating;
            let batch = if is_evacuating { spaces.next_batch(eden_used) } else { Batch::default() };
            let outcome = scavenge::run(spaces, eden_used, roots, tenure, &batch);
            let promoted = outcome.promoted.saturating_sub(batch.bytes);
            spaces.policy.after_young(&YoungPause {
                time: start.elapsed().min(spaces.crew.processor_time() - processor_time),
                root_time: outcome.root_time,
                eden_used,
                cards: outcome.cards.max(self.dirtied.load(Relaxed)),
                evacuated: batch.bytes,
                promoted,
                occupied: spaces.old.occupied().saturating_sub(occupied + batch.bytes),
                survivors: spaces.survivors.used(),
            });
            spaces.finish_batch(batch);
            if requested.is_some_and(|(_, effort)| effort == Effort::Shrinking) {
                spaces.policy.shrink_eden();
            }
            self.advance_cycle(spaces, roots, promoted, outcome.has_seen_all_roots);

            let has_room = spaces.has_room(request.bytes);
            // A new cycle would give up the evacuation, which alone can help then.
            let must_evacuate =
                spaces.cycle.phase == Phase::Evacuating && spaces.is_fragmented(request.bytes);
            // A cycle's own pause begins no other, or a heap that stays full would be collected without end.
            let has_grown = goal != Goal::YoungRoom(0) || eden_used >= SOME_ALLOCATION;
            // Eden may shrink, so that even a smaller object counts as large.
            let is_due = spaces.cycle.due_request().is_some()
                || has_grown && !must_evacuate && (!has_room || spaces.wants_cycle(request.bytes));
            if is_due
                && spaces.cycle.phase.is_between_cycles()
                && (has_room || matches!(goal, Goal::YoungRoom(_)))
            {
                // The last cycle has only just ended, and the one that was asked for needs an empty nursery.
                if requested.is_none() && spaces.cycle.due_request().is_some() {
                    scavenge::run(spaces, 0, roots, Tenure::All, &Batch::default());
                }
                let soft = if spaces.policy.is_nearly_full() { SoftPolicy::Clear } else { by_age };
                self.begin_cycle(spaces, roots, soft, request.large);
            }
            has_room
        }
    }

    /// Opens eden at its next size, and gives the pages that it has no room for back to the system. If the heap is
    /// shrinking, all pages of the nursery go.
    ///
    /// # Safety
    /// All that lived in eden must have been copied, but for pinned arrays. If the heap is shrinking, the same holds
    /// for the survivors.
    unsafe fn reopen_eden(&self, spaces: &mut Spaces, is_shrinking: bool) {
        let mut filled = self.eden.filled();
        self.open_eden(spaces);
        // An eden that has shrunk for its pauses soon grows again, and its page faults would fall on the program.
        let kept = spaces.room_to_open().min(spaces.policy.largest_eden());
        let mut limit =
            (self.eden.addresses().start + kept).max(self.eden.addresses().end).align_up(HUGE_PAGE);
        if !self.stress {
            filled.end = filled.end.max(spaces.eden_peak);
            spaces.eden_peak = filled.end.min(limit);
        }
        if is_shrinking && spaces.policy.may_release_nursery() {
            filled = spaces.backing.addresses().start..spaces.old.start;
            (limit, spaces.eden_peak) = (filled.start, Address::NULL);
        }
        for part in spaces.pins.around(filled).flat_map(|part| spaces.backing.committed_parts(part)) {
            // SAFETY: the caller's promise.
            unsafe {
                if self.stress {
                    part.start.fill(POISON, part.end - part.start);
                } else if limit < part.end {
                    memory::release(limit.max(part.start)..part.end);
                }
            }
        }
    }
}

impl Spaces {
    /// Whether the tenured spaces, with a new object of this size, have grown enough for a cycle.
    pub(super) fn wants_cycle(&self, large: usize) -> bool {
        self.policy.wants_cycle(self.tenured() + large, self.occupied() + large, self.cycle.phase)
    }

    /// `None` if it was asked for.
    fn reason_for_full(&self, goal: Goal, bytes: usize, is_crowded: bool) -> Option<&'static str> {
        match goal {
            Goal::Full => None,
            Goal::LastResort => Some("soft references must be cleared before an OutOfMemoryError"),
            _ if is_crowded => Some("the space for classes is short of addresses"),
            _ if !self.policy.has_room(self.tenured() + self.survivors.used(), bytes) => {
                Some("the heap is full")
            }
            _ => Some("the free memory is fragmented"),
        }
    }

    /// The part of a full collection that follows the emptying of the nursery. Says whether there is room for the request.
    ///
    /// # Safety
    /// As for [`Heap::collect`].
    unsafe fn collect_tenured(&mut self, roots: &mut dyn Roots, soft: SoftPolicy, request: Request) -> bool {
        let swept_before = self.swept.used();
        // SAFETY: the caller's promise.
        unsafe {
            compact::run(self, roots, soft);
            let has_bytes = self.policy.has_room(self.tenured(), request.bytes);
            self.policy.after_large_garbage(swept_before - self.swept.used(), request.large);
            self.policy.after_marking(self.tenured(), if has_bytes { request.bytes } else { 0 }, 0);
            if self.promotion_room(self.swept.large.bottom()) < Some(self.policy.growth_until_cycle()) {
                defragment::run(self, roots);
            }
            pins::remember_islands(self);
            while self.release(usize::MAX) {}
            // Pinned arrays can keep the free addresses apart.
            self.pins.are_in_the_way =
                has_bytes && !self.pins.arrays().is_empty() && !self.has_room(request.bytes);
            has_bytes && !self.pins.are_in_the_way
        }
    }
}
