//! How a thread gets its `java.lang.Thread`, runs and ends.

#![expect(unsafe_code)]

use std::collections::BTreeMap;
use std::io;
use std::sync::atomic::{AtomicI64, Ordering, fence};
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::Duration;

use bromo_runtime::memory::KB;
use bromo_runtime::stack::upcall;
use bromo_runtime::thread::{Attached, Control, JavaStack};
use bromo_runtime::{Global, JResult, Obj, Runtime, Thread, Value, monitor, throw};
use parking_lot::{Condvar, Mutex};

use super::thread::{Status, set_native_name, set_status};
use super::thread_fields;
use crate::bind::known::{thread, thread_group};
use crate::bind::text;
use crate::config::{Release, config};
use crate::natives::linkage;
use crate::natives::state::STATE;
use crate::os::thread::{DEFAULT_STACK, LARGEST_STACK, os_thread};
use crate::os::{exit, fault, handlers};

const SMALLEST_STACK: usize = 64 * KB;
const NORMAL_PRIORITY: i32 = 5;

struct Table {
    /// Those that are alive, by the value of their `eetop`.
    live: BTreeMap<i64, Live>,
    non_daemons: usize,
    started: u64,
    peak: usize,
    /// The controls of threads that have ended. None is ever freed, so a stale `eetop` is harmless.
    spare: Vec<Arc<Control>>,
}

struct Live {
    object: Global,
    daemon: bool,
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
                started: 0,
                peak: 0,
                spare: Vec::new(),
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

/// A control for [`attach`].
pub fn new_control() -> Arc<Control> {
    STATE.threads.table.lock().spare.pop().unwrap_or_default()
}

/// The control of a `java.lang.Thread` that is alive.
pub fn control_of(t: &Thread, object: Obj) -> Option<&'static Control> {
    // SAFETY: only `register` writes the field, and the control that it names is never freed.
    unsafe { (thread::EETOP.get(t, object) as *const Control).as_ref() }
}

/// In the order in which they were made.
pub fn live_threads(t: &Thread) -> Vec<Obj<'_>> {
    let mut threads: Vec<_> =
        STATE.threads.table.lock().live.values().map(|live| live.object.get(t)).collect();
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
    let Table { ref live, non_daemons, started, peak, .. } = *STATE.threads.table.lock();
    Counts { live: live.len(), daemons: live.len() - non_daemons, peak, started }
}

pub fn reset_peak() {
    let threads = &mut *STATE.threads.table.lock();
    threads.peak = threads.live.len();
}

/// Makes `object` alive.
fn register(t: &Thread, object: Obj, control: &Arc<Control>, daemon: bool) {
    std::mem::forget(control.clone());
    thread::EETOP.set(t, object, key(control));
    thread_fields::STATUS.set(t, object, Status::Runnable as i32);
    let live = Live { object: Global::new(t, object), daemon };
    let mut threads = STATE.threads.table.lock();
    threads.live.insert(key(control), live);
    threads.non_daemons += usize::from(!daemon);
    threads.started += 1;
    threads.peak = threads.peak.max(threads.live.len());
}

fn unregister(control: &Arc<Control>) {
    let mut threads = STATE.threads.table.lock();
    if threads.live.remove(&key(control)).is_some_and(|live| !live.daemon) {
        threads.non_daemons -= 1;
        STATE.threads.non_daemon_ended.notify_all();
    }
}

/// Makes the current OS thread a thread of the VM, as yet with no object.
pub fn attach(runtime: &'static Runtime, stack_size: usize, control: Arc<Control>) -> io::Result<Attached> {
    attach_on(runtime, java_stack(stack_size)?, control)
}

fn attach_on(runtime: &'static Runtime, stack: JavaStack, control: Arc<Control>) -> io::Result<Attached> {
    handlers::unblock_for_java();
    Thread::attach_on(runtime, stack, control).inspect(|t| fault::set_current(Some(t)))
}

fn java_stack(stack_size: usize) -> io::Result<JavaStack> {
    // Slots are twice as wide as most values, so this holds about as many frames as HotSpot's stack.
    JavaStack::reserve(2 * stack_size.clamp(SMALLEST_STACK, LARGEST_STACK))
}

/// [Finishes](finish) the current thread's object, if it has one, and takes the thread out of the VM.
pub fn detach(t: Attached) {
    finish(&t);
    fault::set_current(None);
    // The control's next owner starts with no permit.
    t.park(Some(Duration::ZERO), || false);
    STATE.threads.table.lock().spare.push(t.control().clone());
}

/// Stops all threads for good, and takes the current one out of the VM.
pub fn halt(t: Attached) {
    super::shutdown::stop_threads(&t);
    fault::set_current(None);
    std::mem::forget(t);
}

/// `Thread.start0`.
pub(super) fn start(t: &Thread, this: Obj) -> JResult<()> {
    let stack_size = usize::try_from(thread_fields::STACK_SIZE.get(t, this)).ok().filter(|&size| size > 0);
    let stack_size = stack_size.or(config().settings.stack_size).unwrap_or(DEFAULT_STACK);
    let (runtime, object, control) = (t.runtime(), Global::new(t, this), new_control());
    register(t, this, &control, thread_fields::DAEMON.get(t, this));
    let own_control = control.clone();
    let run = move |stack| {
        let t = attach_on(runtime, stack, own_control).unwrap_or_else(|error| {
            bromo_runtime::complain!("bromo: a new thread cannot find its stack: {error}");
            exit::at_once(1)
        });
        let this = object.get(&t);
        drop(object);
        t.set_object(Some(this));
        thread::NAME.get(&t, this).inspect(|&name| set_native_name(&t, this, name));
        let _left_pending = thread::RUN.call(&t, &[this.into()]);
        detach(t);
    };
    let spawn = |stack| os_thread(stack_size).spawn(move || run(stack));
    t.blocking(|| java_stack(stack_size).and_then(spawn)).map(drop).map_err(|_| {
        thread::EETOP.set(t, this, 0);
        thread_fields::STATUS.set(t, this, 0);
        unregister(&control);
        throw::out_of_memory(
            t,
            "unable to create native thread: possibly out of memory or process/resource limits reached",
        )
    })
}

/// Gives the current thread an object on which the constructor has run, but which is in no group's list yet.
pub fn make_object(t: &Thread, group: Obj, name: Option<&str>, daemon: bool) -> JResult<()> {
    let object = thread::CLASS.allocate(t)?;
    // On JDK 17 the constructor copies this from the current thread, which is this very object.
    thread_fields::PRIORITY.set(t, object, NORMAL_PRIORITY);
    t.set_object(Some(object));
    let (constructor, name) = match name {
        Some(name) => (&thread::NEW_NAMED, text::new_string(t, name)?.into()),
        None => (&thread::NEW_UNNAMED, Value::NULL),
    };
    upcall::call(t, constructor.get(t)?, &[object.into(), group.into(), name])
        .inspect_err(|_| t.set_object(None))?;
    thread_fields::DAEMON.set(t, object, daemon);
    register(t, object, t.control(), daemon);
    Ok(())
}

/// Gives an object to a thread that Java code did not start. With no `group` it joins the main one.
pub fn adopt(t: &Thread, group: Option<Obj>, name: Option<&str>, daemon: bool) -> JResult<()> {
    let group = group.map_or_else(|| main_group(t), |group| t.local(group));
    make_object(t, group, name, daemon)?;
    // Later groups keep no list of their threads.
    if Release::current() == Release::Jdk17 {
        thread_group::ADD.call(t, &[group.into(), t.object().into()])?;
    }
    Ok(())
}

/// Runs `work` on the current OS thread, as a daemon of the VM's own.
pub fn serve(
    runtime: &'static Runtime,
    name: &str,
    work: impl FnOnce(&Thread) -> JResult<()>,
) -> io::Result<()> {
    let t = attach(runtime, DEFAULT_STACK, new_control())?;
    let group = thread_group::PARENT.get(&t, main_group(&t));
    let _left_pending = adopt(&t, group, Some(name), true).and_then(|()| work(&t));
    detach(t);
    Ok(())
}

/// Ends the current thread's object: reports a pending exception as uncaught, and wakes those who join it.
pub fn finish(t: &Thread) {
    let uncaught = t.take_exception();
    let Some(object) = t.object() else { return };
    if uncaught.is_some()
        && thread::DISPATCH_UNCAUGHT_EXCEPTION.call(t, &[object.into(), uncaught.into()]).is_err()
    {
        let second = t.take_exception().map(|exception| exception.class().java_name()).unwrap_or_default();
        let name = thread::NAME.get(t, object).map(|name| text::to_string(t, name)).unwrap_or_default();
        bromo_runtime::complain!(
            "\nException: {second} thrown from the UncaughtExceptionHandler in thread \"{name}\""
        );
    }
    if let Some(uncaught) = uncaught {
        linkage::on_uncaught(t, uncaught);
    }
    if thread::EXIT.call(t, &[object.into()]).is_err() {
        t.take_exception();
    }
    monitor::enter(t, object);
    // Whoever joins the thread must find it gone from the counts.
    unregister(t.control());
    set_status(t, Status::Terminated);
    thread::EETOP.set(t, object, 0);
    fence(Ordering::SeqCst);
    monitor::notify(t, object, usize::MAX)
        .and_then(|()| monitor::exit(t, object))
        .expect("the monitor was entered");
    t.set_object(None);
}

/// Waits until every thread but the current one is a daemon.
pub fn await_non_daemons(t: &Thread) {
    let own = key(t.control());
    let others = |threads: &mut Table| {
        threads.non_daemons > usize::from(threads.live.get(&own).is_some_and(|live| !live.daemon))
    };
    t.blocking(|| STATE.threads.non_daemon_ended.wait_while(&mut STATE.threads.table.lock(), others));
}

fn main_group(t: &Thread) -> Obj<'_> {
    STATE.threads.main_group.get().expect("the main thread comes first").get(t)
}

/// The group that threads join unless they name another. Only the first call has an effect.
pub fn set_main_group(t: &Thread, group: Obj) {
    STATE.threads.main_group.get_or_init(|| Global::new(t, group));
}

/// Java code takes thread ids from it, through its address.
pub(super) fn next_id_counter() -> &'static AtomicI64 {
    &STATE.threads.next_id
}
