//! The decision to compile.

use bromo_runtime::Thread;
use bromo_runtime::code::Code;

/// A code cache that is full may have room again later.
const HEAT_BEFORE_RETRY: i32 = 10_000;

/// Says whether a method that has become hot has compiled code now.
#[cold]
#[inline(never)]
pub fn promote(t: &Thread, code: &'static Code) -> bool {
    let compiler = t.runtime().compiler();
    let is_watched = code.method().traits().observed && t.runtime().active_observer().is_some();
    let compiled = !is_watched && compiler.is_some_and(|compiler| compiler.compile(code));
    if !compiled {
        code.cool(if compiler.is_some() { HEAT_BEFORE_RETRY } else { i32::MAX });
    }
    compiled
}
