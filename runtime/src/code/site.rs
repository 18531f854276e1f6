//! The inline cache of a call through an interface.
//!
//! A thread claims an empty entry, writes the method, and then releases the shape. A reader that acquires a matching shape
//! thus finds its method. A receiver that is not cached goes through the itable.
//!
//! An unloading empties entries beside the program. It closes them until the world has been stopped, since a reader that
//! has matched the shape may have yet to load the method.

#![expect(unsafe_code)]

use std::sync::atomic::{AtomicU32, Ordering};

use crate::metadata::{ClassRef, Link, Method, MethodRef, Owner};
use crate::object::Shape;

pub const CACHED_RECEIVERS: usize = 2;

/// The states of an entry.
const FREE: u32 = 0;
const CLAIMED: u32 = 1;
const CLOSED: u32 = 2;

/// Set once, unless a class is unloaded or redefined: first the method, and then the shape that selects it.
#[derive(Default)]
#[repr(C)]
pub struct CachedReceiver {
    pub shape: AtomicU32,
    claimed: AtomicU32,
    pub method: Link<Method>,
}

impl CachedReceiver {
    fn change(&self, from: u32, to: u32) -> bool {
        self.claimed.load(Ordering::Relaxed) == from
            && self.claimed.compare_exchange(from, to, Ordering::AcqRel, Ordering::Relaxed).is_ok()
    }

    /// It may be dead.
    pub fn receiver(&self) -> Option<&'static Shape> {
        let word = self.shape.load(Ordering::Acquire);
        // SAFETY: the word is a shape's, and is cleared before that is freed.
        (word != 0).then(|| unsafe { Shape::from_word(word) })
    }
}

#[repr(C)]
pub struct CallSite {
    pub cache: [CachedReceiver; CACHED_RECEIVERS],
    /// The interface that a receiver must implement, or the class of a method that has no vtable entry.
    pub interface: &'static Shape,
    pub method: MethodRef,
    /// False for an `invokespecial`, which only checks its receiver.
    pub selects: bool,
    /// The caller's.
    owner: &'static Owner,
}

impl CallSite {
    pub(crate) fn selecting(caller: ClassRef, interface: ClassRef, method: MethodRef) -> CallSite {
        let (interface, owner) = (interface.shape(), caller.owner());
        CallSite { cache: Default::default(), interface, method, selects: true, owner }
    }

    pub(crate) fn checking(caller: ClassRef, method: MethodRef) -> CallSite {
        CallSite { selects: false, ..CallSite::selecting(caller, caller, method) }
    }

    /// The method to call, unless selection has yet to run for this receiver, or fails.
    #[inline(always)]
    pub fn target(&'static self, receiver: &'static Shape) -> Option<MethodRef> {
        match self.cache.iter().find(|cached| cached.shape.load(Ordering::Acquire) == receiver.word()) {
            Some(cached) => cached.method.get(),
            None => self.look_up(receiver),
        }
    }

    #[inline(never)]
    fn look_up(&'static self, receiver: &'static Shape) -> Option<MethodRef> {
        let target = if self.selects { self.method.cached_selection(receiver)? } else { self.method };
        let checked = target != self.method && self.method.class().shape().word() == self.interface.word();
        if !checked && !receiver.is_subtype_of(self.interface) {
            return None;
        }
        if let Some(cached) = self.cache.iter().find(|cached| cached.change(FREE, CLAIMED)) {
            cached.method.set(Some(target));
            cached.shape.store(receiver.word(), Ordering::Release);
            if !self.is_outlived_by(receiver) {
                receiver.class().runtime.classes.owners.watch(self);
            }
        }
        Some(target)
    }

    /// Whether `receiver` is sure to stay loaded for as long as the caller does.
    pub fn is_outlived_by(&self, receiver: &Shape) -> bool {
        receiver.mortal_owner.is_none_or(|owner| std::ptr::eq(owner, self.owner))
    }

    /// Empties the cache if it has a dead class, and says whether it did.
    pub(crate) fn close_if_outdated(&self) -> bool {
        let is_outdated = self.cache.iter().any(|cached| cached.receiver().is_some_and(Shape::is_dead));
        for cached in self.cache.iter().filter(|cached| is_outdated && cached.receiver().is_some()) {
            cached.shape.store(0, Ordering::Relaxed);
            cached.claimed.store(CLOSED, Ordering::Relaxed);
        }
        is_outdated
    }

    /// The world must have been stopped since it was closed.
    pub(crate) fn reopen(&self) {
        for cached in &self.cache {
            cached.change(CLOSED, FREE);
        }
    }

    /// Whether the next unloading must look at it.
    pub(crate) fn needs_watching(&self) -> bool {
        let mut receivers = self.cache.iter().filter_map(CachedReceiver::receiver);
        !self.owner.is_dead() && receivers.any(|receiver| !self.is_outlived_by(receiver))
    }

    /// The world is stopped.
    pub(crate) fn forget_receivers(&self) {
        for cached in &self.cache {
            cached.shape.store(0, Ordering::Relaxed);
            cached.claimed.store(FREE, Ordering::Relaxed);
        }
    }
}
