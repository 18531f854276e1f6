//! The mode of floating-point arithmetic, which native code that calls Java may have changed.

#![expect(unsafe_code)]

use std::arch::asm;

/// Round to nearest, keep subnormal numbers, and never trap.
const JAVA: u32 = 0x1f80;
/// The other bits of `MXCSR` only tell what has happened.
const CONTROL: u32 = 0xffc0;

/// Runs `work` in Java's mode.
#[inline(always)]
pub fn as_in_java<R>(work: impl FnOnce() -> R) -> R {
    let mut before = 0u32;
    // SAFETY: it only writes that variable.
    unsafe { asm!("stmxcsr [{}]", in(reg) &mut before, options(nostack, preserves_flags)) };
    let differs = before & CONTROL != JAVA;
    if differs {
        load(JAVA);
    }
    let result = work();
    if differs {
        load(before);
    }
    result
}

#[cold]
fn load(mode: u32) {
    // SAFETY: it is the mode that Rust expects, or the one that the native caller is to get back.
    unsafe { asm!("ldmxcsr [{}]", in(reg) &mode, options(nostack)) };
}
