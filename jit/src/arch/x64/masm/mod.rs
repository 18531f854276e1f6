//! The macro assembler: the VM's fast paths, written once for both compilers and the stubs, and the instruction
//! sequences of the baseline compiler, which needs nothing of the processor but what this module offers.
//!
//! Each is a method of the assembler that takes its registers, temporaries and slow label. All may change `rax` and
//! the flags, so `rax` is no argument unless the method says so; each names what else it changes. A jump to `slow`
//! leaves the arguments, the heap and the thread as they were, so that the runtime can do the whole operation.
//! A register that holds a reference, a shape or a length has a zero upper half.

mod allocation;
mod arithmetic;
mod barriers;
mod control;
mod dispatch;
mod floats;
mod monitors;
mod moves;
mod profiling;
#[cfg(test)]
mod tests;
mod types;

pub use arithmetic::{Bits, DIVIDEND, DIVISOR, Division, SHIFT_COUNT, Shift};
pub use barriers::{STORED_VALUE, filter_byte, table_byte};
pub use control::FEWEST_TABLE_CASES;
pub use floats::FloatOp;
pub use types::{OnNull, SupertypeSearch};

use super::asm::encoder::Encoder;
use super::asm::listing::Assembler;
pub use super::asm::listing::{Alu, Label};
pub use super::asm::operands::{Cond, Mask, Mem, Register, Size};
use super::asm::operands::{RAX, RBX, RCX, RDX};

/// An assembler that encodes as it goes.
pub type MacroAssembler = Assembler<Encoder>;

/// Where methods, the runtime and the macro assembler leave a result.
pub const RESULT: Register = RAX;
/// Where a call passes the method that it calls.
pub const METHOD: Register = RBX;
/// With those two, the registers that baseline code may change within one of its instructions.
pub const TEMPS: [Register; 2] = [RCX, RDX];
/// The registers in which baseline code keeps values from one instruction to the next: `rbp` to `r13`.
pub const CACHED_GENERAL: Mask = 0x3fe0;
/// The same for floating point: `xmm1` to `xmm9`.
pub const CACHED_FLOATING: Mask = 0x03fe_0000;
