//! All that is particular to x86-64.
//!
//! `r15` holds the thread and `r14` zero, so that `[r14 + 8 * reference + offset]` is a field with a short
//! encoding. `rsp` stays at the lowest slot of the frame, except around a call.

pub mod asm;
pub mod decode;
pub mod emit;
pub mod masm;
mod stubs;

pub use asm::opcodes::{CALL_SIZE, call_instruction};
pub use asm::operands::SAVE_AREA;
pub use stubs::{Helpers, Stubs};

pub fn can_optimize() -> bool {
    use std::arch::is_x86_feature_detected as has;
    has!("avx2") && has!("bmi1") && has!("bmi2") && has!("fma") && has!("lzcnt") && has!("popcnt")
}
