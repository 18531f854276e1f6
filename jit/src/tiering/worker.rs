//! The background thread, which optimises and sweeps. It starts when there is first work for it.

#![expect(unsafe_code)]

use std::collections::VecDeque;
use std::panic::PanicHookInfo;
use std::sync::Once;
use std::time::{Duration, Instant};

use bromo_runtime::Thread;
use bromo_runtime::code::InsnIndex;
use bromo_runtime::decisions::{Compilation, Refusal};
use bromo_runtime::memory::{KB, MB};
use bromo_runtime::thread::Control;
use parking_lot::{Condvar, Mutex};

use super::compile::Made;
use super::rescue;
use crate::Jit;
use crate::code::blob::Tier;
use crate::code::report;
use crate::code::unit::{Unit, is_current_body};

/// Inlining recurses.
const NATIVE_STACK: usize = 8 * MB;
/// While the cache is full, what has not been called for this long is cold.
const AGE_WHEN_FULL: Duration = Duration::from_millis(200);
/// After so many panics that have cost a thread, nothing more is optimised.
const MOST_LOST_THREADS: u32 = 8;

pub struct Worker {
    started: Once,
    queue: Mutex<Queue>,
    changed: Condvar,
}

struct Request {
    unit: &'static Unit,
    entry: InsnIndex,
    ticket: u64,
}

#[derive(Default)]
struct Queue {
    requests: VecDeque<Request>,
    /// How many requests were ever made, and how many of them are done with.
    made: u64,
    done: u64,
    needs_room: bool,
    lost_threads: u32,
    /// The thread could not start, or has failed.
    is_gone: bool,
}

impl Worker {
    pub fn new() -> Worker {
        Worker { started: Once::new(), queue: Mutex::default(), changed: Condvar::new() }
    }

    fn update<R>(&self, change: impl FnOnce(&mut Queue) -> R) -> R {
        let result = change(&mut self.queue.lock());
        self.changed.notify_all();
        result
    }

    pub fn start(&'static self, jit: &'static Jit) {
        self.started.call_once(|| self.spawn(jit));
    }

    fn spawn(&'static self, jit: &'static Jit) {
        let run = move || {
            if let Ok(t) = Thread::attach(jit.runtime, 4 * KB, Control::new()) {
                self.run(jit, &t);
            }
            self.update(|queue| queue.is_gone = true);
        };
        let builder = std::thread::Builder::new().name("Compiler".into()).stack_size(NATIVE_STACK);
        // With no thread to spare, the program still runs in the baseline tier.
        if builder.spawn(run).is_err() {
            self.update(|queue| queue.is_gone = true);
        }
    }

    /// The optimiser has panicked on `t`, which holds no lock. Says whether the program goes on.
    fn recover(&'static self, jit: &'static Jit, t: &Thread, unit: &Unit, panic: &PanicHookInfo) -> bool {
        // The foreground mode and the checkers are for tests, which are to fail.
        if jit.options.foreground || jit.options.verify {
            return false;
        }
        let (method, message) =
            (report::name(unit.code.method()), panic.payload_as_str().unwrap_or("no message"));
        let place = panic.location().map(|place| format!(" at {place}")).unwrap_or_default();
        bromo_runtime::complain!(
            "bromo: warning: {method} is not optimised, for an internal error{place}: {message}"
        );
        if rescue::UNWINDS {
            // The back end runs while the thread counts as blocked.
            t.start_running();
            return true;
        }
        // SAFETY: the thread stays in the panic hook, and touches no handle any more.
        unsafe { t.stop_running() };
        let lost = self.update(|queue| {
            queue.lost_threads += 1;
            queue.lost_threads
        });
        if lost < MOST_LOST_THREADS {
            self.spawn(jit);
        }
        true
    }

    /// In the foreground mode this waits for the result, so the thread's anchor must be set.
    pub fn request(&'static self, jit: &'static Jit, t: &Thread, unit: &'static Unit, entry: InsnIndex) {
        self.start(jit);
        let ticket = self.update(|queue| {
            queue.made += 1;
            queue.requests.push_back(Request { unit, entry, ticket: queue.made });
            queue.made
        });
        if jit.options.foreground {
            t.blocking(|| {
                self.changed.wait_while(&mut self.queue.lock(), |queue| queue.done < ticket && !queue.is_gone)
            });
        }
    }

    pub fn ask_for_room(&'static self, jit: &'static Jit) {
        self.start(jit);
        self.update(|queue| queue.needs_room = true);
    }

    pub fn forget_dead_classes(&self) {
        self.queue.lock().requests.retain(|request| !request.unit.owner().is_dead());
    }

    /// Says whether a sweep is due. Otherwise there has been a request.
    fn wait_for_work(&self, cold_age: Duration, swept: Instant) -> bool {
        let mut queue = self.queue.lock();
        loop {
            let age = if queue.needs_room { AGE_WHEN_FULL.min(cold_age) } else { cold_age };
            if swept.elapsed() >= age {
                queue.needs_room = false;
                return true;
            }
            if !queue.requests.is_empty() {
                return false;
            }
            self.changed.wait_until(&mut queue, swept + age);
        }
    }

    fn run(&self, jit: &'static Jit, t: &Thread) {
        let mut swept = Instant::now();
        loop {
            if t.blocking(|| self.wait_for_work(jit.options.cold_age, swept)) {
                jit.sweep(t);
                swept = Instant::now();
                continue;
            }
            // No collection may come between taking a request and keeping its class loaded.
            let Some(Request { unit, entry, ticket }) = self.queue.lock().requests.pop_front() else {
                continue;
            };
            if !unit.owner().is_dead() {
                t.scope(|t| {
                    let _handle = unit.code.method().class().keeper(t);
                    jit.optimize(t, unit, entry)
                });
            }
            self.update(|queue| queue.done = ticket);
        }
    }
}

impl Jit {
    fn optimize(&'static self, t: &Thread, unit: &'static Unit, entry: InsnIndex) {
        let start = Instant::now();
        // A frame that was in a loop when its method was redefined goes on with the old body.
        let outdated = Some(unit.code).filter(|&code| !is_current_body(code));
        let redefinitions = self.runtime.redefinitions();
        let thread = std::ptr::from_ref(t);
        let outcome = rescue::attempt(
            || super::compile::compile(self, t, unit, entry),
            // SAFETY: this runs on the same thread, within the attempt.
            move |panic| self.worker.recover(self, unsafe { &*thread }, unit, panic),
        );
        let outcome = outcome.unwrap_or(Err(Refusal::Panic));
        let installed = &mut *self.installed.lock();
        let mut summary = Compilation {
            method: unit.code.method(),
            number: 0,
            is_optimized: true,
            is_osr: entry != InsnIndex::ENTER,
            code_size: 0,
            own_bytes: unit.code.bytecode_size(),
            inlined_bytes: 0,
            time: start.elapsed(),
            refusal: None,
        };
        match outcome {
            Ok(Made { compilation, bodies, inlined_bytes }) => {
                let mut history = unit.history.lock();
                history.requested.retain(|other| *other != entry);
                history.refusal.take_if(|&mut (at, why)| at == entry || why == Refusal::Initializing);
                drop(history);
                let Tier::Optimized(tables) = &compilation.tier else { unreachable!() };
                // No safepoint lies between this check and the publication.
                let still_holds = bodies
                    .iter()
                    .all(|&code| is_current_body(code) || outdated.is_some_and(|old| std::ptr::eq(code, old)))
                    && tables.assumptions.iter().all(|&assumption| installed.hierarchy.assume(assumption))
                    && tables.constants.iter().all(|constant| !constant.raw_unchecked().is_null())
                    // A new version of any class may write a final field that has been folded.
                    && redefinitions == self.runtime.redefinitions()
                    && unit.baseline.get().is_some();
                if !still_holds {
                    self.start_over(unit);
                } else if let Some(blob) = installed.add(self, unit, compilation) {
                    summary =
                        Compilation { number: blob.number, code_size: blob.size, inlined_bytes, ..summary };
                    if let Some(profile) = unit.profile.as_ref().filter(|_| entry != InsnIndex::ENTER) {
                        profile.counter(entry).limit.set(0);
                    }
                } else {
                    self.worker.ask_for_room(self);
                    self.start_over(unit);
                }
            }
            Err(why) => {
                summary.refusal = Some(why);
                self.refused(unit, entry, why);
            }
        }
        installed.account(self, summary);
    }

    /// The entry stays requested, and so is not asked for again, unless the cause will pass.
    fn refused(&self, unit: &Unit, entry: InsnIndex, why: Refusal) {
        self.report.refused(unit.code.method(), why);
        unit.history.lock().refusal = Some((entry, why));
        if why == Refusal::Initializing {
            unit.history.lock().requested.retain(|other| *other != entry);
            self.start_over(unit);
        }
    }
}
