//! The decision to compile.

use bromo_runtime::code::{Code, InsnIndex};
use bromo_runtime::{Thread, observe};

use crate::frame::Frame;

/// A code cache that is full may have room again later.
const HEAT_BEFORE_RETRY: i32 = 10_000;

/// Says whether a method that has become hot may have a better place for its frame now.
///
/// # Safety
/// The frame must be the newest, and run `code`.
#[cold]
#[inline(never)]
pub unsafe fn promote(t: &Thread, f: Frame, code: &'static Code) -> bool {
    // SAFETY: the caller's promise. Samples then find the place at which the compiler was asked.
    unsafe { f.fp.save(f.insn()) };
    if code.is_observed() {
        return true;
    }
    let compiler = t.runtime().compiler();
    let compiled = !code.method().is_observed() && compiler.is_some_and(|compiler| compiler.compile(code));
    if !compiled {
        code.cool(if compiler.is_some() { HEAT_BEFORE_RETRY } else { i32::MAX });
    }
    compiled
}

/// The body in which a frame goes on after [`promote`], and its place there.
///
/// # Safety
/// The frame must be the newest, and at its start or at a loop.
#[cold]
#[inline(never)]
pub unsafe fn move_up(t: &Thread, f: Frame) -> (&'static Code, InsnIndex) {
    // SAFETY: the caller's promise.
    unsafe {
        let (code, index) = f.place();
        if code.is_observed() { observe::release(t, f.fp, code, index) } else { (code, index) }
    }
}
