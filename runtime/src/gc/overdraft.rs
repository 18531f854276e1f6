//! Collecting for the allocations that could not wait for a collection: mirrors, and the objects of deoptimised frames.

use std::cell::Cell;

use crate::Thread;
use crate::heap::Goal;
use crate::object::HEAP_SPACE;
use crate::thread::stop_the_world;
use crate::{Exception, JResult, Thrown, gc, throw};

/// After so many refusals in a row, collections for them come ever more seldom.
const EAGER_REFUSALS: u32 = 8;

/// What one thread has drawn.
#[derive(Default)]
pub(crate) struct Overdraft {
    /// It has overdrawn the heap where it could not collect.
    owes_collection: Cell<bool>,
    /// How many of its frames in a row there was no room to rebuild.
    refusals: Cell<u32>,
}

impl Overdraft {
    pub fn owes_collection(&self) -> bool {
        self.owes_collection.get()
    }
}

pub(crate) fn note(t: &Thread) {
    if t.runtime().heap().is_overdrawn() {
        t.overdraft.owes_collection.set(true);
        t.request_poll();
    }
}

pub(crate) fn settle(t: &Thread) -> JResult<()> {
    let heap = t.runtime().heap();
    if !t.overdraft.owes_collection.take() {
        return Ok(());
    }
    let collect = || stop_the_world(t, |world| !heap.is_overdrawn() || world.collect(Goal::Room(0)));
    if collect() || heap.are_pins_in_the_way() {
        // The next allocation waits for the pins.
        return Ok(());
    }
    Err(throw::out_of_memory_now(t, HEAP_SPACE))
}

/// Frames can deoptimise one after another with no poll between them, so this follows each. The newest frame
/// must be anchored and complete.
///
/// It throws nothing, since that frame may lack what its handlers need. If the heap stays beyond its maximum,
/// it discards code, so that each further frame asks [`may_rebuild`] as it is returned into.
pub fn limit(t: &Thread) {
    let heap = t.runtime().heap();
    if !is_owed(t) {
        return;
    }
    if heap.is_far_overdrawn() {
        gc::collect(t, Goal::Room(0));
    }
    if let Some(invalidation) = t.runtime().invalidation().filter(|_| heap.excess() > 0) {
        stop_the_world(t, |_| invalidation.discard_code_with_virtual_objects());
    }
}

/// Unless this is true, [`limit`] does nothing.
#[inline]
pub(crate) fn is_owed(t: &Thread) -> bool {
    t.overdraft.owes_collection.get()
}

/// Whether what lives passes the maximum by no more than `allowance`. This may collect, since the program may
/// have let go of something.
pub fn may_rebuild(t: &Thread, allowance: usize) -> bool {
    let (heap, refusals) = (t.runtime().heap(), t.overdraft.refusals.get());
    if heap.excess() > allowance && (refusals < EAGER_REFUSALS || refusals.is_power_of_two()) {
        gc::collect(t, Goal::Room(0));
    }
    let has_room = heap.excess() <= allowance;
    t.overdraft.refusals.set(if has_room { 0 } else { refusals.saturating_add(1) });
    has_room
}

/// For a frame that may not be rebuilt. There is no room for a new error either.
pub fn throw_for_frame(t: &Thread) -> Thrown {
    t.scope(|t| t.throw(t.library().throwables.spare_error(t, Exception::OutOfMemory)))
}
