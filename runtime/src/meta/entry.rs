//! Where a call of a method lands.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::Leaf;
use crate::stack::transfer;

/// A method with a leaf is entered through a stub that tries the leaf first. So every kind of call reaches
/// the leaf, from every tier.
#[repr(C)]
pub struct Entry {
    /// The body, or the stub before it.
    called: AtomicUsize,
    /// Compiled code, or a stub that leads to the interpreter.
    pub(crate) body: AtomicUsize,
    /// The leaf's function, or zero.
    pub(crate) leaf: AtomicUsize,
}

impl Entry {
    pub(super) fn new(leaf: Option<&Leaf>) -> Entry {
        let body = transfer::interpreter_entry();
        Entry {
            called: leaf.map_or(body, |_| transfer::leaf_entry()).0.into(),
            body: body.0.into(),
            leaf: leaf.map_or(0, |leaf| leaf.function as usize).into(),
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
        if !self.has_leaf() {
            self.called.store(body, order);
        }
    }

    #[inline]
    pub(super) fn has_leaf(&self) -> bool {
        self.leaf.load(Ordering::Relaxed) != 0
    }

    /// The world must be stopped.
    pub(super) fn forget_leaf(&self) {
        self.leaf.store(0, Ordering::Relaxed);
        self.called.store(self.body.load(Ordering::Relaxed), Ordering::Release);
    }
}
