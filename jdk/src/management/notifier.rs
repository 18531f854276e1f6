//! The thread that tells listeners of collections and of crossed thresholds. It starts with the first of them.
//!
//! The collector runs no Java code: it records each collection and unparks this thread. The thread goes through the
//! records that are newer than the last that it has seen, checks the thresholds against each, and notifies the
//! listeners that were registered before that collection ended. No lock is held while a listener runs.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use bromo_runtime::heap::{Collection, Kind};
use bromo_runtime::memory::Occupancy;
use bromo_runtime::thread::Control;
use bromo_runtime::{Global, JResult, Obj, Thread, throw};
use parking_lot::Mutex;

use super::attributes::{date_at, uptime_at};
use super::memory::{self, Manager, Pool};
use super::state::STATE;
use crate::bind::known::{known, object};
use crate::bind::text;
use crate::natives::lang::{lifecycle, thread};
use crate::os::thread::{DEFAULT_STACK, os_thread};

known! {
    sensor = "sun/management/Sensor" {
        methods {
            TRIGGER = "trigger" "(ILjava/lang/management/MemoryUsage;)V",
            CLEAR = "clear" "()V",
        }
    }
    collector = "com/sun/management/internal/GarbageCollectorExtImpl" {
        methods {
            BUILDER = "getGcInfoBuilder" "()Lcom/sun/management/internal/GcInfoBuilder;",
            NOTIFY = "createGCNotification" "(JLjava/lang/String;Ljava/lang/String;Ljava/lang/String;Lcom/sun/management/GcInfo;)V",
        }
    }
    gc_info = "com/sun/management/GcInfo" {
        methods {
            NEW = "<init>" "(Lcom/sun/management/internal/GcInfoBuilder;JJJ[Ljava/lang/management/MemoryUsage;[Ljava/lang/management/MemoryUsage;[Ljava/lang/Object;)V",
        }
    }
    integer = "java/lang/Integer" {
        methods {
            VALUE_OF = "valueOf" "(I)Ljava/lang/Integer;",
        }
    }
}

/// The kinds of threshold. Each has a lower one, numbered next, which the library keeps equal to it.
const AT_ANY_TIME: i32 = 901;
const AFTER_COLLECTION: i32 = 903;

struct Watch {
    pool: Pool,
    kind: i32,
    sensor: Global,
    /// Zero is none.
    threshold: usize,
    exceeded: bool,
}

/// The thresholds and listeners, and the thread that serves them.
pub(crate) struct Notifier {
    watches: Mutex<Vec<Watch>>,
    /// The collectors that have listeners, and since when.
    listening: Mutex<Vec<(Manager, Instant)>>,
    started: OnceLock<Instant>,
    thread: OnceLock<Arc<Control>>,
}

impl Notifier {
    pub const fn new() -> Notifier {
        Notifier {
            watches: Mutex::new(Vec::new()),
            listening: Mutex::new(Vec::new()),
            started: OnceLock::new(),
            thread: OnceLock::new(),
        }
    }
}

pub fn wake() {
    if let Some(control) = STATE.notifier.thread.get() {
        control.unpark();
    }
}

fn start(t: &Thread) -> JResult<()> {
    const NAME: &str = "Notification Thread";
    let (runtime, now) = (t.runtime(), Instant::now());
    if STATE.notifier.started.set(now).is_ok() {
        let serve = move || lifecycle::serve(runtime, NAME, |t| run(t, now));
        let spawn = || os_thread(DEFAULT_STACK).name(NAME.into()).spawn(serve);
        t.blocking(spawn).map_err(|_| throw::out_of_memory(t, "unable to create native thread"))?;
    }
    wake();
    Ok(())
}

fn run(t: &Thread, mut seen: Instant) -> JResult<()> {
    STATE.notifier.thread.get_or_init(|| t.control().clone());
    let heap = t.runtime().heap();
    // A listener's failure is no reason to stop serving the others.
    let attempt = |work: &dyn Fn(&Thread) -> JResult<()>| {
        t.scope(|t| {
            if work(t).is_err() {
                t.take_exception();
            }
        })
    };
    loop {
        for collection in heap.collections_after(seen) {
            seen = collection.end;
            let manager = Manager::of_kind(collection.kind);
            for pool in Pool::ALL.into_iter().filter(|pool| pool.managers().contains(&manager)) {
                attempt(&|t| check(t, pool, AFTER_COLLECTION, pool.occupancy(t, &collection.after)));
            }
            // What a cycle began with is long past.
            if collection.kind != Kind::Cycle {
                let tenured = collection.before[Pool::Tenured as usize];
                attempt(&|t| check(t, Pool::Tenured, AT_ANY_TIME, tenured));
            }
            if had_listener(manager, collection.end) {
                attempt(&|t| notify_collection(t, manager, &collection));
            }
        }
        for pool in Pool::ALL.into_iter().filter(|pool| pool.has_threshold()) {
            attempt(&|t| check(t, pool, AT_ANY_TIME, pool.occupancy(t, &heap.pools())));
        }
        thread::with_status(t, thread::Status::Parked, || t.park(None, || false));
    }
}

fn had_listener(manager: Manager, time: Instant) -> bool {
    STATE.notifier.listening.lock().iter().any(|&(listened, since)| listened == manager && since < time)
}

/// A threshold after collection is reported each time that it is exceeded, and the other kind when it is crossed.
fn check(t: &Thread, pool: Pool, kind: i32, occupancy: Occupancy) -> JResult<()> {
    let mut watches = STATE.notifier.watches.lock();
    let Some(watch) = watches.iter_mut().find(|watch| watch.pool == pool && watch.kind == kind) else {
        return Ok(());
    };
    let was_exceeded = watch.exceeded;
    let is_exceeded = watch.threshold != 0 && occupancy.used >= watch.threshold;
    watch.exceeded = is_exceeded;
    let sensor = watch.sensor.get(t);
    drop(watches);

    if is_exceeded && (!was_exceeded || kind == AFTER_COLLECTION) {
        sensor::TRIGGER.call(t, &[sensor.into(), 1.into(), memory::new_usage(t, pool, occupancy)?.into()])?;
    } else if was_exceeded && !is_exceeded {
        sensor::CLEAR.call(t, &[sensor.into()])?;
    }
    Ok(())
}

fn notify_collection(t: &Thread, manager: Manager, collection: &Collection) -> JResult<()> {
    let (bean, end) = (manager.bean(t)?, collection.end);
    let extra = object::CLASS.new_array(t, 1)?;
    let threads = memory::collecting_threads(t, collection.kind);
    extra.set_ref_element(t, 0, integer::VALUE_OF.call(t, &[threads.into()])?.obj());
    let args = [
        collector::BUILDER.call(t, &[bean.into()])?,
        (collection.number as i64).into(),
        uptime_at(collection.start).into(),
        uptime_at(end).into(),
        memory::new_usages(t, &collection.before)?.into(),
        memory::new_usages(t, &collection.after)?.into(),
        extra.into(),
    ];
    let info = gc_info::NEW.construct(t, &args)?;
    let (action, cause) = match collection.kind {
        Kind::Young => ("end of minor GC", collection.cause.name()),
        Kind::Full => ("end of major GC", collection.cause.name()),
        // By this cause, libraries for metrics tell concurrent work from a pause.
        Kind::Cycle => ("end of GC cycle", "No GC"),
    };
    let [name, action, cause] = [manager.name(), action, cause].map(|text| text::new_string(t, text));
    let args = [bean.into(), date_at(end).into(), name?.into(), action?.into(), cause?.into(), info.into()];
    collector::NOTIFY.call(t, &args).map(drop)
}

pub fn set_listening(t: &Thread, collector: Obj, listening: bool) -> JResult<()> {
    let manager = Manager::of(t, collector)?;
    start(t)?;
    let mut all = STATE.notifier.listening.lock();
    all.retain(|entry| entry.0 != manager);
    if listening {
        all.push((manager, Instant::now()));
    }
    Ok(())
}

/// The library calls this once for each kind, before it sets a threshold.
pub fn set_sensor(t: &Thread, pool: Obj, kind: i32, sensor: Obj) -> JResult<()> {
    let pool = Pool::of(t, pool)?;
    let sensor = Global::new(t, sensor);
    STATE.notifier.watches.lock().push(Watch { pool, kind, sensor, threshold: 0, exceeded: false });
    Ok(())
}

/// Returns the former threshold.
pub fn set_threshold(t: &Thread, pool: Obj, kind: i32, threshold: i64) -> JResult<i64> {
    let pool = Pool::of(t, pool)?;
    let mut watches = STATE.notifier.watches.lock();
    let former = match watches.iter_mut().find(|watch| watch.pool == pool && watch.kind == kind) {
        Some(watch) => std::mem::replace(&mut watch.threshold, threshold as usize),
        None => 0,
    };
    drop(watches);
    start(t)?;
    Ok(former as i64)
}
