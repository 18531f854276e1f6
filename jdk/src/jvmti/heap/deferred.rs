//! The thread that posts, in their order, the events which arise in a pause or under the compilers' locks.
//!
//! It starts with the first of them. It has no `java.lang.Thread`, so no debugger sees or suspends it.

use std::collections::VecDeque;
use std::sync::{Once, OnceLock};

use bromo_runtime::memory::Address;
use bromo_runtime::{CompiledMethod, Runtime, Thread};
use parking_lot::{Condvar, Mutex};

use crate::jvmti::compiled;
use crate::jvmti::state::STATE;
use crate::natives::lang::lifecycle;
use crate::os::thread::{DEFAULT_STACK, os_thread};

enum Job {
    /// It is withdrawn before its method can be freed.
    Load(CompiledMethod),
    Other(Box<dyn FnOnce(&Thread) + Send>),
}

pub struct Queue {
    /// No thread passes a safepoint with this lock.
    jobs: Mutex<VecDeque<Job>>,
    has_jobs: Condvar,
    runtime: OnceLock<&'static Runtime>,
    started: Once,
}

impl Queue {
    pub const fn new() -> Queue {
        Queue {
            jobs: Mutex::new(VecDeque::new()),
            has_jobs: Condvar::new(),
            runtime: OnceLock::new(),
            started: Once::new(),
        }
    }
}

/// This must come before any event is enabled.
pub(in crate::jvmti) fn prepare(t: &Thread) {
    STATE.heap.deferred.runtime.get_or_init(|| t.runtime());
}

/// This neither blocks nor touches the heap.
pub fn defer(job: impl FnOnce(&Thread) + Send + 'static) {
    push(Job::Other(Box::new(job)));
}

pub(in crate::jvmti) fn defer_load(code: CompiledMethod) {
    push(Job::Load(code));
}

/// Says whether the code at `start` had yet to be posted.
pub(in crate::jvmti) fn withdraw_load(start: Address) -> bool {
    let jobs = &mut *STATE.heap.deferred.jobs.lock();
    let position = jobs.iter().position(|job| matches!(job, Job::Load(code) if code.start == start));
    position.and_then(|position| jobs.remove(position)).is_some()
}

fn push(job: Job) {
    let queue = &STATE.heap.deferred;
    queue.jobs.lock().push_back(job);
    queue.has_jobs.notify_one();
    queue.started.call_once(|| {
        let runtime = *queue.runtime.get().expect("an event is chosen before it is posted");
        let warn = |error| bromo_runtime::complain!("bromo: warning: agents will miss events: {error}");
        let run = move || {
            lifecycle::attach(runtime, DEFAULT_STACK, lifecycle::new_control())
                .map_or_else(warn, |t| serve(&t))
        };
        if let Err(error) = os_thread(DEFAULT_STACK).name("JVMTI events".into()).spawn(run) {
            warn(error);
        }
    });
}

fn serve(t: &Thread) {
    let queue = &STATE.heap.deferred;
    loop {
        t.blocking(|| queue.has_jobs.wait_while(&mut queue.jobs.lock(), |jobs| jobs.is_empty()));
        // A method lasts from here until the next safepoint.
        let job = queue.jobs.lock().pop_front();
        t.scope(|t| match job {
            Some(Job::Load(code)) => compiled::post_load(t, &code),
            Some(Job::Other(job)) => job(t),
            None => {}
        });
    }
}
