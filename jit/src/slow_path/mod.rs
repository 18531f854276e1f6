//! The functions that compiled code calls, on the native stack.

#![expect(unsafe_code)]

pub mod baseline;
pub mod optimized;

use bromo_runtime::Thread;
use bromo_runtime::memory::Address;
use bromo_runtime::stack::transfer::Reason;

use crate::Jit;

/// In `rax` and `edx`: a result, and zero or the [`Reason`] to leave compiled code.
#[repr(C)]
pub struct Outcome {
    word: u64,
    reason: u32,
}

impl Outcome {
    fn stay(word: u64) -> Outcome {
        Outcome { word, reason: 0 }
    }

    fn leave(reason: Reason) -> Outcome {
        Outcome { word: 0, reason: reason as u32 }
    }
}

/// A helper that shows the frame. `sp` is the address of the return address, just under the frame.
pub type Helper = unsafe extern "C" fn(t: &Thread, word: u64, sp: Address, jit: &'static Jit) -> Outcome;
