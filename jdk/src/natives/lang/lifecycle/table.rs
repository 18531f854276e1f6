//! The table of live threads.
//!
//! A thread's `eetop` holds the address of its control, so other threads can unpark or interrupt it without a lock.
//! Controls are reused and never freed, so a race with the thread's end causes at most a spurious wake-up.
#![expect(unsafe_code)]

use crate::bind::known::thread;
use crate::config::Release;
use crate::natives::lang::thread::Status;
use crate::natives::lang::thread_fields;
use crate::natives::state::STATE;
use std::time::{Duration, Instant};

use bromo_runtime::thread::Control;
use bromo_runtime::{Global, Obj, Thread};
use parking_lot::{Condvar, Mutex};
use std::collections::BTreeMap;
use std::sync::atomic::AtomicI64;
use std::sync::{Arc, LazyLock, OnceLock};

struct Table {
    /// Those that are alive, by the value of their `eetop`.
    live: BTreeMap<i64, Live>,
    non_daemons: usize,
    unlisted: usize,
    started: u64,
    peak: usize,
    /// The controls of threads that have ended. None is ever freed, so a stale `eetop` is harmless.
    free_controls: Vec<Arc<Control>>,
    watcher: Option<fn(Counts)>,
}

impl Table {
    fn program_count(&self) -> usize {
        self.live.len() - self.unlisted
    }

    fn counts(&self) -> Counts {
        let live = self.program_count();
        Counts { live, daemons: live - self.non_daemons, peak: self.peak, started: self.started }
    }

    fn tell_watcher(&self) {
        if let Some(watcher) = self.watcher {
            watcher(self.counts());
        }
    }
}

struct Live {
    object: Global,
    kind: Kind,
    start: Instant,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// The VM waits for its end.
    User,
    Daemon,
    /// A daemon that the program's lists and counts leave out: a native agent's, or a bound virtual thread.
    Unlisted,
}

impl Kind {
    pub fn of_program(is_daemon: bool) -> Kind {
        if is_daemon { Kind::Daemon } else { Kind::User }
    }
}

/// The threads that have a `java.lang.Thread`.
pub(crate) struct Threads {
    table: Mutex<Table>,
    non_daemon_ended: Condvar,
    main_group: OnceLock<Global>,
    next_id: LazyLock<AtomicI64>,
}

impl Threads {
    pub const fn new() -> Threads {
        Threads {
            table: Mutex::new(Table {
                live: BTreeMap::new(),
                non_daemons: 0,
                unlisted: 0,
                started: 0,
                peak: 0,
                free_controls: Vec::new(),
                watcher: None,
            }),
            non_daemon_ended: Condvar::new(),
            main_group: OnceLock::new(),
            next_id: LazyLock::new(|| {
                AtomicI64::new(if Release::current() >= Release::Jdk25 { 4 } else { 2 })
            }),
        }
    }
}

fn key(control: &Arc<Control>) -> i64 {
    Arc::as_ptr(control) as i64
}

/// A control for [`attach`](super::attach).
pub fn new_control() -> Arc<Control> {
    STATE.threads.table.lock().free_controls.pop().unwrap_or_default()
}

/// Keeps the control of a thread that has ended, for the next one.
pub(super) fn recycle_control(control: Arc<Control>) {
    STATE.threads.table.lock().free_controls.push(control);
}

/// The control of a `java.lang.Thread` that is alive.
pub fn control_of(t: &Thread, object: Obj) -> Option<&'static Control> {
    // SAFETY: only `register` writes the field, and the control that it names is never freed.
    unsafe { (thread::EETOP.get(t, object) as *const Control).as_ref() }
}

/// For how long a `java.lang.Thread` has been alive.
pub fn age(t: &Thread, object: Obj) -> Option<Duration> {
    let key = thread::EETOP.get(t, object);
    STATE.threads.table.lock().live.get(&key).map(|live| live.start.elapsed())
}

/// In the order in which they were made.
pub fn live_threads(t: &Thread) -> Vec<Obj<'_>> {
    threads_where(t, |_| true)
}

/// As [`live_threads`], without those of native agents and without bound virtual threads.
pub fn program_threads(t: &Thread) -> Vec<Obj<'_>> {
    threads_where(t, |kind| kind != Kind::Unlisted)
}

fn threads_where(t: &Thread, wanted: impl Fn(Kind) -> bool) -> Vec<Obj<'_>> {
    let table = STATE.threads.table.lock();
    let mut threads: Vec<_> =
        table.live.values().filter(|live| wanted(live.kind)).map(|live| live.object.get(t)).collect();
    drop(table);
    threads.sort_by_key(|&object| thread::ID.get(t, object));
    threads
}

/// Numbers of threads.
pub struct Counts {
    pub live: usize,
    pub daemons: usize,
    pub peak: usize,
    pub started: u64,
}

pub fn counts() -> Counts {
    STATE.threads.table.lock().counts()
}

/// `watcher` is told now and of each change, under the table's lock.
pub fn watch_counts(watcher: fn(Counts)) {
    let threads = &mut *STATE.threads.table.lock();
    threads.watcher = Some(watcher);
    threads.tell_watcher();
}

pub fn reset_peak() {
    let threads = &mut *STATE.threads.table.lock();
    threads.peak = threads.program_count();
    threads.tell_watcher();
}

/// Makes `object` alive.
pub(super) fn register(t: &Thread, object: Obj, control: &Arc<Control>, kind: Kind) {
    std::mem::forget(control.clone());
    thread::EETOP.set(t, object, key(control));
    thread_fields::STATUS.set(t, object, Status::Runnable as i32);
    let live = Live { object: Global::new(t, object), kind, start: Instant::now() };
    let mut threads = STATE.threads.table.lock();
    threads.live.insert(key(control), live);
    match kind {
        Kind::User => threads.non_daemons += 1,
        Kind::Daemon => {}
        Kind::Unlisted => return threads.unlisted += 1,
    }
    threads.started += 1;
    threads.peak = threads.peak.max(threads.program_count());
    threads.tell_watcher();
}

pub(super) fn unregister(control: &Arc<Control>) {
    let mut threads = STATE.threads.table.lock();
    match threads.live.remove(&key(control)).map(|live| live.kind) {
        Some(Kind::User) => {
            threads.non_daemons -= 1;
            STATE.threads.non_daemon_ended.notify_all();
        }
        Some(Kind::Unlisted) => threads.unlisted -= 1,
        Some(Kind::Daemon) | None => {}
    }
    threads.tell_watcher();
}

/// Waits until every thread but the current one is a daemon.
pub fn await_non_daemons(t: &Thread) {
    let own = key(t.control());
    let others = |threads: &mut Table| {
        let is_counted = threads.live.get(&own).is_some_and(|live| live.kind == Kind::User);
        threads.non_daemons > if is_counted { 1 } else { 0 }
    };
    t.suspendable(|| STATE.threads.non_daemon_ended.wait_while(&mut STATE.threads.table.lock(), others));
}

pub fn main_group(t: &Thread) -> Obj<'_> {
    STATE.threads.main_group.get().expect("the main thread comes first").get(t)
}

/// The group that threads join unless they name another. Only the first call has an effect.
pub fn set_main_group(t: &Thread, group: Obj) {
    STATE.threads.main_group.get_or_init(|| Global::new(t, group));
}

/// Java code takes thread ids from it, through its address.
pub fn next_id_counter() -> &'static AtomicI64 {
    &STATE.threads.next_id
}
