//! Blocking a thread, and waking it from another.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
use std::time::{Duration, Instant};

use super::Thread;
use super::signal::Signal;
use super::suspension::Activity;

/// What other threads may do to a thread at any time. It may be made before the thread starts.
#[derive(Default)]
#[repr(C)]
pub struct Control {
    _first: Readable,
    woken: Signal,
    permit: AtomicBool,
    os_id: AtomicI32,
    /// The thread was taken off a monitor's queue by the thread that left the monitor.
    pub(crate) chosen: AtomicBool,
}

/// A `java.lang.Thread` holds the address of its control, whose first word async-profiler follows for six words.
struct Readable {
    _words: &'static [usize; 8],
}

impl Default for Readable {
    fn default() -> Readable {
        Readable { _words: &[0; 8] }
    }
}

impl Control {
    pub fn new() -> Arc<Control> {
        Arc::default()
    }

    pub(super) fn bind_to_current_thread(&self) {
        self.os_id.store(rustix::thread::gettid().as_raw_pid(), Ordering::Relaxed);
    }

    /// The kernel's name for the thread that last attached with this control, or zero.
    pub fn os_id(&self) -> i32 {
        self.os_id.load(Ordering::Relaxed)
    }

    /// Makes the thread look again at what it waits for, such as its interrupt flag.
    pub fn wake(&self) {
        self.woken.raise();
    }

    /// `LockSupport.unpark`.
    pub fn unpark(&self) {
        if !self.permit.swap(true, Ordering::SeqCst) {
            self.wake();
        }
    }
}

/// Why a wait ended.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Wakeup {
    Signalled,
    TimedOut,
    Interrupted,
}

/// How often a thread has been held up in one way, and for how long.
#[derive(Clone, Copy, Default, Debug)]
pub struct Delays {
    pub count: u64,
    past: Duration,
    since: Option<Instant>,
}

impl Delays {
    pub fn time(&self) -> Duration {
        self.past + self.since.map_or(Duration::ZERO, |since| since.elapsed())
    }

    pub(crate) fn counted(self) -> Delays {
        Delays { count: self.count + 1, ..self }
    }

    pub(super) fn without_time(self) -> Delays {
        Delays { past: Duration::ZERO, since: self.since.map(|_| Instant::now()), ..self }
    }
}

impl Thread {
    /// The closures run while the thread is running, so they may read the heap. The caller then looks for a suspension.
    pub(crate) fn block_until(
        &self,
        delays: &Cell<Delays>,
        timeout: Option<Duration>,
        signalled: impl Fn() -> bool,
        interrupted: impl Fn() -> bool,
    ) -> Wakeup {
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let control = &*self.control;
        loop {
            if signalled() {
                return Wakeup::Signalled;
            }
            if interrupted() {
                return Wakeup::Interrupted;
            }
            if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
                return Wakeup::TimedOut;
            }
            delays.update(|delays| Delays { since: Some(Instant::now()), ..delays });
            self.while_safe(Activity::Waiting, || control.woken.wait(deadline));
            delays.update(|delays| Delays { past: delays.time(), since: None, ..delays });
        }
    }

    /// A wait that the program has asked for.
    pub(crate) fn wait_until(
        &self,
        timeout: Option<Duration>,
        signalled: impl Fn() -> bool,
        interrupted: impl Fn() -> bool,
    ) -> Wakeup {
        self.waits.update(Delays::counted);
        self.block_until(&self.waits, timeout, signalled, || interrupted() || self.must_throw())
    }

    /// A wait for native code, which the thread's statistics leave out. The closures are asked again after each
    /// [`Control::wake`], and may read the heap. The caller leaves any queue, and then calls [`Thread::hold_if_suspended`].
    pub fn wait_for(
        &self,
        timeout: Option<Duration>,
        signalled: impl Fn() -> bool,
        interrupted: impl Fn() -> bool,
    ) -> Wakeup {
        self.block_until(&Cell::default(), timeout, signalled, interrupted)
    }

    /// `LockSupport.park`. `interrupted` is asked again after each [`Control::wake`].
    pub fn park(&self, timeout: Option<Duration>, interrupted: impl Fn() -> bool) -> Wakeup {
        let wakeup =
            self.wait_until(timeout, || self.control.permit.swap(false, Ordering::SeqCst), interrupted);
        self.hold_if_suspended();
        wakeup
    }

    /// `Thread.sleep`. `interrupted` is asked again after each [`Control::wake`].
    pub fn sleep(&self, time: Duration, interrupted: impl Fn() -> bool) -> Wakeup {
        let wakeup = self.wait_until(Some(time), || false, interrupted);
        self.hold_if_suspended();
        wakeup
    }
}
