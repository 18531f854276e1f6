//! Leaves: Rust functions that stand in for methods of the class library.
//!
//! A leaf never collects, blocks, throws or walks the stack, so an engine calls it without showing its frame.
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
pub type LeafFunction = unsafe extern "C" fn(&Thread, first: FramePointer) -> LeafResult;

#[derive(Debug)]
pub struct Leaf {
    /// It may allocate from the thread's buffer, and leaves its argument slots as they are.
    pub function: LeafFunction,
    pub effect: LeafEffect,
}

/// What a leaf may write of the objects that exist already. It may read anything, and may set an identity hash.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum LeafEffect {
    None,
    /// The elements of arrays.
    Arrays,
    Any,
}

/// Returned in two registers.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct LeafResult {
    /// The method's result, as a slot holds it.
    pub word: u64,
    /// Zero if the leaf has declined.
    pub done: u64,
}

impl LeafResult {
    pub const DECLINED: LeafResult = LeafResult { word: 0, done: 0 };

    #[inline(always)]
    pub fn of(word: u64) -> LeafResult {
        LeafResult { word, done: 1 }
    }
}
