//! Monitors.
//!
//! One bit of the header says that a monitor is held, and the owner is the thread that lists the object.
//! Threads that wait stand in a side table, found by identity hash, only for as long as they wait. So a
//! monitor has nothing to deflate.
//!
//! A thread that leaves a monitor wakes one that is queued, and clears [`CONTENDED`]. The woken thread sets it again
//! if others are still queued. Until it gets its turn, the running threads pass the monitor at full speed.

use std::cell::{Cell, UnsafeCell};
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};

use super::{Control, Delays, Thread, Wakeup};
use crate::object::raw::{CONTENDED, LOCKED};
use crate::object::{Obj, RawRef};
use crate::{Exception, JResult};

/// How often a thread tries for a monitor before it queues. The pauses between the tries double, since each
/// try takes the header out of its owner's cache.
const TRIES: u32 = 8;
const QUEUES: usize = 64;
pub const RECURSIVE: u32 = 1;

/// One entry into a monitor.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct LockEntry {
    object: RawRef,
    /// [`RECURSIVE`] if an earlier entry has the same object.
    flags: u32,
}

/// The monitors that a thread holds. An entry of null lies under them, so that the top can always be read.
#[repr(C)]
pub struct LockList {
    pub top: Cell<*mut LockEntry>,
    pub end: Cell<*mut LockEntry>,
    storage: UnsafeCell<Vec<LockEntry>>,
}

impl LockList {
    pub fn new() -> LockList {
        let list = LockList { top: Cell::default(), end: Cell::default(), storage: UnsafeCell::default() };
        list.replace(Vec::new());
        list
    }

    /// Valid until the list changes.
    fn entries(&self) -> &[LockEntry] {
        // SAFETY: `top` points into the storage, past its first entry.
        unsafe {
            let first = (*self.storage.get()).as_ptr().add(1);
            std::slice::from_raw_parts(first, self.top.get().offset_from_unsigned(first))
        }
    }

    /// The object of each entry, oldest first. Valid until the list changes.
    pub(super) fn objects(&self) -> impl Iterator<Item = RawRef> {
        self.entries().iter().map(|entry| entry.object)
    }

    fn replace(&self, mut entries: Vec<LockEntry>) {
        entries.insert(0, LockEntry::default());
        let used = entries.len();
        entries.resize(2 * used + 14, LockEntry::default());
        let range = entries.as_mut_ptr_range();
        self.top.set(range.start.wrapping_add(used));
        self.end.set(range.end);
        // SAFETY: no caller keeps the old entries.
        unsafe { *self.storage.get() = entries };
    }

    #[inline(always)]
    fn last(&self) -> LockEntry {
        // SAFETY: there is always an entry under `top`.
        unsafe { self.top.get().sub(1).read() }
    }

    #[inline(always)]
    fn push(&self, object: RawRef, flags: u32) {
        if self.top.get() == self.end.get() {
            self.replace(self.entries().to_vec());
        }
        // SAFETY: there is room at `top`.
        unsafe { self.top.get().write(LockEntry { object, flags }) };
        self.top.set(self.top.get().wrapping_add(1));
    }

    /// Removes the newest entry for `object`.
    fn remove(&self, object: RawRef) -> Option<LockEntry> {
        let later = self.entries().iter().rev().position(|entry| entry.object == object)?;
        self.top.set(self.top.get().wrapping_sub(1));
        // SAFETY: the entry and the `later` ones are in the storage.
        unsafe {
            let at = self.top.get().sub(later);
            let entry = at.read();
            at.copy_from(at.add(1), later);
            Some(entry)
        }
    }

    pub unsafe fn visit(&self, visit: &mut dyn FnMut(&mut RawRef)) {
        for back in 1..=self.entries().len() {
            // SAFETY: the entry is in the storage, and its thread is stopped.
            visit(unsafe { &mut (*self.top.get().sub(back)).object });
        }
    }
}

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

/// No thread passes a safepoint while it has a queue locked.
pub struct WaitQueues([Mutex<VecDeque<Waiter>>; QUEUES]);

impl WaitQueues {
    pub fn new() -> WaitQueues {
        WaitQueues(std::array::from_fn(|_| Mutex::default()))
    }

    pub fn visit(&self, visit: &mut dyn FnMut(&mut RawRef)) {
        for queue in &self.0 {
            for waiter in queue.lock().iter_mut() {
                visit(&mut waiter.object);
                visit(&mut waiter.thread_object);
            }
        }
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
        let left =
            last.object == object && (last.flags == RECURSIVE || unsafe { release_uncontended(object) });
        if left {
            self.locks.top.set(self.locks.top.get().wrapping_sub(1));
        }
        left
    }

    pub fn holds_monitor(&self, object: Obj) -> bool {
        self.locks.entries().iter().rev().any(|entry| entry.object == object.raw_unchecked())
    }

    fn queue(&self, object: Obj) -> MutexGuard<'static, VecDeque<Waiter>> {
        self.runtime.wait_queues.0[object.identity_hash(self) as usize % QUEUES].lock()
    }

    fn as_waiter(&self, object: Obj, awaits_notify: bool) -> Waiter {
        self.control.chosen.store(false, Relaxed);
        self.awaited.set(object.raw_unchecked());
        let (thread, thread_object) = (self.control.clone(), self.object.get());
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

    /// Tells the library about the thread whose `java.lang.Thread` is `thread`.
    fn report_blocked(&self, thread: RawRef, blocked: bool) {
        self.scope(|t| {
            // SAFETY: both callers read the reference from a root.
            unsafe { t.handle_unchecked(thread) }.map(|it| t.library().set_blocked(t, it, blocked))
        });
    }

    /// Says whether the thread had to queue.
    fn acquire(&self, object: Obj) -> bool {
        // SAFETY: the mark is fetched anew after anything that can collect.
        let mark = || unsafe { object.raw_unchecked().mark() };
        let mut blocked = false;
        'acquire: loop {
            for tried in 0..TRIES {
                if mark().load(Relaxed) & LOCKED == 0 && mark().fetch_or(LOCKED, Acquire) & LOCKED == 0 {
                    break 'acquire;
                }
                (0..1 << tried).for_each(|_| std::hint::spin_loop());
            }
            let mut queue = self.queue(object);
            let contend = |mark: u32| (mark & LOCKED != 0).then_some(mark | CONTENDED);
            if mark().fetch_update(Relaxed, Relaxed, contend).is_ok() {
                queue.push_back(self.as_waiter(object, false));
                drop(queue);
                if !std::mem::replace(&mut blocked, true) {
                    self.blocks.update(Delays::counted);
                    self.report_blocked(self.object.get(), true);
                }
                self.block_until(&self.blocks, None, || self.control.chosen.load(Acquire), || false);
            }
        }
        self.awaited.set(RawRef::NULL);
        if blocked {
            self.report_blocked(self.object.get(), false);
        }
        blocked
    }

    /// For a thread that was woken, and has the monitor now.
    fn restore_contention(&self, object: Obj) {
        let raw = object.raw_unchecked();
        if self.queue(object).iter().any(|waiter| waiter.is_entering(raw)) {
            // SAFETY: nothing in this function can start a collection.
            unsafe { raw.mark() }.fetch_or(CONTENDED, Relaxed);
        }
    }

    pub fn monitor_exit(&self, object: Obj) -> JResult<()> {
        let entry = self.locks.remove(object.raw_unchecked()).ok_or_else(|| self.throw_not_owner())?;
        if entry.flags != RECURSIVE {
            self.release(object);
        }
        Ok(())
    }

    fn throw_not_owner(&self) -> crate::Thrown {
        self.throw_new(Exception::IllegalMonitorState, "current thread is not owner")
    }

    fn release(&self, object: Obj) {
        let raw = object.raw_unchecked();
        // SAFETY: nothing in this function can start a collection.
        if unsafe { release_uncontended(raw) } {
            return;
        }
        let mut queue = self.queue(object);
        let next =
            queue.iter().position(|waiter| waiter.is_entering(raw)).and_then(|index| queue.remove(index));
        // SAFETY: as above.
        unsafe { raw.mark() }.fetch_and(!(LOCKED | CONTENDED), Release);
        if let Some(next) = next {
            next.thread.chosen.store(true, Release);
            drop(queue);
            next.thread.wake();
        }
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
        self.queue(object).push_back(self.as_waiter(object, true));
        self.release(object);
        let mut wakeup = self.wait_until(timeout, || self.control.chosen.load(Acquire), interrupted);
        if wakeup != Wakeup::Signalled {
            let mut queue = self.queue(object);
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
        for waiter in
            queue.iter_mut().filter(|waiter| waiter.object == raw && waiter.awaits_notify).take(count)
        {
            waiter.awaits_notify = false;
            self.report_blocked(waiter.thread_object, true);
            // SAFETY: nothing here can start a collection.
            unsafe { raw.mark() }.fetch_or(CONTENDED, Relaxed);
        }
        Ok(())
    }

    pub(super) fn release_all_monitors(&self) {
        // SAFETY: the entries are roots.
        while let Some(object) = unsafe { self.handle_unchecked(self.locks.last().object) } {
            self.monitor_exit(object).expect("the monitor is in the list");
        }
    }
}

/// # Safety
/// The reference must be current, and its monitor held by the current thread.
#[inline(always)]
unsafe fn release_uncontended(object: RawRef) -> bool {
    let release = |mark: u32| (mark & CONTENDED == 0).then_some(mark & !LOCKED);
    // SAFETY: the caller's promise.
    unsafe { object.mark() }.fetch_update(Release, Relaxed, release).is_ok()
}
