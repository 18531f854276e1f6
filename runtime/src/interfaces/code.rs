//! What the compilers tell profilers of their machine code.

use crate::decisions::{Compilation, Deoptimization};
use crate::memory::Address;
use crate::{MethodRef, Thread};

/// One compilation of a method.
pub struct CompiledMethod {
    pub method: MethodRef,
    pub start: Address,
    pub size: usize,
    /// Where the code for an offset in the method's bytecode begins, as far as that is known, by rising address.
    pub places: Vec<(Address, u16)>,
}

/// Machine code that belongs to no method.
#[derive(Clone, Copy)]
pub struct Stub {
    pub name: &'static str,
    pub start: Address,
    pub size: usize,
}

/// Hears of compiled code. It is told under the compilers' locks, so it must neither block nor touch the heap.
pub trait CodeListener: Sync {
    /// `describe` takes time, so it is the listener's to call.
    fn has_loaded(&self, _describe: &dyn Fn() -> CompiledMethod) {}

    /// The code is about to be freed, and perhaps the method too. The world is stopped.
    fn will_unload(&self, _method: MethodRef, _start: Address) {}

    /// Follows each compilation, whether or not it gave code.
    fn has_compiled(&self, _: &Compilation) {}

    /// Optimised code of the method has been given up as wrong.
    fn has_invalidated(&self, _: MethodRef) {}

    /// The thread's newest frame is about to be interpreted. No lock is held here, but no safepoint may be passed.
    fn has_deoptimized(&self, _: &Thread, _: &Deoptimization) {}
}
