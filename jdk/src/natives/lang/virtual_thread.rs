//! The VM's half of `java.lang.VirtualThread`: waiting for monitors while unmounted, as from JDK 25 on.
//!
//! A virtual thread that finds a monitor taken, or calls `Object.wait`, is frozen, and its chunk records the monitor,
//! its ticket in the monitor's queue, and why it waits. The VM sets a transitional state, such as `BLOCKING`, which
//! the library completes after unmounting. When the monitor is released, the library's unblocker thread takes the
//! waiter from the VM and schedules it. The monitor is not handed over: before its frames are thawed the thread
//! competes for it again, and queues anew if it loses. So its frames never run without the monitor.

#![expect(unsafe_code)]

use std::sync::atomic::{AtomicI32, Ordering::SeqCst, fence};
use std::time::Duration;

use bromo_runtime::monitor::unmounted;
use bromo_runtime::monitor::unmounted::Ticket;
use bromo_runtime::thread::Wakeup;
use bromo_runtime::{JResult, Obj, Thread, monitor, throw};

use super::activity::{self, Activity, Ticks};
use super::continuation::{chunk, chunk_of};
use super::thread::Status;
use super::thread_events::{self, ThreadEvent};
use crate::bind::known::{known, thread};
use crate::bind::{Natives, natives, nothing_to_register};

known! {
    virtual_thread = "java/lang/VirtualThread" {
        fields {
            STATE: i32 = "state",
            CONTINUATION: Ref = "cont",
            CARRIER: Ref = "carrierThread",
            NOTIFIED: bool = "notified",
            TIMEOUT: i64 = "timeout",
            NEXT: Ref = "next",
            IS_LISTED: bool = "onWaitingList",
        }
    }
    bound = "java/lang/ThreadBuilders$BoundVirtualThread" {}
}

pub(super) static NATIVES: Natives = natives! {
    class "java/lang/VirtualThread" {
        static "registerNatives" "()V" => nothing_to_register;
        static "takeVirtualThreadListToUnblock" "()Ljava/lang/VirtualThread;" => take_threads_to_unblock;
        static "postPinnedEvent" "(Ljava/lang/String;)V" => post_pinned_event;
    }
};

fn post_pinned_event(t: &Thread, operation: Obj) {
    activity::post(t, Activity::Pinned { operation });
}

/// The values of `VirtualThread.state` that the VM sets or looks for.
#[derive(Clone, Copy)]
enum State {
    New = 0,
    Parked = 4,
    TimedParked = 7,
    Blocking = 12,
    Blocked = 13,
    Waiting = 15,
    Wait = 16,
    TimedWaiting = 17,
    TimedWait = 18,
    Terminated = 99,
}

/// What an unmounted thread needs its monitor for.
#[derive(Clone, Copy, PartialEq)]
enum Need {
    Nothing,
    Entering,
    /// It was put in the wait set, and has not run since. It may have been notified meanwhile.
    Waiting,
    Notified,
    /// The wait has ended by an interrupt or by its time.
    Woken,
}

impl Need {
    const ALL: [Need; 5] = [Need::Nothing, Need::Entering, Need::Waiting, Need::Notified, Need::Woken];
}

pub fn is_virtual(thread: Obj) -> bool {
    virtual_thread::CLASS.is(thread.class())
}

/// Whether it is a virtual thread of the kind that the library makes where there are no continuations. That has an OS
/// thread of its own, so the VM runs it as a platform thread.
pub fn is_bound(thread: Obj) -> bool {
    bound::CLASS.is(thread.class())
}

/// The status of a virtual thread that is not mounted. `None` if it is not alive.
pub fn status(t: &Thread, thread: Obj) -> Option<Status> {
    /// The library adds this to the state while it walks the frames.
    const SUSPENDED: i32 = 1 << 8;
    let state = virtual_thread::STATE.get(t, thread) & !SUSPENDED;
    let known = [
        (State::New, None),
        (State::Terminated, None),
        (State::Parked, Some(Status::Parked)),
        (State::TimedParked, Some(Status::ParkedTimed)),
        (State::Blocking, Some(Status::Blocked)),
        (State::Blocked, Some(Status::Blocked)),
        (State::Wait, Some(Status::Waiting)),
        (State::TimedWait, Some(Status::WaitingTimed)),
    ];
    known.into_iter().find(|known| known.0 as i32 == state).map_or(Some(Status::Runnable), |known| known.1)
}

/// Whether it has run to its end, as against not having been started.
pub fn has_ended(t: &Thread, thread: Obj) -> bool {
    virtual_thread::STATE.get(t, thread) == State::Terminated as i32
}

/// The monitor that an unmounted thread waits on or for.
pub fn awaited_monitor<'t>(t: &'t Thread, thread: Obj) -> Option<Obj<'t>> {
    chunk::MONITOR.get(t, chunk_of(t, virtual_thread::CONTINUATION.get(t, thread)?)?)
}

fn current(t: &Thread) -> Obj<'_> {
    t.current().expect("a virtual thread is mounted")
}

/// The result is valid until the next collection.
fn state<'o>(t: &Thread, thread: Obj<'o>) -> &'o AtomicI32 {
    // SAFETY: the field is an `int`, and no caller can collect while it has this.
    unsafe {
        AtomicI32::from_ptr(
            (thread.raw_unchecked().address() + virtual_thread::STATE.offset(t).0 as usize).as_ptr(),
        )
    }
}

fn set_need(t: &Thread, chunk: Obj, monitor: Option<Obj>, need: Need, ticket: Ticket) {
    chunk::MONITOR.set(t, chunk, monitor);
    chunk::NEED.set(t, chunk, need as i32);
    chunk::TICKET.set(t, chunk, ticket.0 as i64);
}

pub(super) fn need_monitor(t: &Thread, chunk: Obj, monitor: Obj) {
    chunk::SINCE.set(t, chunk, activity::begin_on_monitor(t).unwrap_or(0));
    set_need(t, chunk, Some(monitor), Need::Entering, Ticket(0));
}

pub(super) fn begin_waiting(t: &Thread, chunk: Obj, monitor: Obj, timeout: Option<Duration>) {
    let thread = current(t);
    virtual_thread::NOTIFIED.set(t, thread, false);
    virtual_thread::TIMEOUT.set(t, thread, timeout.unwrap_or_default().as_millis() as i64);
    state(t, thread)
        .store(if timeout.is_some() { State::TimedWaiting } else { State::Waiting } as i32, SeqCst);
    chunk::SINCE.set(t, chunk, activity::begin_on_monitor(t).unwrap_or(0));
    let ticket = unmounted::wait(t, monitor, thread);
    set_need(t, chunk, Some(monitor), Need::Waiting, ticket);
}

/// A thread in a wait set is now queued to enter. If it is still unmounting, it sees the flag.
pub fn notified(t: &Thread, thread: Obj) {
    virtual_thread::NOTIFIED.set(t, thread, true);
    fence(SeqCst);
    let is_waiting = |state| state == State::Wait as i32 || state == State::TimedWait as i32;
    let _was_woken = state(t, thread)
        .fetch_update(SeqCst, SeqCst, |state| is_waiting(state).then_some(State::Blocked as i32));
}

/// What is left to do once the frames are back.
pub(super) struct Regained<'t>(Need, Option<Obj<'t>>, Option<Ticks>);

impl Regained<'_> {
    pub fn complete(self, t: &Thread) -> JResult<()> {
        let Regained(need, Some(monitor), began) = self else { return Ok(()) };
        if need == Need::Entering {
            monitor::list(t, monitor);
            thread_events::has_mounted(t);
            activity::end(t, began, Activity::Enter(monitor));
            thread_events::post(t, ThreadEvent::Enter(monitor));
            return Ok(());
        }
        thread_events::has_mounted(t);
        let is_interrupted = need == Need::Woken && thread::INTERRUPTED.get(t, current(t));
        let timed_out = need == Need::Woken && !is_interrupted;
        if began.is_some() {
            let millis = virtual_thread::TIMEOUT.get(t, current(t));
            let woken = if is_interrupted { Wakeup::Interrupted } else { Wakeup::TimedOut };
            let wakeup = if need == Need::Woken { woken } else { Wakeup::Signalled };
            activity::end(t, began, Activity::Wait { monitor, millis, wakeup });
        }
        thread_events::post(t, ThreadEvent::Waited { monitor, timed_out });
        if is_interrupted {
            return Err(throw::named(t, "java/lang/InterruptedException", None, None));
        }
        Ok(())
    }
}

/// Gives `None` if the thread has been queued for its monitor, and is to unmount again.
pub(super) fn regain_monitor<'t>(t: &'t Thread, chunk: Obj) -> Option<Regained<'t>> {
    let Some(monitor) = chunk::MONITOR.get(t, chunk) else {
        thread_events::will_resume(t, None);
        return Some(Regained(Need::Nothing, None, None));
    };
    let was_waiting = unmounted::withdraw(t, monitor, Ticket(chunk::TICKET.get(t, chunk) as u64));
    let need = match Need::ALL[chunk::NEED.get(t, chunk) as usize] {
        Need::Waiting if was_waiting => Need::Woken,
        Need::Waiting => Need::Notified,
        need => need,
    };
    thread_events::will_resume(t, Some(monitor));
    match unmounted::acquire_or_queue(t, monitor, current(t)) {
        Ok(()) => {
            set_need(t, chunk, None, Need::Nothing, Ticket(0));
            Some(Regained(need, Some(monitor), Some(chunk::SINCE.get(t, chunk)).filter(|&since| since != 0)))
        }
        Err(ticket) => {
            set_need(t, chunk, Some(monitor), need, ticket);
            state(t, current(t)).store(State::Blocking as i32, SeqCst);
            None
        }
    }
}

/// Links the threads that should try for their monitors. The library has emptied the list before.
fn take_threads_to_unblock(t: &Thread) -> Option<Obj<'_>> {
    let mut head = None;
    for thread in unmounted::take_chosen(t).into_iter().rev() {
        if !virtual_thread::IS_LISTED.get(t, thread) {
            virtual_thread::IS_LISTED.set(t, thread, true);
            virtual_thread::NEXT.set(t, thread, head);
            head = Some(thread);
        }
    }
    head
}
