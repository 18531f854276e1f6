//! The way from a C function pointer that is made at run time to a Rust function.
//!
//! The pointer is that of a thunk, which puts the address of its data in `r10` and jumps to [`entry`].

use std::arch::naked_asm;
use std::mem::{MaybeUninit, offset_of};

use bromo_runtime::memory::Address;

use super::call::{REGISTERS, ResultRegister, ResultWords};

pub const THUNK_SIZE: usize = 32;

/// The code of a thunk. It may be put at any address.
pub fn thunk(data: Address, entry: Address) -> [u8; THUNK_SIZE] {
    const MOV_R10: &[u8] = &[0x49, 0xba];
    const MOV_R11: &[u8] = &[0x49, 0xbb];
    const JMP_R11: &[u8] = &[0x41, 0xff, 0xe3];
    let instructions = [MOV_R10, &data.0.to_le_bytes(), MOV_R11, &entry.0.to_le_bytes(), JMP_R11].concat();
    let mut code = [0; THUNK_SIZE];
    code[..instructions.len()].copy_from_slice(&instructions);
    code
}

/// What [`entry`] calls.
pub trait Handler {
    type Data;

    /// # Safety
    /// `frame` must hold the arguments of a call of the thunk that has `data`.
    unsafe extern "C" fn run(data: &Self::Data, frame: *mut Frame);
}

/// The arguments of one call, and room for its results.
#[repr(C, align(16))]
pub struct Frame {
    registers: [u64; REGISTERS],
    results: [MaybeUninit<u64>; size_of::<ResultWords>() / 8],
    stack: *const u64,
}

impl Frame {
    /// `index` counts through the integer registers that take arguments, and on through the vector ones.
    #[inline]
    pub fn register(&self, index: u8) -> u64 {
        self.registers[usize::from(index)]
    }

    /// # Safety
    /// The caller of the thunk must have passed that word on the stack.
    #[inline]
    pub unsafe fn stack_word(&self, index: u8) -> u64 {
        // SAFETY: the caller's promise.
        unsafe { self.stack.add(index.into()).read() }
    }

    #[inline]
    pub fn set_result(&mut self, register: ResultRegister, word: u64) {
        self.results[register as usize].write(word);
    }

    /// For a function with no result in registers. If it has written a struct to memory, it must return the address,
    /// which was its first argument.
    #[inline]
    pub fn set_result_in_memory(&mut self) {
        self.set_result(ResultRegister::Rax, self.registers[0]);
    }
}

/// Saves the arguments of a C function in a [`Frame`], runs the handler, and returns the results that it has set.
///
/// # Safety
/// Only a [`thunk`] whose data is the handler's may jump here.
#[unsafe(naked)]
pub unsafe extern "C" fn entry<H: Handler>() {
    naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "sub rsp, {size}",
        "mov [rsp], rdi",
        "mov [rsp + 8], rsi",
        "mov [rsp + 16], rdx",
        "mov [rsp + 24], rcx",
        "mov [rsp + 32], r8",
        "mov [rsp + 40], r9",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "movq qword ptr [rsp + 48 + 8 * \\n], xmm\\n",
        ".endr",
        "lea rax, [rbp + 16]",
        "mov [rsp + {stack}], rax",
        "mov rdi, r10",
        "mov rsi, rsp",
        "call {run}",
        "mov rax, [rsp + {results}]",
        "mov rdx, [rsp + {results} + 8]",
        "movq xmm0, qword ptr [rsp + {results} + 16]",
        "movq xmm1, qword ptr [rsp + {results} + 24]",
        "leave",
        ".cfi_def_cfa rsp, 8",
        "ret",
        ".cfi_endproc",
        size = const size_of::<Frame>(),
        results = const offset_of!(Frame, results),
        stack = const offset_of!(Frame, stack),
        run = sym H::run,
    )
}
