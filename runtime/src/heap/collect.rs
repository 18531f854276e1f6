//! One collection from start to end: the choice between young and full, the order of the phases, and the report.
//!
//! A young collection runs unless a full one is asked for or due, and a full one follows it if it has not made room. That
//! promotes the whole nursery and then marks and compacts the tenured spaces. If there is still no room, it marks and
//! compacts once more without soft references, which must all be cleared before an `OutOfMemoryError`.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::scavenge::{self, Tenure};
use super::weak::SoftPolicy;
use super::{Collection, Heap, Roots, Spaces, compact, defragment, pins};
use crate::memory::{self, HUGE_PAGE, MB};

/// Under stress, eden's dead objects are overwritten with this, so that a stale reference finds no shape.
const POISON: u8 = 0xfe;

/// Why the collector runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// As little work as makes room for an object of this size.
    Room(usize),
    /// A full collection that clears soft references.
    LastResort,
    Young,
    Full,
}

impl Heap {
    /// Collects, and says whether there is room to go on. If so, the object of a [`Goal::Room`] can be made.
    /// If not, soft references have been cleared.
    ///
    /// # Safety
    /// No other thread may use the heap, every [`Tlab`](super::Tlab) must be retired, and `roots` must be complete.
    pub unsafe fn collect(&self, roots: &mut dyn Roots, goal: Goal) -> bool {
        let spaces = &mut *self.spaces.lock();
        let start = Instant::now();
        let used_before = self.used(spaces);
        let before = self.pools_in(spaces);
        let tenure_age = spaces.policy.tenure_age();
        let request = if let Goal::Room(bytes) = goal { bytes } else { 0 };
        let large = if request >= self.large.load(Relaxed) { request } else { 0 };

        let mut full = matches!(goal, Goal::Full | Goal::LastResort)
            || spaces.policy.wants_full(spaces.tenured() + large)
            // In a large heap, that space's own addresses run out first.
            || spaces.swept.non_moving.wants_sweep();
        let mut has_room = true;
        let by_age = spaces.policy.soft_by_age(roots.soft_clock(), used_before - self.eden.used());
        // SAFETY: the caller's promise.
        unsafe {
            spaces.pins.gather(roots);
            if !full {
                let old_top = spaces.old.top;
                scavenge::run(spaces, self.eden.used(), roots, Tenure::ByAge(by_age));
                let survivors = spaces.survivors.used();
                spaces.policy.after_young(start, spaces.old.top - old_top + survivors, survivors);
                full = !spaces.has_room(request);
            }
            if full {
                scavenge::run(spaces, self.eden.used(), roots, Tenure::All);
                let is_last = goal == Goal::LastResort || !spaces.policy.has_room(0, request);
                let soft = if is_last || spaces.policy.is_nearly_full() { SoftPolicy::Clear } else { by_age };
                has_room = spaces.collect_tenured(roots, soft, request, large);
                if !has_room && soft != SoftPolicy::Clear {
                    has_room = spaces.collect_tenured(roots, SoftPolicy::Clear, request, large);
                }
            }
            spaces.overdraft = 0;
            spaces.made_without_eden = 0;
            self.reopen_eden(spaces);
        }
        self.collections.fetch_add(1, Relaxed);

        let time = start.elapsed();
        let tally = if full { &mut spaces.full_tally } else { &mut spaces.young_tally };
        tally.count += 1;
        tally.time += time;
        let number = tally.count;
        let after = self.pools_in(spaces);
        let cause = spaces.history.cause;
        let collection = Collection { goal, cause, full, number, start, time, tenure_age, before, after };
        spaces.history.record(collection);
        tracing::info!(
            target: "gc",
            "GC({}) Pause {} {}M->{}M({}M) {:.3}ms",
            self.collections() - 1,
            if full { "Full" } else { "Young" },
            used_before / MB,
            self.used(spaces) / MB,
            self.capacity(spaces) / MB,
            time.as_secs_f64() * 1e3
        );
        has_room
    }

    /// Opens eden at its next size, and gives the pages that it no longer covers back to the system.
    ///
    /// # Safety
    /// All that lived in eden must have been copied, but for pinned arrays.
    unsafe fn reopen_eden(&self, spaces: &mut Spaces) {
        let filled = self.eden.filled();
        self.open_eden(spaces);
        let limit = self.eden.addresses().end.align_up(HUGE_PAGE);
        for part in spaces.pins.around(filled) {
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
    /// The part of a full collection that follows the emptying of the nursery. `large` is `request`, if that is large.
    /// Says whether there is room for the request.
    ///
    /// # Safety
    /// As for [`Heap::collect`].
    unsafe fn collect_tenured(
        &mut self,
        roots: &mut dyn Roots,
        soft: SoftPolicy,
        request: usize,
        large: usize,
    ) -> bool {
        let swept_before = self.swept.used();
        // SAFETY: the caller's promise.
        unsafe {
            compact::run(self, roots, soft);
            let has_bytes = self.policy.has_room(self.tenured(), request);
            self.policy.after_large_garbage(swept_before - self.swept.used(), large);
            self.policy.after_full(self.tenured(), if has_bytes { request } else { 0 });
            let addresses = self.pins.promotion_room(self.old.top..self.old_limit());
            if addresses < Some(self.policy.growth_until_full()) {
                defragment::run(self, roots);
            }
            pins::remember_young_islands(self);
            // Pinned arrays can keep the free addresses apart.
            self.pins.are_in_the_way = has_bytes && !self.pins.arrays().is_empty() && !self.has_room(request);
            has_bytes && !self.pins.are_in_the_way
        }
    }
}
