//! The interpreter's inline assembly.

/// Emits nothing, but keeps the compiler from turning the branch that leads here into a conditional move.
#[inline(always)]
pub fn keep_branch() {
    // SAFETY: it has no instructions.
    unsafe { std::arch::asm!("", options(nomem, nostack, preserves_flags)) }
}
