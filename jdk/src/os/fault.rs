//! Faults of Java code: an access through null in optimised code, and one beyond the end of a mapped file.
//!
//! For the second, the handler skips the access, and the thread throws an `InternalError` at its next call or turn of
//! a loop. Only compiled methods and the accesses of [`shared`] are written to allow that. Anywhere else it is a crash.

#![expect(unsafe_code)]

use std::cell::Cell;
use std::ffi::c_int;
use std::ptr;

use bromo_runtime::memory::PAGE;
use bromo_runtime::stack::sample;
use bromo_runtime::{Thread, shared};

use crate::arch::signal::Context;

thread_local! {
    /// A signal handler has no other way to its thread.
    static CURRENT: Cell<*const Thread> = const { Cell::new(ptr::null()) };
}

/// Names the current OS thread's Java thread, until this is called with `None` before that one is dropped.
pub fn set_current(t: Option<&Thread>) {
    CURRENT.set(t.map_or(ptr::null(), ptr::from_ref));
    super::thread_key::set(t);
}

/// Whether the current OS thread is a Java thread.
pub fn has_current() -> bool {
    !CURRENT.get().is_null()
}

/// Whether the current OS thread is a Java thread that is in the VM.
pub fn is_running() -> bool {
    with_current(Thread::is_running) == Some(true)
}

/// `None` if the current OS thread is no Java thread.
pub fn with_current<R>(work: impl FnOnce(&Thread) -> R) -> Option<R> {
    // SAFETY: the thread is this OS thread's, and is forgotten before it is dropped.
    unsafe { CURRENT.get().as_ref() }.map(work)
}

/// Says whether the signal is such a fault. If so, the context now says where the thread goes on.
pub(super) fn recover(signal: c_int, info: &libc::siginfo_t, context: &mut Context) -> bool {
    // SAFETY: the field is only a number.
    let address = unsafe { info.si_addr() } as usize;
    if let Some(next) = sample::after_fault(context.pc()).filter(|_| info.si_code > 0) {
        context.set_pc(next);
        return true;
    }
    if signal == libc::SIGBUS && info.si_code == libc::BUS_ADRERR && super::counters_file::recover(address) {
        return true;
    }
    let has_recovered = with_current(|t| match signal {
        // A signal that a process has sent has a code of zero or less.
        libc::SIGSEGV => info.si_code > 0 && address < 2 * PAGE && throw_null(t, context),
        libc::SIGBUS => info.si_code == libc::BUS_ADRERR && skip_access(t, context),
        _ => false,
    });
    has_recovered == Some(true)
}

/// Says whether the instruction that has faulted is an implicit null check.
fn throw_null(t: &Thread, context: &mut Context) -> bool {
    let Some(code_map) = t.runtime().code_map() else { return false };
    let Some(next) = code_map.after_null_fault(context.pc()) else { return false };
    context.set_pc(next);
    true
}

/// Says whether the instruction that has faulted is one that may be skipped.
fn skip_access(t: &Thread, context: &mut Context) -> bool {
    let pc = context.pc();
    if let Some(next) = shared::after_fault(pc) {
        context.set_pc(next);
    } else {
        // Of what a compiled method touches, only the addresses that it has for `Unsafe` can lie in a program's file.
        let Some(code_map) = t.runtime().code_map() else { return false };
        // SAFETY: this thread has faulted at that instruction.
        let Some((next, loaded)) = (unsafe { code_map.after_memory_fault(pc) }) else { return false };
        // The optimiser counts on the range of a narrow load, for instance to drop a bounds check.
        if let Some(register) = loaded {
            context.clear_register(register);
        }
        context.set_pc(next);
    }
    t.note_memory_fault();
    true
}
