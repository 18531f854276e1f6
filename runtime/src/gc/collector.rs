//! The threads that do a cycle's work beside the program, and the ways in which the program's threads help them.
//!
//! They are threads of the VM that run no Java code, so they stop for a pause like any other. None starts before there
//! is a cycle, or memory that may have to be given back.

use std::num::NonZeroU32;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::idle::Idleness;
use super::report;
use crate::heap::{Cause, Effort, Goal, Phase, Progress};
use crate::memory::{self, KB, MB};
use crate::metadata::{finish_unloading, unload_some};
use crate::thread::{Control, stop_the_world};
use crate::{Runtime, Thread};

/// A pause may unload classes, and call an agent.
const NATIVE_STACK: usize = MB;
/// One processor in this many marks beside the program.
const PROCESSOR_SHARE: usize = 4;
/// How long a thread waits for others that have all the work.
const NAP: Duration = Duration::from_micros(50);
/// The longest that a thread helps at once. For a large object it is so much for each megabyte, up to half the pause goal.
const LONGEST_HELP: Duration = Duration::from_micros(500);

#[derive(Default)]
pub(crate) struct Collector {
    /// `-XX:ConcGCThreads`.
    chosen_threads: Option<NonZeroU32>,
    state: Mutex<State>,
    woken: Condvar,
    /// It wants to hear when any thread runs Java code again.
    is_dormant: AtomicBool,
}

#[derive(Default)]
struct State {
    threads: usize,
    /// How often it has been woken.
    calls: u64,
}

impl Runtime {
    /// How many threads mark a heap that is not small, beside the program.
    pub fn marking_threads(&self) -> usize {
        let usual = || self.heap().workers().threads.div_ceil(PROCESSOR_SHARE);
        self.collector.chosen_threads.map_or_else(usual, |threads| threads.get() as usize)
    }
}

impl Collector {
    pub fn new(chosen_threads: Option<NonZeroU32>) -> Collector {
        Collector { chosen_threads, ..Collector::default() }
    }

    /// Follows each pause.
    pub fn wake_if_needed(&self, runtime: &'static Runtime) {
        let heap = runtime.heap();
        let is_marking = heap.phase() == Phase::Marking && !heap.is_small();
        // Under stress the program's threads do all the work, so that a failure can be repeated.
        if !runtime.is_stressed()
            && (heap.phase() != Phase::Idle || heap.may_shrink() || runtime.is_unloading())
        {
            self.wake(runtime, if is_marking { runtime.marking_threads() } else { 1 });
        }
    }

    fn wake(&self, runtime: &'static Runtime, threads: usize) {
        let mut state = self.state.lock();
        state.calls += 1;
        self.is_dormant.store(false, Relaxed);
        // With no thread to spare, the program's own threads do the work as they allocate.
        while state.threads < threads && spawn(runtime, state.threads == 0) {
            state.threads += 1;
        }
        self.woken.notify_all();
    }

    fn calls(&self) -> u64 {
        self.state.lock().calls
    }

    /// Ends at once if it has been woken since there were so many calls.
    fn wait(&self, t: &Thread, calls: u64, until: Option<Instant>) {
        t.blocking(|| {
            let (state, is_unchanged) = (&mut self.state.lock(), |state: &mut State| state.calls == calls);
            match until {
                Some(time) => _ = self.woken.wait_while_until(state, is_unchanged, time),
                None => self.woken.wait_while(state, is_unchanged),
            }
        });
    }

    /// A stop leaves each thread with a request to poll, which it meets when it next runs Java code.
    pub(super) fn sleep_until_the_program_runs(&self, t: &Thread) {
        let calls = stop_the_world(t, |_| {
            self.is_dormant.store(true, Relaxed);
            self.calls()
        });
        self.wait(t, calls, None);
    }
}

fn spawn(runtime: &'static Runtime, is_first: bool) -> bool {
    let run = move || {
        if let Ok(t) = Thread::attach(runtime, 4 * KB, Control::new()) {
            if is_first { lead(&t) } else { follow(&t) }
        }
    };
    std::thread::Builder::new().name("Collector".into()).stack_size(NATIVE_STACK).spawn(run).is_ok()
}

fn lead(t: &Thread) -> ! {
    let (collector, mut idleness) = (&t.runtime().collector, Idleness::new(t));
    loop {
        let (calls, has_unloaded) = (collector.calls(), unload_some(t));
        while let Some(part) = t.runtime().heap().next_to_populate() {
            t.blocking(|| memory::populate(part));
        }
        match step(t) {
            _ if has_unloaded => {}
            Progress::Worked => {}
            Progress::Waiting => nap(t),
            Progress::NeedsPause(time) => collector.wait(t, calls, Some(time)),
            Progress::Done if t.runtime().heap().is_restless() => {
                _ = t.runtime().heap().request_cycle(Cause::Stress, Effort::Usual);
            }
            Progress::Done => {
                let next_look = idleness.look(t);
                if next_look.is_none_or(|time| time > Instant::now()) {
                    collector.wait(t, calls, next_look);
                }
            }
        }
    }
}

/// A further thread only marks.
fn follow(t: &Thread) -> ! {
    let (collector, heap) = (&t.runtime().collector, t.runtime().heap());
    loop {
        let calls = collector.calls();
        match (heap.phase() == Phase::Marking).then(|| slice(t)) {
            Some(Progress::Worked) => t.safepoint(),
            Some(Progress::Waiting) => nap(t),
            _ => collector.wait(t, calls, None),
        }
    }
}

fn nap(t: &Thread) {
    t.blocking(|| std::thread::sleep(NAP));
}

fn slice(t: &Thread) -> Progress {
    let (runtime, heap) = (t.runtime(), t.runtime().heap());
    let had_pending = heap.has_pending_references();
    // SAFETY: the thread is running, and passes no safepoint.
    let progress = unsafe { heap.work(&mut |_| runtime.classes.owners.trace()) };
    if !had_pending && heap.has_pending_references()
        || matches!(progress, Progress::NeedsPause(_)) && had_pending
    {
        t.library().collector.references_are_pending();
    }
    announce_cycles(t);
    if matches!(progress, Progress::NeedsPause(_))
        && heap.phase() == Phase::Marking
        && runtime.retire_dying_code(false)
    {
        return Progress::Worked;
    }
    progress
}

fn announce_cycles(t: &Thread) {
    if report::announce_cycles(t.runtime()) {
        t.library().collector.has_collected();
    }
}

/// Does a slice, or the pause that is needed if its time has come. It passes a safepoint.
fn step(t: &Thread) -> Progress {
    let heap = t.runtime().heap();
    t.safepoint();
    let seen = heap.collections();
    match slice(t) {
        Progress::NeedsPause(time) if time <= Instant::now() || t.runtime().is_stressed() => {
            pause(t, Cause::Cycle, seen);
            Progress::Worked
        }
        progress => progress,
    }
}

/// Another thread's pause does as well, if one has come since there had been `seen`.
fn pause(t: &Thread, cause: Cause, seen: u64) {
    let heap = t.runtime().heap();
    stop_the_world(t, |world| heap.collections() != seen || world.collect_for(cause, Goal::YoungRoom(0)));
}

/// Works until that holds, or until nothing is left to do.
pub(super) fn work_until(t: &Thread, is_over: impl Fn() -> bool) {
    while !is_over() {
        match step(t) {
            Progress::Worked => {}
            Progress::Waiting | Progress::NeedsPause(_) => nap(t),
            Progress::Done => return,
        }
    }
}

/// Follows the allocation of so many bytes outside the fast path. This may collect.
#[inline]
pub(crate) fn keep_pace(t: &Thread, bytes: usize) {
    if t.runtime().heap().lags() {
        help(t, bytes);
    }
}

#[cold]
fn help(t: &Thread, bytes: usize) {
    let heap = t.runtime().heap();
    let end =
        Instant::now() + (LONGEST_HELP * (bytes / MB) as u32).min(heap.pause_goal() / 2).max(LONGEST_HELP);
    work_until(t, || !heap.lags() || Instant::now() >= end);
}

/// For a thread that gives a cycle work by other means than allocating.
pub(crate) fn help_briefly(t: &Thread) {
    let end = Instant::now() + LONGEST_HELP;
    work_until(t, || t.runtime().is_unloading() || Instant::now() >= end);
}

/// For a thread that has no room until the cycle which is under way has ended. The others go on meanwhile.
pub(crate) fn outlast_cycle(t: &Thread) {
    let (heap, start) = (t.runtime().heap(), Instant::now());
    let (cycle, id) = (heap.current_cycle(), heap.current_id());
    work_until(t, || heap.current_cycle() != cycle || heap.phase() == Phase::Idle);
    report::end_stall(id, start);
}

/// Starts a cycle, unless one is under way, and does not wait for it.
pub(crate) fn start_cycle(t: &Thread, cause: Cause) {
    let runtime = t.runtime();
    if runtime.heap().phase().is_between_cycles() {
        runtime.heap().request_cycle(cause, Effort::Thorough);
        step(t);
    }
}

/// Runs a whole cycle, which finds all that is dead by now. The other threads go on meanwhile.
pub fn run_cycle(t: &Thread, cause: Cause) {
    let heap = t.runtime().heap();
    let ticket = heap.request_cycle(cause, Effort::Thorough);
    work_until(t, || heap.has_swept(ticket));
    finish_unloading(t);
    // Another thread may be telling of it just now.
    report::announce_cycles(t.runtime());
    t.library().collector.has_collected();
}

/// For `-XX:GCStress`: takes the cycle a little further.
pub(crate) fn work_under_stress(t: &Thread) {
    /// A cycle in the heap of a small program then takes some ten collections.
    const SLICES: usize = 8;
    for _ in 0..SLICES {
        let has_unloaded = unload_some(t);
        if slice(t) != Progress::Worked && !has_unloaded {
            break;
        }
    }
}

/// For `-XX:+ConcurrentGCStress`, whose cycles do not wait for the heap to fill.
pub fn start_collector(runtime: &'static Runtime) {
    runtime.collector.wake(runtime, 1);
}

/// What a thread owes the collector at a poll. This may collect.
pub(crate) fn attend(t: &Thread) {
    let runtime = t.runtime();
    if runtime.collector.is_dormant.load(Relaxed) {
        runtime.collector.wake(runtime, 1);
    }
    report_cards(t);
}

/// Counts the cards that the thread has dirtied, if those are enough. This may collect.
pub(crate) fn report_cards(t: &Thread) {
    let heap = t.runtime().heap();
    if t.barrier().has_to_report() {
        let seen = heap.collections();
        if heap.report_dirtied(t.barrier().take_dirtied()) {
            pause(t, Cause::DirtyCards, seen);
        }
    }
}
