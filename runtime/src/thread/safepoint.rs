//! Stopping every thread where its frames can be read.
//!
//! A thread is running or safe. It announces that it runs and then looks for a request to stop, while
//! the requester announces the request and then looks at the threads: one always sees the other.

#![expect(unsafe_code)]

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering, fence};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};

use super::roots::UNSETTLED;
use super::stops::Stops;
use super::suspension::Activity;
use super::{Control, Thread};
use crate::gc::{ceiling, report};
use crate::heap::{Cause, Goal};
use crate::memory::Address;
use crate::monitor;
use crate::object::Obj;
use crate::stack::Frames;

struct Member(*const Thread);

// SAFETY: through the list, a thread's cells are touched only while that thread is safe.
unsafe impl Send for Member {}

/// While this is held, no thread comes, goes or starts to run.
pub(super) struct Members<'a>(MutexGuard<'a, Vec<Member>>);

impl Members<'_> {
    pub fn threads(&self) -> impl Iterator<Item = &Thread> {
        // SAFETY: a thread leaves the list before it is dropped, and the list is locked.
        self.0.iter().map(|member| unsafe { &*member.0 })
    }
}

#[derive(Default)]
pub struct Threads {
    /// Held for as long as the world is stopped, so it is also what stopped threads wait for.
    members: Mutex<Vec<Member>>,
    stopping: AtomicBool,
    started: AtomicU32,
    /// How many need room that pinned arrays are in the way of.
    pub(crate) waiting_for_pins: AtomicU32,
    /// The bytes that the threads which have left allocated.
    pub(super) allocated_by_former: AtomicU64,
    pub(super) stops: Stops,
}

impl Threads {
    pub(super) fn add(&self, thread: &Thread) {
        self.members.lock().push(Member(thread));
        thread.start_running();
    }

    pub(super) fn remove(&self, thread: &Thread) {
        thread.running.store(false, Ordering::Release);
        let mut members = self.members.lock();
        members.retain(|member| !std::ptr::eq(member.0, thread));
        self.allocated_by_former.fetch_add(thread.allocated_bytes(), Ordering::Relaxed);
    }

    pub(super) fn next_seed(&self) -> u32 {
        self.started.fetch_add(1, Ordering::Relaxed).wrapping_add(1).wrapping_mul(0x9e37_79b9) | 1
    }
}

impl Thread {
    /// Runs what may block or take long, while collections go on. It must not touch a handle or the heap.
    /// Whoever suspends the thread waits for it, so it must not wait for Java code: see [`Thread::suspendable`].
    #[inline(always)]
    pub fn blocking<R>(&self, work: impl FnOnce() -> R) -> R {
        self.while_safe(Activity::Busy, work)
    }

    #[inline(always)]
    pub(super) fn while_safe<R>(&self, activity: Activity, work: impl FnOnce() -> R) -> R {
        self.doing(activity, || {
            // SAFETY: the thread runs again before this returns.
            unsafe { self.stop_running() };
            let result = work();
            self.start_running();
            result
        })
    }

    /// The first half of [`Thread::blocking`], for JNI.
    ///
    /// # Safety
    /// No handle and nothing in the heap may be touched until [`Thread::start_running`].
    #[inline(always)]
    pub unsafe fn stop_running(&self) {
        self.running.store(false, Ordering::Release);
    }

    /// The second half of [`Thread::blocking`], for JNI. It waits while the world is stopped, so a thread
    /// that already runs must be prepared for a collection.
    #[inline(always)]
    pub fn start_running(&self) {
        self.running.store(true, Ordering::SeqCst);
        if self.runtime.threads.stopping.load(Ordering::SeqCst) {
            self.wait_for_the_world();
        }
        self.settled_in.store(UNSETTLED, Ordering::Relaxed);
    }

    pub fn is_running(&self) -> bool {
        self.running.load(Ordering::Relaxed)
    }

    /// For a signal handler, which cannot wait: runs `work` as a running thread, unless the world is being stopped.
    pub(crate) fn run_unless_stopped<R>(&self, work: impl FnOnce() -> R) -> Option<R> {
        let was_running = self.running.swap(true, Ordering::SeqCst);
        let result = (!self.runtime.threads.stopping.load(Ordering::SeqCst)).then(work);
        self.running.store(was_running, Ordering::Release);
        result
    }

    #[cold]
    fn wait_for_the_world(&self) {
        self.running.store(false, Ordering::Release);
        self.is_held.store(true, Ordering::SeqCst);
        let _members = self.runtime.threads.members.lock();
        self.is_held.store(false, Ordering::SeqCst);
        self.settled_in.store(UNSETTLED, Ordering::Relaxed);
        self.running.store(true, Ordering::SeqCst);
    }

    /// Stops here if another thread has asked for that. A request to poll stands, since only a poll sees to the rest.
    pub fn safepoint(&self) {
        if self.runtime.threads.stopping.load(Ordering::SeqCst) {
            self.doing(Activity::Busy, || self.wait_for_the_world());
        }
    }

    pub(super) fn stop_if_asked(&self, activity: Activity) {
        self.poll.store(self.stack_limit.get().0, Ordering::SeqCst);
        if self.runtime.threads.stopping.load(Ordering::SeqCst) {
            self.doing(activity, || self.wait_for_the_world());
        }
    }
}

/// The caller ends the request to stop, and then lets go of the others. This also gives the time of the request.
pub(super) fn stop_others(t: &Thread) -> (Members<'_>, Instant) {
    let threads = &t.runtime().threads;
    let members = Members(t.blocking(|| threads.members.lock()));
    if let Some(samples) = t.runtime().samples() {
        members.threads().for_each(|thread| samples.write_off(thread));
    }
    let requested = Instant::now();
    threads.stopping.store(true, Ordering::SeqCst);
    let others = || members.threads().filter(|&thread| !std::ptr::eq(thread, t));
    // One fence serves all threads, so that their cache misses overlap.
    fence(Ordering::SeqCst);
    for thread in others() {
        thread.poll.store(usize::MAX, Ordering::Relaxed);
    }
    for thread in others() {
        let mut turns = 0u32;
        while thread.running.load(Ordering::SeqCst) {
            turns = turns.saturating_add(1);
            match turns {
                ..100 => std::hint::spin_loop(),
                100..200 => std::thread::yield_now(),
                _ => std::thread::sleep(Duration::from_micros(20)),
            }
        }
    }
    (members, requested)
}

/// Runs `work` while no other thread runs. It must not allocate objects, block or call Java code.
pub fn stop_the_world<'t, R>(t: &'t Thread, work: impl FnOnce(&World<'t, '_>) -> R) -> R {
    let threads = &t.runtime().threads;
    let collections;
    let result = {
        let (members, requested) = stop_others(t);
        let stopped = Instant::now();
        collections = t.runtime().heap().collections();
        let (has_collected_fully, reported_until) = (Cell::new(false), Cell::new(requested));
        let world = World { current: t, members: &members.0, has_collected_fully, reported_until };
        let result = work(&world);
        if let Some(samples) = t.runtime().samples() {
            // SAFETY: the world is still stopped.
            world.all().for_each(|thread| unsafe { samples.settle(thread) });
        }
        threads.stops.add(requested, stopped);
        threads.stopping.store(false, Ordering::SeqCst);
        result
    };
    let heap = t.runtime().heap();
    let has_collected = heap.collections() != collections;
    if has_collected {
        t.runtime().collector.wake_if_needed(t.runtime());
    }
    // A walk of the heap ends a cycle that is sweeping.
    if report::announce_cycles(t.runtime()) || has_collected {
        t.library().collector.has_collected();
    }
    if heap.has_pending_references() {
        t.library().collector.references_are_pending();
    }
    result
}

/// The VM while only the current thread runs.
pub struct World<'t, 'w> {
    pub(crate) current: &'t Thread,
    members: &'w [Member],
    pub(super) has_collected_fully: Cell<bool>,
    /// The next pause counts from here: the request to stop, or the end of the last pause in this stop.
    reported_until: Cell<Instant>,
}

/// One thread of a stopped [`World`], which may be the current one.
pub struct Stopped<'t, 'w> {
    pub(super) current: &'t Thread,
    pub(crate) thread: &'w Thread,
}

impl<'t, 'w> World<'t, 'w> {
    pub(super) fn all(&self) -> impl Iterator<Item = &'w Thread> + use<'w> {
        // SAFETY: a thread leaves the list before it is dropped, and the list is locked.
        self.members.iter().map(|member| unsafe { &*member.0 })
    }

    pub fn threads(&self) -> impl Iterator<Item = Stopped<'t, 'w>> {
        self.all().map(|thread| {
            // Its frames may be written through this.
            thread.settled_in.store(UNSETTLED, Ordering::Relaxed);
            Stopped { current: self.current, thread }
        })
    }

    /// Makes interpreted frames of the compiled ones that wait for a callee at such a return address.
    pub(crate) fn deoptimize(&self, is_discarded: impl Fn(Address) -> bool) {
        for frame in self.all().flat_map(Thread::all_frames) {
            // SAFETY: the world is stopped.
            unsafe { frame.deoptimize_caller(self.current.runtime, &is_discarded) };
        }
    }

    pub(crate) fn verify(&self, when: &str) {
        let runtime = self.current.runtime;
        assert!(self.all().all(|thread| thread.tlab.is_clean()), "a thread's tlab is not zero");
        assert!(self.are_settled_threads_tenured(), "a settled thread refers to the nursery {when}");
        // SAFETY: the world is stopped.
        let outcome = unsafe { runtime.heap().verify(&mut &*self, &runtime.shapes) };
        outcome.unwrap_or_else(|error| panic!("the heap is damaged {when}: {error}"));
    }

    pub(crate) fn collect(&self, goal: Goal) -> bool {
        self.collect_for(Cause::of(goal), goal)
    }

    pub(crate) fn collect_for(&self, cause: Cause, goal: Goal) -> bool {
        let runtime = self.current.runtime;
        runtime.library().collector.will_collect(runtime.heap().begin_pause(cause));
        runtime.library().collector.pause_begins();
        if runtime.verification.before || runtime.is_stressed() {
            self.verify("before a collection");
        }
        for thread in self.all().filter(|thread| !thread.is_settled()) {
            thread.tlab.retire();
        }
        ceiling::fit_heap(runtime);
        // SAFETY: the world is stopped, and the TLABs are retired.
        let reached = unsafe { runtime.heap().collect(&mut &*self, goal) };
        runtime.classes.soft_clock.advance(self.current);
        if self.has_collected_fully.take() {
            self.finish_unloading();
        }
        if runtime.verification.after || runtime.is_stressed() {
            self.verify("after a collection");
        }
        self.reported_until.set(report::end_pause(runtime, self.reported_until.get()));
        reached
    }
}

impl<'t, 'w> Stopped<'t, 'w> {
    /// The thread's `java.lang.Thread`.
    pub fn object(&self) -> Option<Obj<'t>> {
        self.thread.object.get(self.current)
    }

    /// What `Thread.currentThread()` gives there.
    pub fn java_thread(&self) -> Option<Obj<'t>> {
        self.thread.current.get(self.current)
    }

    /// The virtual thread that it carries, with that one's frames.
    pub fn carried(&self) -> Option<(Obj<'t>, Frames<'w>)> {
        if self.thread.mount.get().boundary == Address::NULL {
            return None;
        }
        Some((self.thread.current.get(self.current)?, self.thread.frames()))
    }

    /// Its own, without those of a virtual thread.
    pub fn frames(&self) -> Frames<'w> {
        self.thread.carrier_frames()
    }

    /// Those of the virtual thread that it carries, or else its own.
    pub fn newest_frames(&self) -> Frames<'w> {
        self.thread.frames()
    }

    pub fn all_frames(&self) -> Frames<'w> {
        self.thread.all_frames()
    }

    pub fn control(&self) -> &'w Arc<Control> {
        &self.thread.control
    }

    pub fn holds_monitor(&self, object: Obj) -> bool {
        self.thread.awaited.raw_unchecked() != object.raw_unchecked()
            && monitor::is_held_by(self.thread, object)
    }
}
