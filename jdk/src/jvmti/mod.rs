//! The JVM Tool Interface, as far as the JDK's `libinstrument` needs it to run agents that are written in Java.
//!
//! As in the JNI, its functions trust what C passes, apart from nulls.

#![expect(unsafe_code)]

pub mod agents;
mod classes;
mod environment;
mod error;
mod events;
pub mod library;
mod pointers;
mod redefine;
mod state;
mod system;
mod table;
mod transform;

use std::ffi::c_void;

use bromo_runtime::Thread;
use error::{Error, Outcome};

use crate::bind::env::Env;
use crate::jni::ToolInterface;

pub(crate) struct Jvmti;

impl ToolInterface for Jvmti {
    fn new_environment(&self, version: i32) -> Option<*const c_void> {
        environment::new_environment(version)
    }

    fn native_prefixes(&self) -> Vec<Vec<u8>> {
        environment::native_prefixes()
    }
}

/// Runs `work` in the VM, in the live phase. The handles that it makes are the caller's local references.
/// An exception that C has left pending stays, and one that `work` throws does not.
fn in_vm<T>(work: impl FnOnce(&Thread) -> Outcome<T>) -> Outcome<T> {
    let env = Env::current();
    if !agents::is_live() {
        return Err(Error::WRONG_PHASE);
    }
    if !env.is_attached() {
        return Err(Error::UNATTACHED_THREAD);
    }
    // SAFETY: C has called a function of this interface, on a Java thread.
    unsafe { env.in_vm(|t| without_exceptions(t, || work(t))) }
}

/// As [`in_vm`], for work that gives C no reference.
fn in_scope<T>(work: impl FnOnce(&Thread) -> Outcome<T>) -> Outcome<T> {
    in_vm(|t| t.scope(work))
}

fn without_exceptions<T>(t: &Thread, work: impl FnOnce() -> T) -> T {
    let pending = t.take_exception();
    let result = work();
    t.take_exception();
    if let Some(pending) = pending {
        let _still_pending = t.throw(pending);
    }
    result
}
