//! What the JDK's foreign linker means by the type and the index of a `VMStorage`.

use super::call::{INTEGER_REGISTERS, ResultRegister, VECTOR_REGISTERS};

// The types of storage.
const INTEGER: i8 = 0;
const VECTOR: i8 = 1;
const STACK: i8 = 3;
const PLACEHOLDER: i8 = 4;

// Integer registers go by their numbers in machine code.
const RAX: usize = 0;
const RDX: usize = 2;
/// `rdi`, `rsi`, `rdx`, `rcx`, `r8` and `r9`.
const ARGUMENT_REGISTERS: [usize; INTEGER_REGISTERS] = [7, 6, RDX, 1, 8, 9];

pub enum Argument {
    /// Counted through the integer registers that take arguments, and on through the vector ones.
    Register(u8),
    /// In bytes.
    Stack(usize),
    /// `al`, which tells a variadic function how many vector registers are in use, at most.
    VectorCount,
    /// A value for the VM itself, by its index. Those are the same on every processor.
    Placeholder(usize),
}

/// `None` if the calling convention passes no argument there.
pub fn argument(kind: i8, index: usize) -> Option<Argument> {
    Some(match (kind, index) {
        (INTEGER, RAX) => Argument::VectorCount,
        (INTEGER, _) => {
            Argument::Register(ARGUMENT_REGISTERS.iter().position(|&number| number == index)? as u8)
        }
        (VECTOR, ..VECTOR_REGISTERS) => Argument::Register((INTEGER_REGISTERS + index) as u8),
        (STACK, _) => Argument::Stack(index),
        (PLACEHOLDER, _) => Argument::Placeholder(index),
        _ => return None,
    })
}

/// `None` if the calling convention returns no result there.
pub fn result(kind: i8, index: usize) -> Option<ResultRegister> {
    Some(match (kind, index) {
        (INTEGER, RAX) => ResultRegister::Rax,
        (INTEGER, RDX) => ResultRegister::Rdx,
        (VECTOR, 0) => ResultRegister::Xmm0,
        (VECTOR, 1) => ResultRegister::Xmm1,
        _ => return None,
    })
}

/// The words of a buffer that has room for any two result registers.
pub const RESULT_BUFFER_WORDS: usize = 4;

/// How many words the JDK gives a register in a result buffer. Only the first is used.
#[inline]
pub fn buffer_words(register: ResultRegister) -> usize {
    match register {
        ResultRegister::Rax | ResultRegister::Rdx => 1,
        ResultRegister::Xmm0 | ResultRegister::Xmm1 => 2,
    }
}
