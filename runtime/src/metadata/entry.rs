//! Where a call of a method lands.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::LibraryIntrinsic;
use crate::stack::transfer;

/// A method with a library intrinsic is entered through a stub that tries it first. So every kind of call
/// reaches it, from every tier.
#[repr(C)]
pub struct Entry {
    /// The body, or the stub before it.
    called: AtomicUsize,
    /// Compiled code, or a stub that leads to the interpreter.
    pub(crate) body: AtomicUsize,
    /// The intrinsic's function, or zero.
    pub(crate) intrinsic: AtomicUsize,
}

impl Entry {
    pub(super) fn new(intrinsic: Option<&LibraryIntrinsic>) -> Entry {
        let body = transfer::interpreter_entry();
        Entry {
            called: intrinsic.map_or(body, |_| transfer::intrinsic_entry()).0.into(),
            body: body.0.into(),
            intrinsic: intrinsic.map_or(0, |intrinsic| intrinsic.function as usize).into(),
        }
    }

    /// The address to call.
    #[inline(always)]
    pub fn load(&self, order: Ordering) -> usize {
        self.called.load(order)
    }

    /// Sets the address of the body.
    pub fn store(&self, body: usize, order: Ordering) {
        self.body.store(body, order);
        if !self.has_library_intrinsic() {
            self.called.store(body, order);
        }
    }

    #[inline]
    pub(super) fn has_library_intrinsic(&self) -> bool {
        self.intrinsic.load(Ordering::Relaxed) != 0
    }

    /// The world must be stopped.
    pub(super) fn forget_library_intrinsic(&self) {
        self.intrinsic.store(0, Ordering::Relaxed);
        self.called.store(self.body.load(Ordering::Relaxed), Ordering::Release);
    }
}
