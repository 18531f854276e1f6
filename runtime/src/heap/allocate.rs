//! The slow paths of allocation, for objects that do not fit in the thread's TLAB. None of them collects.
//!
//! Memory outside the nursery is paid for by lowering eden's limit, so that the heap stays within its maximum and
//! promotion cannot fail. A mirror or an object that deoptimisation rebuilds cannot wait for a collection. If eden has
//! nothing left to give, it is made anyway: the heap is then *overdrawn* until the thread reaches a point where it can collect.

use std::sync::atomic::Ordering::Relaxed;

use super::{Heap, MirrorPrefix, Tlab, mark_sweep};
use crate::memory::{Address, KB, MB};
use crate::object::RawRef;

/// While pinned arrays leave no room for eden, a collection looks for room again after so many bytes.
const MOST_WITHOUT_EDEN: usize = 256 * KB;
/// Frames can deoptimise one after another with no poll between them. A collection after so many bytes bounds how far
/// their rebuilt objects take the heap past its maximum.
const FAR_OVERDRAFT: usize = MB;

impl Heap {
    /// Zeroed memory for an object that `tlab` has no room for, or `None` if it is time to collect.
    /// The memory may be outside the nursery.
    pub fn allocate(&self, tlab: &Tlab, bytes: usize) -> Option<Address> {
        let at = if bytes >= self.large.load(Relaxed) {
            self.allocate_large(bytes)?
        } else if self.stress {
            self.eden.take(bytes)?
        } else {
            return self.eden.refill_and_take(tlab, bytes);
        };
        tlab.count(bytes);
        Some(at)
    }

    /// As [`Heap::allocate`], for a caller that can neither collect, help a cycle, nor take memory outside the nursery.
    #[cold]
    pub fn try_allocate_young(&self, tlab: &Tlab, bytes: usize) -> Option<Address> {
        if self.stress || bytes >= self.large.load(Relaxed) || self.lags() {
            return None;
        }
        self.eden.refill_and_take(tlab, bytes)
    }

    fn allocate_large(&self, bytes: usize) -> Option<Address> {
        let spaces = &mut *self.spaces.lock();
        if spaces.made_without_eden > MOST_WITHOUT_EDEN
            || spaces.cycle.phase.is_between_cycles()
                && spaces.policy.passes_trigger(spaces.tenured() + bytes)
            || spaces.is_fragmented(bytes)
            || !self.eden.shrink_to(spaces.eden_room_beside(bytes)?)
        {
            return None;
        }
        if self.large.load(Relaxed) == 0 {
            spaces.made_without_eden += mark_sweep::cell_size(bytes);
        }
        let at = spaces.swept.large.allocate(bytes)?;
        spaces.old.retreat_to(spaces.swept.large.bottom());
        spaces.add_cell(at, bytes);
        self.pacer.add_large(bytes);
        // What the old space keeps for later must not take the heap's memory past its maximum.
        if spaces.occupied() + spaces.old.spare() > spaces.policy.max() {
            spaces.release(bytes);
        }
        Some(at)
    }

    /// Zeroed memory outside the nursery, for a caller that [`Heap::allocate`] has refused and that cannot collect
    /// now. It must do so soon if the heap [is overdrawn](Heap::is_overdrawn) then.
    pub fn allocate_beyond_limit(&self, bytes: usize) -> Option<Address> {
        self.eden.close();
        self.allocate_non_moving(bytes)
    }

    /// Zeroed memory for a mirror, which never moves. As with [`Heap::allocate_beyond_limit`], it may overdraw the heap.
    pub fn allocate_mirror(&self, bytes: usize, prefix: MirrorPrefix) -> Option<Address> {
        // Defining a class may fail and deoptimising may not, so the end of the space is kept for rebuilt objects.
        if !self.spaces.lock().swept.non_moving.admits(bytes) {
            return None;
        }
        let at = self.allocate_non_moving(bytes)?;
        // SAFETY: the cell was just made.
        unsafe { MirrorPrefix::address(RawRef::at(at)).write(prefix) };
        Some(at)
    }

    fn allocate_non_moving(&self, bytes: usize) -> Option<Address> {
        let spaces = &mut *self.spaces.lock();
        let at = spaces.swept.non_moving.allocate(bytes)?;
        spaces.add_cell(at, bytes);
        if !spaces.eden_room().is_some_and(|room| self.eden.shrink_to(room)) {
            self.eden.close();
        }
        if self.eden.used() == self.eden.capacity() {
            spaces.overdraft += mark_sweep::cell_size(bytes);
        }
        Some(at)
    }

    /// Whether so much was made without room for it that a collection cannot wait for the next allocation.
    pub fn is_overdrawn(&self) -> bool {
        let spaces = &*self.spaces.lock();
        spaces.policy.is_overdrawn(spaces.overdraft, self.used(spaces))
            || spaces.swept.non_moving.is_crowded()
    }

    /// Whether it cannot wait for the next poll either.
    pub fn is_far_overdrawn(&self) -> bool {
        self.spaces.lock().overdraft >= FAR_OVERDRAFT
    }

    /// How much the last collection has left beyond the maximum, or beyond the room in the non-moving space. Only an
    /// overdraft can bring that about.
    pub fn excess(&self) -> usize {
        let spaces = &*self.spaces.lock();
        let excess =
            self.used(spaces).saturating_sub(spaces.policy.max()).max(spaces.swept.non_moving.excess());
        excess.saturating_sub(spaces.overdraft)
    }
}
