//! The mode of floating-point arithmetic, which native code that calls Java may have changed.

use crate::arch::float_mode::FloatMode;

/// Runs `work` in Java's mode, and then restores the caller's. Setting the mode is slow, so it is only read if it is
/// right already.
///
/// [`upcall::call`](super::upcall::call) does this for the Java code that it runs. A function that C calls needs it
/// around any other floating-point arithmetic.
#[inline(always)]
pub fn as_in_java<R>(work: impl FnOnce() -> R) -> R {
    let before = FloatMode::current();
    let differs = !before.is_java();
    if differs {
        // SAFETY: it is the mode that Rust assumes.
        unsafe { FloatMode::JAVA.install() };
    }
    let result = work();
    if differs {
        // SAFETY: it is the mode that the native caller had.
        unsafe { before.install() };
    }
    result
}
