//! The cache of a call through an interface.

use std::sync::atomic::{AtomicU32, Ordering};

use crate::meta::{ClassRef, Link, Method, MethodRef};
use crate::object::Shape;

pub const CACHED_RECEIVERS: usize = 2;

/// Set once: first the method, and then the shape that selects it.
#[derive(Default)]
#[repr(C)]
pub struct CachedReceiver {
    pub shape: AtomicU32,
    claimed: AtomicU32,
    pub method: Link<Method>,
}

#[repr(C)]
pub struct CallSite {
    pub cache: [CachedReceiver; CACHED_RECEIVERS],
    /// The interface that a receiver must implement.
    pub interface: &'static Shape,
    pub method: MethodRef,
    /// False for an `invokespecial`, which only checks its receiver.
    pub selects: bool,
}

impl CallSite {
    pub(crate) fn selecting(interface: ClassRef, method: MethodRef) -> CallSite {
        CallSite { cache: Default::default(), interface: interface.shape(), method, selects: true }
    }

    pub(crate) fn checking(interface: ClassRef, method: MethodRef) -> CallSite {
        CallSite { selects: false, ..CallSite::selecting(interface, method) }
    }

    /// The method to call, unless selection has yet to run for this receiver, or fails.
    #[inline(always)]
    pub fn target(&self, receiver: &'static Shape) -> Option<MethodRef> {
        match self.cache.iter().find(|cached| cached.shape.load(Ordering::Acquire) == receiver.word()) {
            Some(cached) => cached.method.get(),
            None => self.look_up(receiver),
        }
    }

    #[inline(never)]
    fn look_up(&self, receiver: &'static Shape) -> Option<MethodRef> {
        let target = if self.selects { self.method.cached_selection(receiver)? } else { self.method };
        let checked = target != self.method && self.method.class().shape().word() == self.interface.word();
        if !checked && !receiver.is_subtype_of(self.interface) {
            return None;
        }
        let claim = |cached: &&CachedReceiver| {
            cached.claimed.load(Ordering::Relaxed) == 0 && cached.claimed.swap(1, Ordering::Relaxed) == 0
        };
        if let Some(cached) = self.cache.iter().find(claim) {
            cached.method.set(Some(target));
            cached.shape.store(receiver.word(), Ordering::Release);
        }
        Some(target)
    }
}
