//! Stopping the world for good, at the end of the process.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use super::Thread;
use super::safepoint::stop_others;
use crate::MethodRef;

/// After this, any thread that would run waits for ever, and so does the current one if it uses the VM or is
/// dropped. A thread that is in a method for which `is_awaited` holds is given `grace` to come back from it.
pub fn halt_the_world(t: &Thread, is_awaited: impl Fn(MethodRef) -> bool, grace: Duration) {
    let (members, _) = stop_others(t);
    let deadline = Instant::now() + grace;
    for thread in members.threads().filter(|&thread| !std::ptr::eq(thread, t)) {
        if thread.frames().next().is_some_and(|frame| is_awaited(frame.method())) {
            while !thread.is_held.load(Ordering::SeqCst) && Instant::now() < deadline {
                std::thread::sleep(Duration::from_micros(200));
            }
        }
    }
    std::mem::forget(members);
}
