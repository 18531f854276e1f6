//! Library intrinsics: Rust functions that stand in for methods of the class library.
//!
//! Such a function never throws or walks the stack, so an engine calls it without a frame. It makes one itself if it has to
//! stop in the course of long work: see [`Thread::with_intrinsic_frame`].
//! It may decline any call, having written nothing but what the method is about to write too. The engine
//! then runs the method itself, so that every error and every rare case is the library's own code.

use crate::Thread;
use crate::stack::FramePointer;

/// `first` points at the first argument, which is the receiver if there is one. Later arguments lie at lower
/// addresses, as a frame's locals do.
///
/// # Safety
/// The arguments must be current and of the method's types, and a receiver must not be null. The class of a
/// static method must be initialised, or be in the course of that on this thread.
pub type IntrinsicFunction = unsafe extern "C" fn(&Thread, first: FramePointer) -> IntrinsicResult;

#[derive(Debug)]
pub struct LibraryIntrinsic {
    /// It may allocate from the thread's TLAB. Only a collection changes its argument slots.
    pub function: IntrinsicFunction,
    pub effect: IntrinsicEffect,
}

/// What a library intrinsic may write of the objects that exist already. It may read anything, and may set an identity hash.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum IntrinsicEffect {
    None,
    /// The elements of arrays.
    Arrays,
    Any,
}

/// Returned in two registers.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct IntrinsicResult {
    /// The method's result, as a slot holds it.
    pub word: u64,
    /// Zero if the intrinsic has declined.
    pub done: u64,
}

impl IntrinsicResult {
    pub const DECLINED: IntrinsicResult = IntrinsicResult { word: 0, done: 0 };

    #[inline(always)]
    pub fn of(word: u64) -> IntrinsicResult {
        IntrinsicResult { word, done: 1 }
    }
}
