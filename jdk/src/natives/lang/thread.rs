//! The natives of `java.lang.Thread`: states, interrupts, sleeping and parking.

use std::ffi::CString;
use std::sync::atomic::{Ordering, fence};
use std::time::Duration;

use bromo_runtime::object::allocate;
use bromo_runtime::thread::{Role, Stopped, stop_the_world};
use bromo_runtime::{Exception, JResult, Obj, Thread, throw};

use super::activity::{self, Activity};
use super::{backtrace, lifecycle, thread_fields, virtual_thread};
use crate::bind::known::{stack_trace_element, thread};
use crate::bind::{Ignored, Natives, Place, natives, nothing_to_register, text};

pub(super) static NATIVES: Natives = natives! {
    class "java/lang/Thread" {
        static "registerNatives" "()V" => nothing_to_register;
        static "currentThread" "()Ljava/lang/Thread;" => Thread::current as JVM_CurrentThread;
        static "yield" "()V" => yield_now as JVM_Yield;
        static "yield0" "()V" => yield_now;
        static "sleep" "(J)V" => sleep_millis;
        static "sleep0" "(J)V" => sleep_nanos;
        static "sleepNanos0" "(J)V" => sleep_nanos as JVM_SleepNanos;
        static "currentCarrierThread" "()Ljava/lang/Thread;" => Thread::object as JVM_CurrentCarrierThread;
        static "getNextThreadIdOffset" "()J" => next_id as JVM_GetNextThreadIdOffset;
        static "holdsLock" "(Ljava/lang/Object;)Z" => bromo_runtime::monitor::is_held_by as JVM_HoldsLock;
        static "getThreads" "()[Ljava/lang/Thread;" => all_threads as JVM_GetAllThreads;
        static "dumpThreads" "([Ljava/lang/Thread;)[[Ljava/lang/StackTraceElement;" => dump as JVM_DumpThreads;
        static "clearInterruptEvent" "()V" => clear_interrupt_event;
        "start0" "()V" => lifecycle::start as JVM_StartThread;
        "getStackTrace0" "()Ljava/lang/Object;" => stack_trace as JVM_GetStackTrace;
        "setCurrentThread" "(Ljava/lang/Thread;)V" => set_current;
        "interrupt0" "()V" => interrupt as JVM_Interrupt;
        "setPriority0" "(I)V" => set_priority as JVM_SetThreadPriority;
        "setNativeName" "(Ljava/lang/String;)V" => set_native_name as JVM_SetNativeThreadName;
        "stop0" "(Ljava/lang/Object;)V" => stop as JVM_StopThread;
        "suspend0" "()V" => suspend as JVM_SuspendThread;
        "resume0" "()V" => resume as JVM_ResumeThread;
    }
};

/// The values of `Thread.threadStatus`, which are made of the state bits of JVMTI.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Terminated = 0x2,
    Runnable = 0x5,
    Sleeping = 0xe1,
    Waiting = 0x191,
    WaitingTimed = 0x1a1,
    Parked = 0x291,
    ParkedTimed = 0x2a1,
    Blocked = 0x401,
}

pub fn set_status(t: &Thread, status: Status) {
    t.scope(|t| {
        if let Some(object) = t.object() {
            set_status_of(t, object, status);
        }
    });
}

pub fn set_status_of(t: &Thread, object: Obj, status: Status) {
    thread_fields::STATUS.set(t, object, status as i32);
}

pub fn with_status<R>(t: &Thread, status: Status, wait: impl FnOnce() -> R) -> R {
    set_status(t, status);
    let result = wait();
    set_status(t, Status::Runnable);
    result
}

pub fn is_interrupted(t: &Thread) -> bool {
    t.scope(|t| t.object().is_some_and(|object| thread::INTERRUPTED.get(t, object)))
}

/// Turns the current thread's interrupt, if it has one, into an `InterruptedException`.
pub fn check_interrupt(t: &Thread, message: Option<&str>) -> JResult<()> {
    t.throw_imposed()?;
    let Some(object) = t.object().filter(|&object| thread::INTERRUPTED.get(t, object)) else { return Ok(()) };
    thread::INTERRUPTED.set(t, object, false);
    fence(Ordering::SeqCst);
    Err(throw::named(t, "java/lang/InterruptedException", message, None))
}

pub fn timeout(t: &Thread, millis: i64) -> JResult<Duration> {
    let negative = |_| throw::new(t, Exception::IllegalArgument, "timeout value is negative");
    u64::try_from(millis).map(Duration::from_millis).map_err(negative)
}

/// `LockSupport.park`, for the current thread.
pub fn park(t: &Thread, timeout: Option<Duration>) {
    let status = if timeout.is_some() { Status::ParkedTimed } else { Status::Parked };
    with_status(t, status, || t.park(timeout, || is_interrupted(t)));
}

/// `LockSupport.unpark`, which does nothing to a thread that is not alive.
pub fn unpark(t: &Thread, thread: Obj) {
    if let Some(control) = lifecycle::control_of(t, thread) {
        control.unpark();
    }
}

/// Java code has set the flag. An interrupt also leaves a permit.
pub fn interrupt(t: &Thread, this: Obj) {
    if let Some(control) = lifecycle::control_of(t, this) {
        control.unpark();
        control.wake();
    }
}

fn set_current(t: &Thread, _: Ignored, thread: Obj) {
    t.set_current(thread);
}

/// Only Windows has such an event.
fn clear_interrupt_event(_: &Thread) {}

fn yield_now(t: &Thread) {
    t.blocking(std::thread::yield_now);
}

/// The address of the counter from which the library takes ids. It starts just after the main thread's id.
fn next_id(_: &Thread) -> *mut i64 {
    lifecycle::next_id_counter().as_ptr()
}

fn sleep_millis(t: &Thread, millis: i64) -> JResult<()> {
    sleep(t, timeout(t, millis)?)
}

/// The library has refused a negative time.
fn sleep_nanos(t: &Thread, nanos: i64) -> JResult<()> {
    sleep(t, Duration::from_nanos(nanos.max(0) as u64))
}

fn sleep(t: &Thread, time: Duration) -> JResult<()> {
    let began = activity::begin();
    if time.is_zero() {
        yield_now(t);
    } else {
        with_status(t, Status::Sleeping, || t.sleep(time, || is_interrupted(t)));
    }
    activity::end(t, began, Activity::Sleep(time));
    check_interrupt(t, Some("sleep interrupted"))
}

/// The scheduler is not told, since Linux lets only privileged processes raise a priority.
fn set_priority(t: &Thread, this: Obj, priority: i32) {
    thread_fields::PRIORITY.set(t, this, priority);
}

pub(super) fn set_native_name(t: &Thread, this: Obj, name: Obj) {
    // The name of a host's first thread is that of its process.
    if t.object() == Some(this) && rustix::thread::gettid() != rustix::process::getpid() {
        // The kernel keeps only its start.
        if let Ok(name) = CString::new(text::to_string(t, name)) {
            let _may_fail = rustix::thread::set_name(&name);
        }
    }
}

fn all_threads(t: &Thread) -> JResult<Obj<'_>> {
    thread::CLASS.array_of(t, lifecycle::program_threads(t), |t, thread| Ok(t.local(thread)))
}

/// The frames of each thread, or `None` for one that has ended or is not mounted.
fn traces(t: &Thread, threads: &[Option<Obj>]) -> Vec<Option<Vec<Place>>> {
    stop_the_world(t, |world| {
        let stopped: Vec<_> = world.threads().map(|thread| (thread.object(), thread)).collect();
        let trace = |&object: &Option<Obj>| {
            if virtual_thread::is_virtual(object?)
                && let Some((_, frames)) = stopped
                    .iter()
                    .filter_map(|entry| entry.1.carried())
                    .find(|carried| Some(carried.0) == object)
            {
                return Some(backtrace::visible(frames).map(|place| place.held(t)).collect());
            }
            // A thread that is not alive has no control.
            lifecycle::control_of(t, object?)?;
            let frames = stopped.iter().filter(|entry| entry.0 == object).flat_map(|entry| entry.1.frames());
            Some(backtrace::visible(frames).map(|place| place.held(t)).collect())
        };
        threads.iter().map(trace).collect()
    })
}

fn stack_trace<'t>(t: &'t Thread, this: Obj) -> JResult<Option<Obj<'t>>> {
    traces(t, &[Some(this)]).remove(0).map(|trace| backtrace::new_elements(t, &trace)).transpose()
}

fn dump<'t>(t: &'t Thread, threads: Obj) -> JResult<Obj<'t>> {
    let threads: Vec<_> = (0..threads.length()).map(|index| threads.ref_element(t, index)).collect();
    let traces = traces(t, &threads);
    let class = stack_trace_element::CLASS.get(t)?.array_class(t)?.array_class(t)?;
    let array = allocate::array(t, class, traces.len() as i32)?;
    for (index, trace) in traces.iter().enumerate() {
        array.set_ref_element(
            t,
            index,
            trace.as_ref().map(|trace| backtrace::new_elements(t, trace)).transpose()?,
        );
    }
    Ok(array)
}

/// Runs `act` on the thread of `object` at a safepoint, if it is alive.
fn with_stopped_thread(t: &Thread, object: Obj, act: impl Fn(Stopped)) {
    // A thread that has been started may not have joined the VM yet.
    while lifecycle::control_of(t, object).is_some() {
        let is_target = |thread: &Stopped| thread.object() == Some(object);
        if stop_the_world(t, |world| world.threads().find(is_target).map(&act)).is_some() {
            return;
        }
        yield_now(t);
    }
}

fn stop(t: &Thread, this: Obj, error: Obj) -> JResult<()> {
    with_stopped_thread(t, this, |thread| thread.impose(error));
    t.throw_imposed()
}

fn suspend(t: &Thread, this: Obj) -> JResult<()> {
    with_stopped_thread(t, this, |thread| thread.set_suspended(Role::Platform, true));
    await_holding(t);
    t.poll()
}

/// Waits until no suspended thread can run more bytecode. That includes the current one.
pub fn await_holding(t: &Thread) {
    const LONGEST_PAUSE: Duration = Duration::from_millis(2);
    let mut pause = Duration::from_micros(20);
    while stop_the_world(t, |world| world.threads().any(|thread| thread.has_yet_to_hold())) {
        t.suspendable(|| std::thread::sleep(pause));
        pause = (2 * pause).min(LONGEST_PAUSE);
    }
    t.hold_if_suspended();
}

fn resume(t: &Thread, this: Obj) {
    with_stopped_thread(t, this, |thread| thread.set_suspended(Role::Platform, false));
}
