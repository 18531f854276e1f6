//! Asynchronous exceptions, and faults in mapped memory. They take effect at the thread's next call or turn of a loop.

use std::sync::atomic::Ordering;

use super::suspension::Activity;
use super::{Stopped, Thread};
use crate::gc::{collector, overdraft};
use crate::{Exception, JResult, Obj, throw};

impl Thread {
    /// What Java code does when the thread [needs attention](Thread::needs_attention).
    pub fn poll(&self) -> JResult<()> {
        self.stop_if_asked(Activity::Polling);
        collector::attend(self);
        self.hold_if_suspended();
        let outcome = if self.faulted.swap(false, Ordering::Relaxed) {
            Err(throw::new(
                self,
                Exception::Internal,
                "a fault occurred in an unsafe memory access operation",
            ))
        } else {
            overdraft::settle(self).and_then(|()| self.throw_imposed())
        };
        // Only one error is thrown at a time.
        if self.is_imposed_on() || self.overdraft.owes_collection() {
            self.request_poll();
        }
        outcome
    }

    /// Makes this thread throw an `InternalError`. A signal handler may call this.
    pub fn note_memory_fault(&self) {
        self.faulted.store(true, Ordering::Relaxed);
        self.request_poll();
    }

    /// Whether that error is still to be thrown.
    pub fn has_memory_fault(&self) -> bool {
        self.faulted.load(Ordering::Relaxed)
    }

    fn is_imposed_on(&self) -> bool {
        !self.imposed.raw_unchecked().is_null()
    }

    /// Whether [`Thread::throw_imposed`] would throw.
    #[inline]
    pub fn must_throw(&self) -> bool {
        self.is_imposed_on() && !self.is_hidden()
    }

    /// Throws the asynchronous exception (JVMS 2.10) that is due, if there is one.
    pub fn throw_imposed(&self) -> JResult<()> {
        if self.is_hidden() {
            return Ok(());
        }
        self.imposed.take(self).map_or(Ok(()), |exception| Err(self.throw(exception)))
    }
}

impl Stopped<'_, '_> {
    pub(super) fn alert(&self) {
        self.thread.poll.store(usize::MAX, Ordering::SeqCst);
        self.thread.control.wake();
    }

    /// Makes the thread throw `exception`. That ends a sleep, a wait and a park.
    pub fn impose(&self, exception: Obj) {
        self.thread.imposed.set(Some(exception));
        self.alert();
    }
}
