//! Blocking a thread, and waking it from another.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::Thread;

/// What other threads may do to a thread at any time. It may be made before the thread starts.
#[derive(Default)]
pub struct Control {
    woken: Mutex<bool>,
    condition: Condvar,
    permit: AtomicBool,
    /// The thread was taken off a monitor's queue by the thread that left the monitor.
    pub(super) chosen: AtomicBool,
}

impl Control {
    pub fn new() -> Arc<Control> {
        Arc::default()
    }

    /// Makes the thread look again at what it waits for, such as its interrupt flag.
    pub fn wake(&self) {
        *self.woken.lock() = true;
        self.condition.notify_one();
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

impl Thread {
    /// The closures run while the thread is running, so they may read the heap.
    pub(super) fn block_until(
        &self,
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
            self.blocking(|| {
                let mut woken = control.woken.lock();
                match deadline {
                    _ if *woken => {}
                    Some(deadline) => drop(control.condition.wait_until(&mut woken, deadline)),
                    None => control.condition.wait(&mut woken),
                }
                *woken = false;
            });
        }
    }

    /// `LockSupport.park`. `interrupted` is asked again after each [`Control::wake`].
    pub fn park(&self, timeout: Option<Duration>, interrupted: impl Fn() -> bool) -> Wakeup {
        self.block_until(timeout, || self.control.permit.swap(false, Ordering::SeqCst), interrupted)
    }

    /// `Thread.sleep`. `interrupted` is asked again after each [`Control::wake`].
    pub fn sleep(&self, time: Duration, interrupted: impl Fn() -> bool) -> Wakeup {
        self.block_until(Some(time), || false, interrupted)
    }
}
