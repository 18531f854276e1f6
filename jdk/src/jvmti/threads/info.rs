//! Which threads there are, and their states and attributes.

use bromo_runtime::thread::{Role, Stopped};
use bromo_runtime::{Obj, Thread};

use super::Target;
use crate::bind::env::JObject;
use crate::bind::known::{known, thread};
use crate::bind::text;
use crate::jvmti::capabilities::Capability;
use crate::jvmti::environment::Environment;
use crate::jvmti::pointers::{Out, Reference, give_list, give_text};
use crate::jvmti::{Error, Outcome, in_scope, in_vm, in_vm_from_start};
use crate::natives::lang::thread::Status;
use crate::natives::lang::{lifecycle, thread_fields, virtual_thread};

known! {
    attributes = "java/lang/Thread" {
        fields {
            CONTEXT_LOADER: Ref = "contextClassLoader",
        }
    }
    constants = "java/lang/Thread$Constants" {
        statics {
            VIRTUAL_GROUP: Ref = "VTHREAD_GROUP",
        }
    }
}

/// The bits of a state that no [`Status`] has alone.
pub(super) const ALIVE: i32 = 0x1;
const SUSPENDED: i32 = 0x10_0000;
const INTERRUPTED: i32 = 0x20_0000;
const IN_NATIVE: i32 = 0x40_0000;
/// A carrier waits indefinitely for its virtual thread.
const CARRYING: i32 = 0x91;

/// The bits of its [`Status`], or zero if it is new. A mounted thread keeps them in its carrier.
pub(super) fn status_of(t: &Thread, target: Target, os_thread: Option<&Stopped>) -> i32 {
    let object = target.object();
    match os_thread {
        Some(os_thread) if os_thread.role() != target.role() => CARRYING,
        _ if !target.has_continuation() => thread_fields::STATUS.get(t, object),
        Some(carrier) => carrier.object().map_or(0, |carrier| thread_fields::STATUS.get(t, carrier)),
        None if virtual_thread::has_ended(t, object) => Status::Terminated as i32,
        None => virtual_thread::status(t, object).map_or(0, |status| status as i32),
    }
}

fn bit_if(bit: i32, condition: bool) -> i32 {
    if condition { bit } else { 0 }
}

/// The world must be stopped.
pub(super) fn state_of(t: &Thread, target: Target, os_thread: Option<&Stopped>) -> i32 {
    let status = status_of(t, target, os_thread);
    if status & ALIVE == 0 {
        return status;
    }
    // A carrier's flag is a copy of its virtual thread's.
    let is_interrupted = status != CARRYING && thread::INTERRUPTED.get(t, target.object());
    let is_in_native = status == Status::Runnable as i32 && os_thread.is_some_and(Stopped::is_in_native);
    status
        | bit_if(SUSPENDED, target.is_suspended(os_thread))
        | bit_if(INTERRUPTED, is_interrupted)
        | bit_if(IN_NATIVE, is_in_native)
}

pub extern "C" fn state(_: &Environment, thread: Reference, result: Out<i32>) -> Outcome {
    in_scope(|t| {
        result.check()?;
        let target = Target::in_any_state(t, &thread)?;
        if !target.is_current() {
            return result.set(Target::stop_all(t, &[target], |world| {
                state_of(t, target, target.find(world).as_ref())
            }));
        }
        let status = t.object().map_or(0, |platform| thread_fields::STATUS.get(t, platform));
        result.set(status | bit_if(INTERRUPTED, thread::INTERRUPTED.get(t, target.object())))
    })
}

pub extern "C" fn current(_: &Environment, result: Out<JObject>) -> Outcome {
    in_vm_from_start(|t, results| result.set(results.add(t.current())))
}

pub extern "C" fn all(_: &Environment, count: Out<i32>, list: Out<*mut JObject>) -> Outcome {
    in_vm(|t, results| {
        give_list(&results.add_all(Target::all(t).into_iter().map(|it| it.object())), count, list)
    })
}

/// A `jvmtiThreadInfo`.
#[repr(C)]
pub struct ThreadInfo {
    name: *mut u8,
    priority: i32,
    is_daemon: bool,
    group: JObject,
    context_loader: JObject,
}

pub(super) fn give_name(t: &Thread, name: Obj) -> Outcome<*mut u8> {
    t.scope(|t| give_text(text::to_mutf8(t, name).as_bytes()))
}

pub extern "C" fn describe(_: &Environment, thread: Reference, result: Out<ThreadInfo>) -> Outcome {
    in_vm(|t, results| {
        result.check()?;
        let target = Target::in_any_state(t, &thread)?;
        let object = target.object();
        let (priority, is_daemon, group) = if target.is_virtual() {
            (lifecycle::NORMAL_PRIORITY, true, constants::VIRTUAL_GROUP.get(t)?)
        } else {
            (
                thread_fields::PRIORITY.get(t, object),
                thread_fields::DAEMON.get(t, object),
                thread_fields::group(t, object),
            )
        };
        result.set(ThreadInfo {
            // A thread that attaches has no name until its constructor has run.
            name: thread::NAME.get(t, object).map_or_else(|| give_text(""), |name| give_name(t, name))?,
            priority,
            is_daemon,
            group: results.add(group.filter(|_| !target.has_ended())),
            context_loader: results.add(attributes::CONTEXT_LOADER.get(t, object)),
        })
    })
}

/// The extension `GetVirtualThread`. Null stands for the current carrier.
pub extern "C" fn virtual_thread(env: &Environment, carrier: Reference, result: Out<JObject>) -> Outcome {
    in_vm(|t, results| {
        env.require(Capability::SupportVirtualThreads)?;
        result.check()?;
        if carrier.is_null() {
            return result.set(results.add(t.current().filter(|&thread| virtual_thread::is_virtual(thread))));
        }
        let carrier = Target::named(t, &carrier)?;
        if carrier.is_virtual() {
            return Err(Error::INVALID_THREAD);
        }
        let carried = carrier.stop(|_, os_thread| {
            Ok(os_thread
                .filter(|os_thread| os_thread.role() == Role::Virtual)
                .and_then(|it| it.java_thread()))
        })?;
        result.set(results.add(carried.filter(|&thread| virtual_thread::is_virtual(thread))))
    })
}

/// The extension `GetCarrierThread`.
pub extern "C" fn carrier_thread(env: &Environment, thread: Reference, result: Out<JObject>) -> Outcome {
    in_vm(|t, results| {
        env.require(Capability::SupportVirtualThreads)?;
        result.check()?;
        let target = Target::in_any_state(t, &thread)?;
        if !target.has_continuation() {
            return Err(Error::INVALID_THREAD);
        }
        if target.is_current() {
            return result.set(results.add(t.object()));
        }
        result.set(results.add(Target::stop_all(t, &[], |world| target.find(world)?.object())))
    })
}
