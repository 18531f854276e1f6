//! The decision to compile.

use bromo_runtime::Thread;
use bromo_runtime::code::Code;

/// Says whether a method that has become hot has compiled code now.
#[cold]
#[inline(never)]
pub fn promote(t: &Thread, code: &'static Code) -> bool {
    let compiled = t.runtime().compiler().is_some_and(|compiler| compiler.compile(code));
    if !compiled {
        code.cool(i32::MAX);
    }
    compiled
}
