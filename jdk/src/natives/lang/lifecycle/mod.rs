//! How a thread gets its `java.lang.Thread`, runs and ends.

mod cpu_time;
mod table;

use std::io;
use std::sync::Arc;
use std::sync::atomic::{Ordering, fence};
use std::time::Duration;

use bromo_runtime::gc::ceiling;
use bromo_runtime::memory::KB;
use bromo_runtime::stack::upcall;
use bromo_runtime::thread::{Attached, Control, JavaStack, Role, Transition};
use bromo_runtime::{Global, JResult, Obj, Runtime, Thread, Value, monitor, throw};

use crate::bind::known::{thread, thread_group};
use crate::bind::text;
use crate::config::{Release, config};
use crate::natives::lang::activity::{self, Activity};
use crate::natives::lang::thread::{Status, set_native_name, set_status};
use crate::natives::lang::{thread_events, thread_fields, virtual_thread};
use crate::natives::linkage;
use crate::os::thread::{DEFAULT_STACK, LARGEST_STACK, os_thread};
use crate::os::{exit, fault, handlers, sample_timers};

pub use cpu_time::cpu_time;
pub(crate) use table::Threads;
pub(super) use table::next_id_counter;
pub use table::{
    Counts, age, await_non_daemons, control_of, counts, live_threads, main_group, new_control,
    program_threads, reset_peak, set_main_group, watch_counts,
};
use table::{Kind, recycle_control, register, unregister};

const MIN_STACK: usize = 64 * KB;
/// About the memory that a busy thread takes.
const USUAL_THREAD: usize = 256 * KB;
pub const NORMAL_PRIORITY: i32 = 5;

/// Makes the current OS thread a thread of the VM, as yet with no object.
pub fn attach(runtime: &'static Runtime, stack_size: usize, control: Arc<Control>) -> io::Result<Attached> {
    attach_on(runtime, java_stack(stack_size)?, control)
}

fn attach_on(runtime: &'static Runtime, stack: JavaStack, control: Arc<Control>) -> io::Result<Attached> {
    handlers::unblock_for_java();
    let t = Thread::attach_on(runtime, stack, control)?;
    fault::set_current(Some(&t));
    sample_timers::add(&t);
    Ok(t)
}

fn java_stack(stack_size: usize) -> io::Result<JavaStack> {
    // Slots are twice as wide as most values, so this holds about as many frames as HotSpot's stack.
    JavaStack::reserve(2 * stack_size.clamp(MIN_STACK, LARGEST_STACK))
}

/// [Finishes](finish) the current thread's object, if it has one, and takes the thread out of the VM.
pub fn detach(t: Attached) {
    finish(&t);
    leave(t);
}

/// Takes the current thread out of the VM, and runs no Java code. To drop it would leave it to the signal handlers, freed.
pub fn leave(t: Attached) {
    fault::set_current(None);
    // The control's next owner starts with no permit.
    t.park(Some(Duration::ZERO), || false);
    // Threads are found by their controls, so this one must be gone before another can have it.
    let control = t.control().clone();
    drop(t);
    sample_timers::remove(control.os_id());
    recycle_control(control);
}

/// Stops all threads for good, and takes the current one out of the VM.
pub fn halt(t: Attached) {
    super::shutdown::stop_threads(&t);
    fault::set_current(None);
    std::mem::forget(t);
}

/// `Thread.start0`.
pub(super) fn start(t: &Thread, this: Obj) -> JResult<()> {
    let kind = if virtual_thread::is_bound(this) {
        Kind::Unlisted
    } else {
        Kind::of_program(thread_fields::DAEMON.get(t, this))
    };
    spawn(t, this, kind, |t, this| {
        let _left_pending = thread::RUN.call(t, &[this.into()]);
    })
}

/// Starts a thread that is new, as a daemon of a native agent, to run `body` in place of its `run`.
pub fn start_for_agent(t: &Thread, this: Obj, body: impl FnOnce(&Thread) + Send + 'static) -> JResult<()> {
    thread_fields::DAEMON.set(t, this, true);
    spawn(t, this, Kind::Unlisted, |t, _| body(t))
}

fn spawn(t: &Thread, this: Obj, kind: Kind, body: impl FnOnce(&Thread, Obj) + Send + 'static) -> JResult<()> {
    let stack_size = usize::try_from(thread_fields::STACK_SIZE.get(t, this)).ok().filter(|&size| size > 0);
    let stack_size = stack_size.or(config().settings.stack_size).unwrap_or(DEFAULT_STACK);
    let runtime = t.runtime();
    let object = Global::new(t, this);
    let control = new_control();
    register(t, this, &control, kind);
    let own_control = control.clone();
    let trace = activity::will_start(t, this);
    let run = move |stack| {
        let t = attach_on(runtime, stack, own_control).unwrap_or_else(|error| {
            bromo_runtime::complain!("bromo: a new thread cannot find its stack: {error}");
            exit::at_once(1)
        });
        let this = object.get(&t);
        drop(object);
        t.set_object(Some(this));
        if let Some(name) = thread::NAME.get(&t, this) {
            set_native_name(&t, this, name);
        }
        activity::post(&t, Activity::Start { trace });
        thread_events::started(&t);
        body(&t, this);
        detach(t);
    };
    let spawn = |stack| os_thread(stack_size).spawn(move || run(stack));
    if !ceiling::admits(t, USUAL_THREAD) || t.blocking(|| java_stack(stack_size).and_then(spawn)).is_err() {
        thread::EETOP.set(t, this, 0);
        thread_fields::STATUS.set(t, this, 0);
        unregister(&control);
        return Err(throw::out_of_memory(
            t,
            "unable to create native thread: possibly out of memory or process/resource limits reached",
        ));
    }
    Ok(())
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
    if let Err(thrown) = upcall::call(t, constructor.get(t)?, &[object.into(), group.into(), name]) {
        t.set_object(None);
        return Err(thrown);
    }
    thread_fields::DAEMON.set(t, object, daemon);
    register(t, object, t.control(), Kind::of_program(daemon));
    Ok(())
}

/// Gives an object to a thread that Java code did not start. With no `group` it joins the main one.
pub fn adopt(t: &Thread, group: Option<Obj>, name: Option<&str>, daemon: bool) -> JResult<()> {
    let group = group.map_or_else(|| main_group(t), |group| t.local(group));
    let join = || {
        make_object(t, group, name, daemon)?;
        // Later groups keep no list of their threads.
        if Release::current() == Release::Jdk17 {
            thread_group::ADD.call(t, &[group.into(), t.object().into()])?;
        }
        Ok(())
    };
    t.set_transition(Transition::Attach, true);
    let outcome: JResult<()> = join();
    t.set_transition(Transition::Attach, false);
    outcome?;
    activity::post(t, Activity::Start { trace: 0 });
    thread_events::started(t);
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
    thread_events::will_end(t);
    activity::will_end(t);
    t.hold_if_suspended();
    t.set_transition(Transition::Exit, true);
    monitor::enter(t, object);
    // Whoever joins the thread must find it gone from the counts.
    unregister(t.control());
    set_status(t, Status::Terminated);
    thread::EETOP.set(t, object, 0);
    fence(Ordering::SeqCst);
    monitor::notify(t, object, usize::MAX)
        .and_then(|()| monitor::exit(t, object))
        .expect("the monitor was entered");
    thread_events::forget(t, object);
    t.set_object(None);
    // The OS thread may get another object.
    t.set_suspended(Role::Platform, false);
    t.set_transition(Transition::Exit, false);
}
