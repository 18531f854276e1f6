//! Monitors.
//!
//! One bit of the header says that a monitor is held, and the owner is the thread that lists the object.
//! Threads that wait stand in a side table, found by identity hash, only for as long as they wait. So a
//! monitor has nothing to deflate.
//!
//! A thread that leaves a monitor wakes one that is queued, and clears [`CONTENDED`]. The woken thread sets it again
//! if others are still queued. Until it gets its turn, the running threads pass the monitor at full speed.

#![expect(unsafe_code)]

mod lock_list;
mod queues;
pub mod unmounted;

use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

use parking_lot::MutexGuard;

pub(crate) use lock_list::LockList;
pub use lock_list::{LockEntry, RECURSIVE};
pub(crate) use queues::WaitQueues;
use queues::{Queue, as_waiter, queue_for, wake_next};

use crate::object::raw::{CONTENDED, LOCKED};
use crate::object::{Obj, RawRef};
use crate::stack::{Pause, continuation};
use crate::thread::{Delays, Thread, Wakeup};
use crate::{Exception, JResult, throw};

/// How often a thread tries for a monitor before it queues. The pauses between the tries double, since each
/// try takes the header out of its owner's cache.
const TRIES: u32 = 8;

/// Enters a monitor that is free or was the last one entered, and says whether it could.
///
/// # Safety
/// The reference must be current and not null.
#[inline(always)]
pub unsafe fn try_enter_unchecked(t: &Thread, object: RawRef) -> bool {
    let flags = if t.locks.last().object == object { RECURSIVE } else { 0 };
    // SAFETY: the caller's promise.
    let entered = flags == RECURSIVE || unsafe { object.mark() }.fetch_or(LOCKED, Acquire) & LOCKED == 0;
    if entered {
        t.locks.push(object, flags);
    }
    entered
}

/// Leaves the last monitor entered if nobody is queued for it, and says whether it could.
///
/// # Safety
/// The reference must be current and not null.
#[inline(always)]
pub unsafe fn try_exit_unchecked(t: &Thread, object: RawRef) -> bool {
    let last = t.locks.last();
    // SAFETY: the caller's promise.
    let left =
        last.object == object && (last.flags == RECURSIVE || release_uncontended(unsafe { object.mark() }));
    if left {
        t.locks.top.set(t.locks.top.get().wrapping_sub(1));
    }
    left
}

pub fn is_held_by(t: &Thread, object: Obj) -> bool {
    // C code may hold thousands, so a free monitor is not searched for.
    object.with_mark(|mark| mark.load(Relaxed)) & LOCKED != 0
        && t.locks.entries().iter().rev().any(|entry| entry.object == object.raw_unchecked())
}

pub fn enter(t: &Thread, object: Obj) {
    if is_held_by(t, object) {
        t.locks.push(object.raw_unchecked(), RECURSIVE);
        return;
    }
    if spin_for(object) {
        return list(t, object);
    }
    block_for(t, object, announce_contention(t, object));
}

fn block_for(t: &Thread, object: Obj, is_announced: bool) {
    acquire(t, object);
    list(t, object);
    if is_announced {
        t.library().monitors.has_entered(t, object);
    }
}

/// Says whether anybody has listened.
fn announce_contention(t: &Thread, object: Obj) -> bool {
    t.awaited.set(Some(object));
    let is_heard = t.library().monitors.will_contend(t, object);
    t.awaited.set(None);
    is_heard
}

/// `monitorenter`, at which a virtual thread may pause.
pub fn enter_or_pause(t: &Thread, object: Obj) -> JResult<()> {
    if !continuation::can_pause_for_monitor(t) || is_held_by(t, object) {
        enter(t, object);
    } else if spin_for(object) {
        list(t, object);
    } else {
        let is_announced = announce_contention(t, object);
        // A debugger's request to leave the frame lies with the carrier, and the listener may have pinned the thread.
        if !crate::observe::is_departing(t) && continuation::can_pause_for_monitor(t) {
            return Err(continuation::pause(t, Pause::Enter, Some(object)));
        }
        block_for(t, object, is_announced);
    }
    Ok(())
}

/// Lists a monitor that [`unmounted::acquire_or_queue`] has taken.
pub fn list(t: &Thread, object: Obj) {
    t.locks.push(object.raw_unchecked(), 0);
}

/// Moves the newest entries, one for each of `places`, to those places among the newest `count`.
pub fn reorder_newest(t: &Thread, count: usize, places: &[usize]) {
    t.locks.reorder_newest(count, places);
}

pub(crate) fn set_awaited(t: &Thread, object: Option<Obj>) {
    t.awaited.set(object);
}

pub(crate) fn take_awaited(t: &Thread) -> Option<Obj<'_>> {
    t.awaited.take(t)
}

/// Tells the library about the thread whose `java.lang.Thread` is `thread`.
fn report_blocked(t: &Thread, thread: RawRef, blocked: bool) {
    t.scope(|t| {
        // SAFETY: every caller reads the reference from a root.
        unsafe { t.handle_unchecked(thread) }.map(|it| t.library().monitors.set_blocked(t, it, blocked))
    });
}

/// Tells the library that the current thread ends the wait of the one whose `java.lang.Thread` is `thread`.
fn report_waking(t: &Thread, thread: RawRef) {
    // SAFETY: every caller reads the reference from a root.
    t.scope(|t| unsafe { t.handle_unchecked(thread) }.map(|it| t.library().monitors.will_wake(t, it)));
}

/// Says whether it has taken the monitor.
fn spin_for(object: Obj) -> bool {
    let try_take =
        |mark: &AtomicU32| mark.load(Relaxed) & LOCKED == 0 && mark.fetch_or(LOCKED, Acquire) & LOCKED == 0;
    for tried in 0..TRIES {
        if object.with_mark(try_take) {
            return true;
        }
        for _ in 0..1 << tried {
            std::hint::spin_loop();
        }
    }
    false
}

/// The queue to join, if the monitor is still held. Its owner will then look there.
fn contend_for(t: &Thread, object: Obj) -> Option<MutexGuard<'static, Queue>> {
    let queue = queue_for(t, object);
    let contend = |mark: &AtomicU32| {
        mark.fetch_update(Relaxed, Relaxed, |mark| (mark & LOCKED != 0).then_some(mark | CONTENDED))
    };
    object.with_mark(contend).is_ok().then_some(queue)
}

/// As [`spin_for`], for a thread that may have been woken. If it is suspended, it first lets the others have their turns.
fn retry(t: &Thread, object: Obj) -> bool {
    if t.must_hold() {
        pass_turn(t, object);
        t.hold_if_suspended();
    }
    spin_for(object)
}

/// Takes a monitor that the thread has spun for in vain.
fn acquire(t: &Thread, object: Obj) {
    let mut blocked = false;
    loop {
        if let Some(mut queue) = contend_for(t, object) {
            queue.waiters.push_back(as_waiter(t, object, false));
            drop(queue);
            if !std::mem::replace(&mut blocked, true) {
                t.blocks.update(Delays::counted);
                report_blocked(t, t.object.raw_unchecked(), true);
            }
            t.block_until(&t.blocks, None, || t.control().chosen.load(Acquire), || false);
        }
        if retry(t, object) {
            break;
        }
    }
    t.awaited.set(None);
    if blocked {
        report_blocked(t, t.object.raw_unchecked(), false);
        restore_contention(t, object);
    }
}

/// For a thread that was woken, and has the monitor now.
fn restore_contention(t: &Thread, object: Obj) {
    let (raw, queue) = (object.raw_unchecked(), queue_for(t, object));
    if queue.waiters.iter().any(|waiter| waiter.is_entering(raw))
        || queue.unmounted.first_entering(raw).is_some()
    {
        object.with_mark(|mark| mark.fetch_or(CONTENDED, Relaxed));
    }
}

pub fn exit(t: &Thread, object: Obj) -> JResult<()> {
    let entry = t.locks.remove(object.raw_unchecked()).ok_or_else(|| throw_not_owner(t))?;
    if entry.flags != RECURSIVE {
        release(t, object);
    }
    Ok(())
}

pub(crate) fn exit_newest(t: &Thread) {
    // SAFETY: the entries are roots.
    let newest = t.locks.objects().next_back().and_then(|object| unsafe { t.handle_unchecked(object) });
    if let Some(object) = newest {
        exit(t, object).expect("the thread has entered it");
    }
}

fn throw_not_owner(t: &Thread) -> crate::Thrown {
    throw::new(t, Exception::IllegalMonitorState, "current thread is not owner")
}

fn release(t: &Thread, object: Obj) {
    if object.with_mark(release_uncontended) {
        return;
    }
    let queue = queue_for(t, object);
    object.with_mark(|mark| mark.fetch_and(!(LOCKED | CONTENDED), Release));
    wake_next(t, object, queue);
}

/// For a thread that may have been woken to take a monitor, and will not do so for now.
pub fn pass_turn(t: &Thread, object: Obj) {
    if contend_for(t, object).is_none() {
        wake_next(t, object, queue_for(t, object));
    }
}

/// `Object.wait`. `interrupted` is asked again after each [`wake`](crate::thread::Control::wake).
pub fn wait(
    t: &Thread,
    object: Obj,
    timeout: Option<Duration>,
    interrupted: impl Fn() -> bool,
) -> JResult<Wakeup> {
    if !is_held_by(t, object) {
        return Err(throw_not_owner(t));
    }
    queue_for(t, object).waiters.push_back(as_waiter(t, object, true));
    release(t, object);
    let mut wakeup = t.wait_until(timeout, || t.control().chosen.load(Acquire), interrupted);
    if wakeup != Wakeup::Signalled {
        let queue = &mut queue_for(t, object).waiters;
        let index = queue.iter().position(|waiter| Arc::ptr_eq(&waiter.thread, t.control()));
        // A notification that came meanwhile must not be lost.
        if index.and_then(|index| queue.remove(index)).is_none_or(|waiter| !waiter.awaits_notify) {
            wakeup = Wakeup::Signalled;
        }
    }
    if !retry(t, object) {
        acquire(t, object);
    }
    t.awaited.set(None);
    restore_contention(t, object);
    Ok(wakeup)
}

/// `Object.notify` with a `count` of one, and `notifyAll` with `usize::MAX`.
pub fn notify(t: &Thread, object: Obj, count: usize) -> JResult<()> {
    if !is_held_by(t, object) {
        return Err(throw_not_owner(t));
    }
    let raw = object.raw_unchecked();
    let mut queue = queue_for(t, object);
    let notified = |thread: RawRef| {
        report_waking(t, thread);
        report_blocked(t, thread, true);
        object.with_mark(|mark| mark.fetch_or(CONTENDED, Relaxed));
    };
    let mut left = count;
    for waiter in
        queue.waiters.iter_mut().filter(|waiter| waiter.object == raw && waiter.awaits_notify).take(count)
    {
        waiter.awaits_notify = false;
        left -= 1;
        notified(waiter.thread_object);
    }
    queue.unmounted.notify(raw, left, notified);
    Ok(())
}

pub(crate) fn exit_all(t: &Thread) {
    // SAFETY: the entries are roots.
    while let Some(object) = unsafe { t.handle_unchecked(t.locks.last().object) } {
        exit(t, object).expect("the monitor is in the list");
    }
}

/// The current thread must hold the monitor.
#[inline(always)]
fn release_uncontended(mark: &AtomicU32) -> bool {
    let release = |mark: u32| (mark & CONTENDED == 0).then_some(mark & !LOCKED);
    mark.fetch_update(Release, Relaxed, release).is_ok()
}
