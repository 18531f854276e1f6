//! The macro assembler: the VM's fast paths, written once for both compilers and the stubs.
//!
//! Each is a method of the assembler that takes its registers, temporaries and slow label. All may change `rax` and
//! the flags, so `rax` is no argument unless the method says so; each names what else it changes. A jump to `slow`
//! leaves the arguments, the heap and the thread as they were, so that the runtime can do the whole operation.
//! A register that holds a reference, a shape or a length has a zero upper half.

#![allow(dead_code, unused_imports)]

mod allocation;
mod barriers;
mod dispatch;
mod monitors;
mod types;

pub use types::{OnNull, SupertypeSearch};
