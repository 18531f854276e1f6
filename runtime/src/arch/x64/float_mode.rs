//! `MXCSR`, which controls SSE and AVX arithmetic.

use std::arch::asm;

#[derive(Clone, Copy)]
pub struct FloatMode(u32);

impl FloatMode {
    /// Round to nearest, keep subnormal numbers, and never trap.
    pub const JAVA: FloatMode = FloatMode(0x1f80);
    /// The other bits are status flags.
    const CONTROL_BITS: u32 = 0xffc0;

    #[inline(always)]
    pub fn current() -> FloatMode {
        let mut bits = 0u32;
        // SAFETY: it only writes that variable.
        unsafe { asm!("stmxcsr [{}]", in(reg) &mut bits, options(nostack, preserves_flags)) };
        FloatMode(bits)
    }

    #[inline(always)]
    pub fn is_java(self) -> bool {
        self.0 & FloatMode::CONTROL_BITS == FloatMode::JAVA.0
    }

    /// # Safety
    /// Rust assumes Java's mode. Any other must be the one that a native caller is about to get back.
    #[cold]
    pub unsafe fn install(self) {
        // SAFETY: the caller's promise.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &self.0, options(nostack)) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stack::float_mode::as_in_java;

    #[test]
    fn a_native_caller_s_mode_is_replaced_and_restored() {
        const FLUSH_TO_ZERO: u32 = 1 << 15;
        let control = || FloatMode::current().0 & FloatMode::CONTROL_BITS;
        let native = FloatMode(FloatMode::JAVA.0 | FLUSH_TO_ZERO);
        // SAFETY: no floating-point arithmetic runs until Java's mode is back.
        let seen = unsafe {
            native.install();
            let seen = [as_in_java(control), control()];
            FloatMode::JAVA.install();
            seen
        };
        assert_eq!(seen, [FloatMode::JAVA.0, native.0]);
    }
}
