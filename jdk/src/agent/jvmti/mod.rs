//! The JVM Tool Interface, as far as `libinstrument` needs it.
//!
//! As in the JNI, its functions trust what C passes, apart from nulls.

#![expect(unsafe_code)]

mod classes;
mod environment;
mod error;
mod events;
mod pointers;
mod system;
mod table;

use bromo_runtime::Thread;
pub(super) use environment::native_prefixes;
pub(crate) use environment::new_environment;
pub(super) use error::{Error, Outcome};
pub(super) use events::{Hook, Subject, hooks, may_have_hooks, post_vm_init};

use crate::jni::env::Env;

/// Runs `work` in the VM, in the live phase. The handles that it makes are the caller's local references.
/// An exception that C has left pending stays, and one that `work` throws does not.
fn in_vm<T>(work: impl FnOnce(&Thread) -> Outcome<T>) -> Outcome<T> {
    let env = Env::current();
    if !super::is_live() {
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
    let _still_pending = pending.map(|pending| t.throw(pending));
    result
}
