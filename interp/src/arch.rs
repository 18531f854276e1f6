//! The interpreter's inline assembly.

/// Emits nothing, but keeps the compiler from turning the branch that leads here into a conditional move.
#[inline(always)]
pub fn keep_branch() {
    // SAFETY: it has no instructions.
    unsafe { std::arch::asm!("", options(nomem, nostack, preserves_flags)) }
}

/// Emits no instruction, but writes down the name of the register in which the compiler has put `value`.
#[inline(always)]
pub fn note_register(value: usize) {
    // SAFETY: it has no instructions.
    unsafe {
        std::arch::asm!(
            ".pushsection bromo_register, \"aR\", @progbits\n.asciz \"{}\"\n.popsection",
            in(reg) value,
            options(nomem, nostack, preserves_flags),
        )
    }
}

/// The number that the register of [`note_register`] has in machine code.
pub fn noted_register() -> Option<usize> {
    const NAMES: &str = "rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15";
    unsafe extern "C" {
        static __start_bromo_register: std::ffi::c_char;
    }
    // SAFETY: the linker puts that symbol before the names.
    let noted = unsafe { std::ffi::CStr::from_ptr(&raw const __start_bromo_register) };
    NAMES.split(' ').position(|name| name.as_bytes() == noted.to_bytes())
}
