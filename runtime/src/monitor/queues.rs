//! The side table in which threads wait for monitors.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, Release};

use parking_lot::{Mutex, MutexGuard};

use super::unmounted::{Chosen, Line};
use crate::object::{Obj, RawRef};
use crate::thread::{Control, Thread};

const QUEUES: usize = 64;

pub(super) struct Waiter {
    pub object: RawRef,
    pub thread: Arc<Control>,
    pub thread_object: RawRef,
    /// In the wait set, as against queued to enter.
    pub awaits_notify: bool,
}

impl Waiter {
    pub fn is_entering(&self, object: RawRef) -> bool {
        self.object == object && !self.awaits_notify
    }
}

#[derive(Default)]
pub(super) struct Queue {
    pub waiters: VecDeque<Waiter>,
    pub unmounted: Line,
}

/// No thread passes a safepoint while it has a queue locked.
pub(crate) struct WaitQueues {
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
        }
        self.chosen.visit(visit);
    }
}

pub(super) fn queue_for(t: &Thread, object: Obj) -> MutexGuard<'static, Queue> {
    t.runtime().wait_queues.queues[object.incidental_hash() as usize % QUEUES].lock()
}

pub(super) fn as_waiter(t: &Thread, object: Obj, awaits_notify: bool) -> Waiter {
    t.control().chosen.store(false, Relaxed);
    t.awaited.set(Some(object));
    let (thread, thread_object) = (t.control().clone(), t.object.raw_unchecked());
    Waiter { object: object.raw_unchecked(), thread, thread_object, awaits_notify }
}

pub(super) fn wake_next(t: &Thread, object: Obj, mut queue: MutexGuard<Queue>) {
    let raw = object.raw_unchecked();
    let index = queue.waiters.iter().position(|waiter| waiter.is_entering(raw));
    // One of each kind, since a virtual thread may find no carrier while the others wait.
    let (next, unmounted) =
        (index.and_then(|index| queue.waiters.remove(index)), queue.unmounted.choose(raw));
    for thread in next.iter().map(|next| next.thread_object).chain(unmounted) {
        super::report_waking(t, thread);
    }
    if let Some(next) = &next {
        next.thread.chosen.store(true, Release);
    }
    drop(queue);
    if let Some(next) = &next {
        next.thread.wake();
    }
    if let Some(thread) = unmounted {
        t.runtime().wait_queues.chosen.add(thread);
    }
}
