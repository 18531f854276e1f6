//! The JVM Tool Interface.
//!
//! As in the JNI, its functions trust what C passes, apart from nulls.

#![expect(unsafe_code)]

pub mod agents;
pub mod async_trace;
mod capabilities;
mod classes;
pub mod compiled;
mod environment;
mod error;
mod events;
mod execution;
mod extensions;
pub mod heap;
mod jni_table;
mod modules;
pub mod phase;
mod pointers;
mod raw_monitors;
pub mod redefine;
mod results;
mod state;
mod system;
mod table;
mod threads;
mod timers;
mod transform;

use std::ffi::{CStr, c_void};

use bromo_runtime::{ClassRef, Global, MethodRef, Obj, Thread, Value};
pub use classes::unloading::{has_unloaded, will_free};
use error::{Error, Outcome};
use events::Event;
use phase::Phase;
use results::Results;

use crate::bind::env::Env;
use crate::jni::{FieldId, Stage, ToolInterface};

pub(crate) struct Jvmti;

impl ToolInterface for Jvmti {
    fn new_environment(&self, version: i32) -> Option<*const c_void> {
        environment::new_environment(version)
    }

    fn native_prefixes(&self) -> Vec<Vec<u8>> {
        environment::native_prefixes()
    }

    fn will_access(&self, t: &Thread, field: FieldId, object: Option<Obj>, value: Option<Value>) {
        execution::post_native_access(t, field, object, value);
    }

    fn stage(&self) -> Stage {
        match phase::current() {
            Phase::OnLoad => Stage::LoadingAgents,
            Phase::Primordial | Phase::EarlyStart | Phase::Start => Stage::Booting,
            Phase::Live | Phase::Dead => Stage::Running,
        }
    }

    fn find_in_agents(&self, t: &Thread, symbol: &CStr) -> Option<*const ()> {
        agents::find_symbol(t, symbol)
    }

    fn will_bind(&self, t: &Thread, method: MethodRef, function: *const ()) -> *const () {
        classes::events::bind(t, method, function)
    }
}

pub fn has_defined(t: &Thread, class: ClassRef) {
    classes::events::post(t, Event::ClassLoad, class);
}

pub fn has_prepared(t: &Thread, class: ClassRef) {
    classes::events::post(t, Event::ClassPrepare, class);
}

/// Runs `work` in the VM, in one of `phases`. The handles that it makes are the caller's local references.
/// An exception that C has left pending stays, and one that `work` throws does not.
fn enter<T>(phases: &[Phase], work: impl FnOnce(&Thread) -> Outcome<T>) -> Outcome<T> {
    phase::require(phases)?;
    let env = Env::current();
    // SAFETY: the thread is attached. It runs only in a callback that has the world stopped, and must not enter again.
    if !env.is_attached() || unsafe { env.thread() }.is_running() {
        return Err(Error::UNATTACHED_THREAD);
    }
    // SAFETY: C has called a function of this interface, on a Java thread.
    unsafe { env.in_vm(|t| without_exceptions(t, || work(t))) }
}

/// As [`enter`], for work that gives C references. The reserve of handles is enough for all threads or classes.
fn enter_to_give(phases: &[Phase], work: impl FnOnce(&Thread, &Results) -> Outcome) -> Outcome {
    enter(phases, |t| {
        if t.has_room_for_handles(0) { Results::collect(t, work) } else { Err(Error::OUT_OF_MEMORY) }
    })
}

/// As [`enter_to_give`], for a function of the live phase.
fn in_vm(work: impl FnOnce(&Thread, &Results) -> Outcome) -> Outcome {
    enter_to_give(phase::LIVE, work)
}

/// As [`in_vm`], for work that gives C no reference.
fn in_scope<T>(work: impl FnOnce(&Thread) -> Outcome<T>) -> Outcome<T> {
    enter(phase::LIVE, |t| t.scope(work))
}

/// As [`in_vm`], for a function of the start and the live phase.
fn in_vm_from_start(work: impl FnOnce(&Thread, &Results) -> Outcome) -> Outcome {
    enter_to_give(phase::START_OR_LIVE, work)
}

/// As [`in_scope`], for a function of the start and the live phase.
fn in_scope_from_start<T>(work: impl FnOnce(&Thread) -> Outcome<T>) -> Outcome<T> {
    enter(phase::START_OR_LIVE, |t| t.scope(work))
}

fn without_exceptions<T>(t: &Thread, work: impl FnOnce() -> T) -> T {
    // A handle would stay behind, below those that `work` gives to C.
    let pending = t.scope(|t| t.take_exception().map(|pending| Global::new(t, pending)));
    let result = work();
    t.scope(|t| {
        t.take_exception();
        if let Some(pending) = pending {
            let _still_pending = t.throw(pending.get(t));
        }
    });
    result
}
