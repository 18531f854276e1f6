//! Passing control between the interpreter, on the native stack, and compiled code, on the Java stack.
//!
//! The interpreter enters compiled code by [`call`], [`return_from`] or [`resume`], each of which ends with an [`Exit`]
//! when compiled code needs the interpreter again. No Rust frame is left between two Java frames.

use super::FramePointer;
pub use crate::arch::transfer::{
    call, interpreter_entry, interpreter_return, intrinsic_entry, leave, resume, return_address_in_stub,
    return_from,
};

/// Why compiled code gave control back. The frame and the word are those of the [`Exit`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(u32)]
pub enum Reason {
    /// The frame has returned the word to an interpreted caller or an entry frame.
    Return = 1,
    /// The frame has its arguments and its return address, and the word is its method.
    Call,
    /// An exception is pending in the anchored frame.
    Throw,
    /// The anchored frame was made an interpreted one.
    Interpret,
}

pub struct Exit {
    pub reason: Reason,
    pub frame: FramePointer,
    pub word: u64,
}
