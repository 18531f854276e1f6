//! All that is particular to x86-64.
//!
//! `r15` holds the thread and `r14` zero, so that `[r14 + 8 * reference + offset]` is a field with a short
//! encoding. `rsp` stays at the lowest slot of the frame, except around a call.

mod asm;
mod baseline;
mod stubs;

pub use baseline::compile;
pub use stubs::Stubs;
