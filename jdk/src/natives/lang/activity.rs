//! Telling the flight recorder what threads do, and for how long. While no recording runs, each call reads one flag.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use bromo_runtime::thread::Wakeup;
use bromo_runtime::{Obj, Thread};

use crate::bind::known::thread;
use crate::config::config;
use crate::natives::lang::system::monotonic_nanos;
use crate::natives::state::STATE;

/// Nanoseconds since the VM began.
pub type Ticks = i64;

/// Each is about the current Java thread.
#[derive(Clone, Copy)]
pub enum Activity<'t> {
    /// It has begun to run. `trace` is what [`ActivityListener::starting_trace`] gave its parent, or zero.
    Start {
        trace: u64,
    },
    Sleep(Duration),
    /// The arguments are those of `Unsafe.park`.
    Park {
        is_absolute: bool,
        time: i64,
    },
    Wait {
        monitor: Obj<'t>,
        millis: i64,
        wakeup: Wakeup,
    },
    /// It has waited its turn at this monitor.
    Enter(Obj<'t>),
    /// It is pinned, and will block its carrier.
    FailedYield,
    /// That has ended. The string says what it was blocked in.
    Pinned {
        operation: Obj<'t>,
    },
    /// `System.gc`.
    Collect {
        is_concurrent: bool,
    },
    Shutdown(&'static str),
}

/// It runs no Java code and reaches no safepoint.
pub trait ActivityListener: Sync {
    /// The activity has just ended.
    fn record(&self, t: &Thread, began: Ticks, activity: Activity);

    /// Names the stack of the current thread, which is starting another.
    fn starting_trace(&self, t: &Thread) -> u64;

    /// The current platform thread runs no more Java code. This comes even while no recording runs.
    fn thread_ends(&self, t: &Thread);
}

pub(crate) struct Activities {
    listener: OnceLock<&'static dyn ActivityListener>,
    is_recording: AtomicBool,
}

impl Activities {
    pub const fn new() -> Activities {
        Activities { listener: OnceLock::new(), is_recording: AtomicBool::new(false) }
    }
}

/// Only the first call has an effect.
pub fn set_listener(listener: &'static dyn ActivityListener) {
    STATE.activities.listener.get_or_init(|| listener);
}

pub fn set_recording(is_on: bool) {
    STATE.activities.is_recording.store(is_on, Ordering::SeqCst);
}

#[inline]
pub fn is_recording() -> bool {
    STATE.activities.is_recording.load(Ordering::Acquire)
}

#[inline]
pub fn ticks() -> Ticks {
    monotonic_nanos() - config().start.nanos()
}

#[inline]
pub fn ticks_at(time: Instant) -> Ticks {
    config().start.uptime_at(time).as_nanos() as Ticks
}

/// The time, if a recording runs.
#[inline]
pub fn begin() -> Option<Ticks> {
    is_recording().then(ticks)
}

/// As [`begin`], for a wait that another thread may end.
#[inline]
pub fn begin_on_monitor(t: &Thread) -> Option<Ticks> {
    let began = begin()?;
    t.scope(|t| _ = take_waker(t));
    Some(began)
}

#[inline]
pub fn end(t: &Thread, began: Option<Ticks>, activity: Activity) {
    if let Some(began) = began
        && let Some(listener) = STATE.activities.listener.get()
    {
        t.scope(|t| listener.record(t, began, activity));
    }
}

/// For what takes no time.
#[inline]
pub fn post(t: &Thread, activity: Activity) {
    end(t, begin(), activity);
}

/// The first thread to wake a waiting one is the one that its event names.
#[inline]
pub fn will_wake(t: &Thread, waiter: Obj) {
    if is_recording() && thread::WAKER.get(t, waiter).is_none() {
        thread::WAKER.set(t, waiter, t.current());
    }
}

/// The thread that has started the current one, or has ended its wait for a monitor.
pub fn take_waker(t: &Thread) -> Option<Obj<'_>> {
    let take = |waiter| {
        let waker = thread::WAKER.get(t, waiter)?;
        thread::WAKER.set(t, waiter, None);
        Some(waker)
    };
    // A virtual thread that is pinned waits as its carrier.
    t.current().and_then(take).or(t.object().and_then(take))
}

/// Gives the `trace` for the [`Activity::Start`] that the child is to post.
pub fn will_start(t: &Thread, child: Obj) -> u64 {
    will_wake(t, child);
    let listener = STATE.activities.listener.get().filter(|_| is_recording());
    listener.map_or(0, |listener| listener.starting_trace(t))
}

pub fn will_end(t: &Thread) {
    if let Some(listener) = STATE.activities.listener.get() {
        t.scope(|t| listener.thread_ends(t));
    }
}
