//! Collecting for the allocations that could not wait for a collection: mirrors, and the objects of deoptimised frames.

use std::sync::atomic::Ordering;

use super::Thread;
use crate::heap::Goal;
use crate::object::HEAP_SPACE;
use crate::{Exception, JResult};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Overdraft {
    #[default]
    None,
    /// The next poll collects.
    Owed,
    /// Besides, what was made lives on, and takes more than the maximum.
    Exhausted,
}

impl Thread {
    pub(crate) fn note_overdraft(&self) {
        if self.runtime().heap().is_overdrawn() {
            if self.overdraft.get() == Overdraft::None {
                self.overdraft.set(Overdraft::Owed);
            }
            self.poll.store(usize::MAX, Ordering::Relaxed);
        }
    }

    pub(super) fn settle_overdraft(&self) -> JResult<()> {
        let heap = self.runtime().heap();
        if self.overdraft.take() == Overdraft::None
            || self.stop_the_world(|world| !heap.is_overdrawn() || world.collect(Goal::Room(0)))
        {
            return Ok(());
        }
        Err(self.throw_out_of_memory_now(HEAP_SPACE))
    }

    /// Frames can deoptimise one after another with no poll between them, so this follows each. The newest frame
    /// must be anchored and complete.
    ///
    /// It throws nothing, since that frame may lack what its handlers need. If there is no room, it sees to it that
    /// the next such frame to be returned into asks [`Thread::throw_if_exhausted`], and that unwinding passes over it.
    pub fn limit_overdraft(&self) {
        if self.overdraft.get() == Overdraft::None || !self.runtime().heap().is_far_overdrawn() {
            return;
        }
        self.stop_the_world(|world| {
            world.collect(Goal::Room(0));
            if self.runtime().heap().excess() > 0
                && let Some(compiler) = self.runtime().compiler()
            {
                compiler.discard_code_with_removed_objects();
                self.overdraft.set(Overdraft::Exhausted);
            }
        });
    }

    /// Whether the pending exception is to pass over handlers that need objects to be rebuilt.
    pub(crate) fn cannot_rebuild(&self) -> bool {
        let is_error = |t: &Thread| {
            t.exception
                .get(t)
                .is_some_and(|pending| pending.class().name() == Exception::OutOfMemory.class_name())
        };
        self.overdraft.get() == Overdraft::Exhausted
            || self.scope(is_error) && self.runtime().heap().excess() > 0
    }

    /// For a frame that is popped without its handlers, since there is no room for its objects.
    pub(crate) fn abandon_frame(&self, monitors: usize) {
        self.overdraft.set(Overdraft::None);
        self.scope(|t| {
            (0..monitors).for_each(|_| t.exit_newest_monitor());
            let _pending = t.throw(t.library().spare_error(t, Exception::OutOfMemory));
        })
    }

    /// For an anchored frame that waits for a callee, which can always throw.
    pub fn throw_if_exhausted(&self) -> JResult<()> {
        if self.overdraft.get() != Overdraft::Exhausted {
            return Ok(());
        }
        self.overdraft.set(Overdraft::None);
        Err(self.throw_out_of_memory_now(HEAP_SPACE))
    }
}
