//! All that is particular to x86-64.
//!
//! `r15` holds the thread and `r14` zero, so that `[r14 + 8 * reference + offset]` is a field with a short
//! encoding. `rsp` stays at the lowest slot of the frame, except around a call.

pub mod asm;
pub mod dynasm;
pub mod masm;
mod stubs;

use bromo_runtime::memory::Address;

pub use asm::operands::SAVE_AREA;
pub use stubs::Stubs;

pub const CALL_SIZE: usize = 5;

/// A call of `target`, to be put at `at`.
pub fn call_instruction(at: Address, target: Address) -> [u8; CALL_SIZE] {
    let [a, b, c, d] = (target.0.wrapping_sub(at.0 + CALL_SIZE) as i32).to_le_bytes();
    [0xe8, a, b, c, d]
}

pub fn can_optimize() -> bool {
    use std::arch::is_x86_feature_detected as has;
    has!("avx2") && has!("bmi1") && has!("bmi2") && has!("fma") && has!("lzcnt") && has!("popcnt")
}
