//! Collecting for the allocations that could not wait for a collection: mirrors, and the objects of deoptimised frames.

use std::sync::atomic::Ordering;

use super::Thread;
use crate::heap::Goal;
use crate::object::HEAP_SPACE;
use crate::{Exception, JResult, Thrown};

/// After so many refusals in a row, collections for them come ever more seldom.
const PATIENCE: u32 = 8;

impl Thread {
    pub(crate) fn note_overdraft(&self) {
        if self.runtime().heap().is_overdrawn() {
            self.owes_collection.set(true);
            self.poll.store(usize::MAX, Ordering::Relaxed);
        }
    }

    pub(super) fn settle_overdraft(&self) -> JResult<()> {
        let heap = self.runtime().heap();
        if !self.owes_collection.take() {
            return Ok(());
        }
        let collect = || self.stop_the_world(|world| !heap.is_overdrawn() || world.collect(Goal::Room(0)));
        if collect() || heap.are_pins_in_the_way() {
            // The next allocation waits for the pins.
            return Ok(());
        }
        Err(self.throw_out_of_memory_now(HEAP_SPACE))
    }

    /// Frames can deoptimise one after another with no poll between them, so this follows each. The newest frame
    /// must be anchored and complete.
    ///
    /// It throws nothing, since that frame may lack what its handlers need. If the heap stays beyond its maximum,
    /// it discards code, so that each further frame asks [`Thread::may_rebuild`] as it is returned into.
    pub fn limit_overdraft(&self) {
        let heap = self.runtime().heap();
        if !self.owes_collection.get() {
            return;
        }
        if heap.is_far_overdrawn() {
            self.collect(Goal::Room(0));
        }
        if let Some(compiler) = self.runtime().compiler().filter(|_| heap.excess() > 0) {
            self.stop_the_world(|_| compiler.discard_code_with_removed_objects());
        }
    }

    /// Whether what lives passes the maximum by no more than `allowance`. This may collect, since the program may
    /// have let go of something.
    pub fn may_rebuild(&self, allowance: usize) -> bool {
        let (heap, refusals) = (self.runtime().heap(), self.refusals.get());
        if heap.excess() > allowance && (refusals < PATIENCE || refusals.is_power_of_two()) {
            self.collect(Goal::Room(0));
        }
        let has_room = heap.excess() <= allowance;
        self.refusals.set(if has_room { 0 } else { refusals.saturating_add(1) });
        has_room
    }

    /// For a frame that may not be rebuilt. There is no room for a new error either.
    pub fn throw_for_frame(&self) -> Thrown {
        self.scope(|t| t.throw(t.library().spare_error(t, Exception::OutOfMemory)))
    }
}
