//! A flag that one thread waits for and others raise.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::{Duration, Instant};

use rustix::thread::futex;

const LOWERED: u32 = 0;
const RAISED: u32 = 1;
const SLEEPING: u32 = 2;

/// About what it takes the kernel to wake a thread. Two threads that take turns can then both stay awake.
const SPIN: Duration = Duration::from_micros(20);
/// After this many vain spins in a row, the waits between two spins grow no further.
const MOST_FAILURES: u32 = 8;

#[derive(Default)]
pub struct Signal {
    state: AtomicU32,
    /// These two belong to the thread that waits.
    failures: AtomicU32,
    waits_until_spin: AtomicU32,
}

impl Signal {
    pub fn raise(&self) {
        if self.state.swap(RAISED, SeqCst) == SLEEPING {
            let _woken = futex::wake(&self.state, futex::Flags::PRIVATE, 1);
        }
    }

    /// Waits for the flag and lowers it. It may return early.
    pub fn wait(&self, deadline: Option<Instant>) {
        self.spin();
        if self.state.compare_exchange(LOWERED, SLEEPING, SeqCst, SeqCst).is_ok() {
            let timeout = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            let timeout = timeout.and_then(|timeout| timeout.try_into().ok());
            let _why = futex::wait(&self.state, futex::Flags::PRIVATE, SLEEPING, timeout.as_ref());
        }
        self.state.swap(LOWERED, SeqCst);
    }

    /// Each vain spin doubles the number of waits that go without one, so that busy processors lose little.
    fn spin(&self) {
        let is_raised = || self.state.load(Relaxed) == RAISED;
        if is_raised() {
            return;
        }
        if let Some(fewer) = self.waits_until_spin.load(Relaxed).checked_sub(1) {
            return self.waits_until_spin.store(fewer, Relaxed);
        }
        let start = Instant::now();
        while !is_raised() && start.elapsed() < SPIN {
            std::hint::spin_loop();
        }
        let failures = self.failures.load(Relaxed);
        if is_raised() {
            self.failures.store(failures.saturating_sub(1), Relaxed);
        } else {
            self.failures.store((failures + 1).min(MOST_FAILURES), Relaxed);
            self.waits_until_spin.store((1 << failures) - 1, Relaxed);
        }
    }
}
