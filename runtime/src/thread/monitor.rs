//! Monitors.
//!
//! One bit of the header says that a monitor is held, and the owner is the thread that lists the object.
//! Threads that wait stand in a side table, found by identity hash, only for as long as they wait. So a
//! monitor has nothing to deflate.
//!
//! A thread that leaves a monitor wakes one that is queued, and clears [`CONTENDED`]. The woken thread sets it again
//! if others are still queued. Until it gets its turn, the running threads pass the monitor at full speed.

#![expect(unsafe_code)]

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};

use super::lock_list::RECURSIVE;
use super::unmounted::{Chosen, Line};
use super::{Control, Delays, Thread, Wakeup};
use crate::object::raw::{CONTENDED, LOCKED};
use crate::object::{Obj, RawRef};
use crate::stack::Pause;
use crate::{Exception, JResult};

/// How often a thread tries for a monitor before it queues. The pauses between the tries double, since each
/// try takes the header out of its owner's cache.
const TRIES: u32 = 8;
const QUEUES: usize = 64;

struct Waiter {
    object: RawRef,
    thread: Arc<Control>,
    thread_object: RawRef,
    /// In the wait set, as against queued to enter.
    awaits_notify: bool,
}

impl Waiter {
    fn is_entering(&self, object: RawRef) -> bool {
        self.object == object && !self.awaits_notify
    }
}

#[derive(Default)]
pub(super) struct Queue {
    waiters: VecDeque<Waiter>,
    pub unmounted: Line,
}

/// No thread passes a safepoint while it has a queue locked.
pub struct WaitQueues {
    queues: [Mutex<Queue>; QUEUES],
    pub(super) chosen: Chosen,
}

impl WaitQueues {
    pub fn new() -> WaitQueues {
        WaitQueues { queues: std::array::from_fn(|_| Mutex::default()), chosen: Chosen::default() }
    }

    pub fn visit(&self, visit: &mut dyn FnMut(&mut RawRef)) {
        for mut queue in self.queues.iter().map(Mutex::lock) {
            for waiter in &mut queue.waiters {
                visit(&mut waiter.object);
                visit(&mut waiter.thread_object);
            }
            queue.unmounted.visit(visit);
        }
        self.chosen.visit(visit);
    }
}

impl Thread {
    /// Enters a monitor that is free or was the last one entered, and says whether it could.
    ///
    /// # Safety
    /// The reference must be current and not null.
    #[inline(always)]
    pub unsafe fn try_lock_unchecked(&self, object: RawRef) -> bool {
        let flags = if self.locks.last().object == object { RECURSIVE } else { 0 };
        // SAFETY: the caller's promise.
        let entered = flags == RECURSIVE || unsafe { object.mark() }.fetch_or(LOCKED, Acquire) & LOCKED == 0;
        if entered {
            self.locks.push(object, flags);
        }
        entered
    }

    /// Leaves the last monitor entered if nobody is queued for it, and says whether it could.
    ///
    /// # Safety
    /// The reference must be current and not null.
    #[inline(always)]
    pub unsafe fn try_unlock_unchecked(&self, object: RawRef) -> bool {
        let last = self.locks.last();
        // SAFETY: the caller's promise.
        let left = last.object == object
            && (last.flags == RECURSIVE || release_uncontended(unsafe { object.mark() }));
        if left {
            self.locks.top.set(self.locks.top.get().wrapping_sub(1));
        }
        left
    }

    pub fn holds_monitor(&self, object: Obj) -> bool {
        // C code may hold thousands, so a free monitor is not searched for.
        object.with_mark(|mark| mark.load(Relaxed)) & LOCKED != 0
            && self.locks.entries().iter().rev().any(|entry| entry.object == object.raw_unchecked())
    }

    pub(super) fn queue(&self, object: Obj) -> MutexGuard<'static, Queue> {
        self.runtime.wait_queues.queues[object.incidental_hash() as usize % QUEUES].lock()
    }

    fn as_waiter(&self, object: Obj, awaits_notify: bool) -> Waiter {
        self.control.chosen.store(false, Relaxed);
        self.awaited.set(Some(object));
        let (thread, thread_object) = (self.control.clone(), self.object.raw_unchecked());
        Waiter { object: object.raw_unchecked(), thread, thread_object, awaits_notify }
    }

    pub fn monitor_enter(&self, object: Obj) {
        if self.holds_monitor(object) {
            return self.locks.push(object.raw_unchecked(), RECURSIVE);
        }
        if self.acquire(object) {
            self.restore_contention(object);
        }
        self.locks.push(object.raw_unchecked(), 0);
    }

    /// `monitorenter`, at which a virtual thread may pause.
    pub fn monitor_enter_or_pause(&self, object: Obj) -> JResult<()> {
        match self.can_pause_for_monitor() && !self.holds_monitor(object) {
            false => self.monitor_enter(object),
            true if self.spin_for(object) => self.list_monitor(object),
            true => return Err(self.pause(Pause::Enter, Some(object))),
        }
        Ok(())
    }

    pub(crate) fn set_awaited(&self, object: Option<Obj>) {
        self.awaited.set(object);
    }

    pub(crate) fn take_awaited(&self) -> Option<Obj<'_>> {
        self.awaited.take(self)
    }

    /// Tells the library about the thread whose `java.lang.Thread` is `thread`.
    fn report_blocked(&self, thread: RawRef, blocked: bool) {
        self.scope(|t| {
            // SAFETY: every caller reads the reference from a root.
            unsafe { t.handle_unchecked(thread) }.map(|it| t.library().set_blocked(t, it, blocked))
        });
    }

    /// Says whether it has taken the monitor.
    pub(super) fn spin_for(&self, object: Obj) -> bool {
        (0..TRIES).any(|tried| {
            let is_taken = object.with_mark(|mark| {
                mark.load(Relaxed) & LOCKED == 0 && mark.fetch_or(LOCKED, Acquire) & LOCKED == 0
            });
            (0..u32::from(!is_taken) << tried).for_each(|_| std::hint::spin_loop());
            is_taken
        })
    }

    /// The queue to join, if the monitor is still held. Its owner will then look there.
    pub(super) fn contend_for(&self, object: Obj) -> Option<MutexGuard<'static, Queue>> {
        let queue = self.queue(object);
        let contend = |mark: &AtomicU32| {
            mark.fetch_update(Relaxed, Relaxed, |mark| (mark & LOCKED != 0).then_some(mark | CONTENDED))
        };
        object.with_mark(contend).is_ok().then_some(queue)
    }

    /// Says whether the thread had to queue.
    fn acquire(&self, object: Obj) -> bool {
        let mut blocked = false;
        while !self.spin_for(object) {
            let Some(mut queue) = self.contend_for(object) else { continue };
            queue.waiters.push_back(self.as_waiter(object, false));
            drop(queue);
            if !std::mem::replace(&mut blocked, true) {
                self.blocks.update(Delays::counted);
                self.report_blocked(self.object.raw_unchecked(), true);
            }
            self.block_until(&self.blocks, None, || self.control.chosen.load(Acquire), || false);
        }
        self.awaited.set(None);
        if blocked {
            self.report_blocked(self.object.raw_unchecked(), false);
        }
        blocked
    }

    /// For a thread that was woken, and has the monitor now.
    pub(super) fn restore_contention(&self, object: Obj) {
        let (raw, queue) = (object.raw_unchecked(), self.queue(object));
        if queue.waiters.iter().any(|waiter| waiter.is_entering(raw))
            || queue.unmounted.first_entering(raw).is_some()
        {
            object.with_mark(|mark| mark.fetch_or(CONTENDED, Relaxed));
        }
    }

    pub fn monitor_exit(&self, object: Obj) -> JResult<()> {
        let entry = self.locks.remove(object.raw_unchecked()).ok_or_else(|| self.throw_not_owner())?;
        if entry.flags != RECURSIVE {
            self.release(object);
        }
        Ok(())
    }

    pub(crate) fn exit_newest_monitor(&self) {
        // SAFETY: the entries are roots.
        let newest =
            self.locks.objects().next_back().and_then(|object| unsafe { self.handle_unchecked(object) });
        if let Some(object) = newest {
            self.monitor_exit(object).expect("the thread has entered it");
        }
    }

    fn throw_not_owner(&self) -> crate::Thrown {
        self.throw_new(Exception::IllegalMonitorState, "current thread is not owner")
    }

    pub(super) fn release(&self, object: Obj) {
        if object.with_mark(release_uncontended) {
            return;
        }
        let (raw, mut queue) = (object.raw_unchecked(), self.queue(object));
        let index = queue.waiters.iter().position(|waiter| waiter.is_entering(raw));
        // One of each kind, since a virtual thread may find no carrier while the others wait.
        let (next, unmounted) =
            (index.and_then(|index| queue.waiters.remove(index)), queue.unmounted.choose(raw));
        object.with_mark(|mark| mark.fetch_and(!(LOCKED | CONTENDED), Release));
        next.iter().for_each(|next| next.thread.chosen.store(true, Release));
        drop(queue);
        next.iter().for_each(|next| next.thread.wake());
        unmounted.into_iter().for_each(|thread| self.runtime.wait_queues.chosen.add(thread));
    }

    /// `Object.wait`. `interrupted` is asked again after each [`Control::wake`].
    pub fn monitor_wait(
        &self,
        object: Obj,
        timeout: Option<Duration>,
        interrupted: impl Fn() -> bool,
    ) -> JResult<Wakeup> {
        if !self.holds_monitor(object) {
            return Err(self.throw_not_owner());
        }
        self.queue(object).waiters.push_back(self.as_waiter(object, true));
        self.release(object);
        let mut wakeup = self.wait_until(timeout, || self.control.chosen.load(Acquire), interrupted);
        if wakeup != Wakeup::Signalled {
            let queue = &mut self.queue(object).waiters;
            let index = queue.iter().position(|waiter| Arc::ptr_eq(&waiter.thread, &self.control));
            // A notification that came meanwhile must not be lost.
            if index.and_then(|index| queue.remove(index)).is_none_or(|waiter| !waiter.awaits_notify) {
                wakeup = Wakeup::Signalled;
            }
        }
        self.acquire(object);
        self.restore_contention(object);
        Ok(wakeup)
    }

    /// `Object.notify` with a `count` of one, and `notifyAll` with `usize::MAX`.
    pub fn monitor_notify(&self, object: Obj, count: usize) -> JResult<()> {
        if !self.holds_monitor(object) {
            return Err(self.throw_not_owner());
        }
        let raw = object.raw_unchecked();
        let mut queue = self.queue(object);
        let notified = |thread: RawRef| {
            self.report_blocked(thread, true);
            object.with_mark(|mark| mark.fetch_or(CONTENDED, Relaxed));
        };
        let mut left = count;
        for waiter in
            queue.waiters.iter_mut().filter(|waiter| waiter.object == raw && waiter.awaits_notify).take(count)
        {
            (waiter.awaits_notify, left) = (false, left - 1);
            notified(waiter.thread_object);
        }
        queue.unmounted.notify(raw, left, notified);
        Ok(())
    }

    pub(super) fn release_all_monitors(&self) {
        // SAFETY: the entries are roots.
        while let Some(object) = unsafe { self.handle_unchecked(self.locks.last().object) } {
            self.monitor_exit(object).expect("the monitor is in the list");
        }
    }
}

/// The current thread must hold the monitor.
#[inline(always)]
fn release_uncontended(mark: &AtomicU32) -> bool {
    let release = |mark: u32| (mark & CONTENDED == 0).then_some(mark & !LOCKED);
    mark.fetch_update(Release, Relaxed, release).is_ok()
}
