//! Calling a C function with any arguments, by the System V convention for x86-64.

use std::arch::{asm, naked_asm};

use bromo_runtime::memory::Address;

// The words of a call are the integer registers, the vector registers and then the stack.
pub(crate) const INTEGER_REGISTERS: usize = 6;

pub(crate) const VECTOR_REGISTERS: usize = 8;

pub(crate) const REGISTERS: usize = INTEGER_REGISTERS + VECTOR_REGISTERS;

/// Both registers in which C may return a result, for when its type is not known.
#[repr(C)]
pub(crate) struct Registers {
    pub integer: u64,
    pub floating: f64,
}

/// A register in which a function may return a part of a struct.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum ResultRegister {
    Rax,
    Rdx,
    Xmm0,
    Xmm1,
}

/// What each [`ResultRegister`] holds, in their order.
pub(crate) type ResultWords = [u64; 4];

/// # Safety
/// `words` must have a word for each register and `stack_words` more, and those must fit the function's signature.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn call_c(function: usize, words: *const u64, stack_words: usize) -> Registers {
    naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "mov r11, rdi",
        "mov r10, rsi",
        // The stack must be aligned to 16 bytes after the last push.
        "test dl, 1",
        "jz 3f",
        "push rax",
        "2:",
        "push qword ptr [r10 + 8 * rdx + {last_register}]",
        "dec rdx",
        "3:",
        "test rdx, rdx",
        "jnz 2b",
        "mov rdi, [r10]",
        "mov rsi, [r10 + 8]",
        "mov rdx, [r10 + 16]",
        "mov rcx, [r10 + 24]",
        "mov r8, [r10 + 32]",
        "mov r9, [r10 + 40]",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "movq xmm\\n, qword ptr [r10 + 48 + 8 * \\n]",
        ".endr",
        "mov eax, 8",
        "call r11",
        "leave",
        ".cfi_def_cfa rsp, 8",
        "ret",
        ".cfi_endproc",
        last_register = const 8 * (REGISTERS - 1),
    )
}

/// [`call_c`], with all the registers in which there may be a result.
///
/// # Safety
/// As for [`call_c`].
#[inline(always)]
pub(crate) unsafe fn call_c_for_all_results(
    function: Address,
    words: *const u64,
    stack_words: usize,
) -> ResultWords {
    let (rax, rdx, xmm0, xmm1);
    // SAFETY: the caller vouches for the function, and this is a call by the C convention.
    unsafe {
        asm!(
            "call {call_c}",
            call_c = sym call_c,
            in("rdi") function.0,
            in("rsi") words,
            inout("rdx") stack_words as u64 => rdx,
            lateout("rax") rax,
            lateout("xmm0") xmm0,
            lateout("xmm1") xmm1,
            clobber_abi("C"),
        );
    }
    [rax, rdx, xmm0, xmm1]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_reach_registers_and_the_stack_in_order() {
        extern "C" fn digits(
            a: u64,
            b: u64,
            c: u64,
            d: u64,
            e: u64,
            f: u64,
            x: f64,
            g: u64,
            h: u64,
            i: u64,
        ) -> f64 {
            [a, b, c, d, e, f, g, h, i].iter().fold(0, |number, digit| number * 10 + digit) as f64 + x
        }
        let words = [1, 2, 3, 4, 5, 6, 0.5f64.to_bits(), 0, 0, 0, 0, 0, 0, 0, 7, 8, 9, 0];
        for stack_words in [3, 4] {
            // SAFETY: the words follow the function's signature.
            let result = unsafe { call_c(digits as *const () as usize, words.as_ptr(), stack_words) };
            assert_eq!(result.floating, 123_456_789.5);
        }
    }
}
