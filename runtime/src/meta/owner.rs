//! Unloading classes (JVMS 5.3, JLS 12.7).
//!
//! An owner is a class loader or a weak hidden class. It lives while an instance, a mirror or a frame of one
//! of its classes does, or its loader's object, or an owner that depends on it. What it holds is reachable
//! only through it. Once it is dead the heap lets go of all that, and the linker of its classes; the
//! runtime's own metadata stays, so that no [`ClassRef`] dangles.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use bromo_linker::{Linker, LoaderId};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::ClassRef;
use crate::memory::Address;
use crate::object::{OwnedGlobal, RawRef};
use crate::{Obj, Thread};

/// Whether something may be unloaded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lifetime {
    /// For a class: as long as its loader. For a loader: as long as the VM.
    Lasting,
    WhileReachable,
}

pub struct Owner {
    lifetime: Lifetime,
    /// The loader that this is, and its object.
    pub(super) loader: Option<(LoaderId, OwnedGlobal)>,
    /// Set while marking, when something is found that keeps this owner alive.
    pub(crate) in_use: AtomicBool,
    is_traced: AtomicBool,
    is_dead: AtomicBool,
    holdings: Mutex<Holdings>,
}

#[derive(Default)]
struct Holdings {
    classes: Vec<ClassRef>,
    objects: Vec<&'static OwnedGlobal>,
    owners: FxHashMap<Address, &'static Owner>,
}

/// A reference that keeps its object alive for as long as some owner lives.
#[derive(Clone, Copy)]
pub struct Owned(&'static OwnedGlobal);

impl Owned {
    /// The owner must be alive.
    pub fn get(self, t: &Thread) -> Obj<'_> {
        self.0.get(t).expect("an unloaded class is not used")
    }

    pub(crate) fn cell_address(self) -> Address {
        self.0.cell_address()
    }
}

impl Owner {
    pub fn is_lasting(&self) -> bool {
        self.lifetime == Lifetime::Lasting
    }

    /// Whether its classes have been unloaded. The answer holds until the next safepoint.
    pub fn is_dead(&self) -> bool {
        self.is_dead.load(Relaxed)
    }

    pub fn keep(&self, t: &Thread, object: Obj) -> Owned {
        let cell = Box::leak(Box::new(OwnedGlobal::new(t, object)));
        self.holdings.lock().objects.push(cell);
        Owned(cell)
    }

    pub(super) fn add_class(&self, class: ClassRef) {
        self.holdings.lock().classes.push(class);
    }

    pub(crate) fn depend_on(&self, other: &'static Owner) {
        if !other.is_lasting() && !std::ptr::eq(self, other) {
            self.holdings.lock().owners.insert(Address::of(other), other);
        }
    }
}

/// Every owner that is alive.
#[derive(Default)]
pub struct Owners {
    live: Mutex<Vec<&'static Owner>>,
    unloaded_classes: AtomicU64,
}

impl Owners {
    pub(super) fn add(&self, lifetime: Lifetime, loader: Option<(LoaderId, OwnedGlobal)>) -> &'static Owner {
        let (in_use, is_traced, is_dead, holdings) = Default::default();
        let owner = Box::leak(Box::new(Owner { lifetime, loader, in_use, is_traced, is_dead, holdings }));
        self.live.lock().push(owner);
        owner
    }

    pub(super) fn unloaded_classes(&self) -> u64 {
        self.unloaded_classes.load(Relaxed)
    }

    /// What the owners hold that have turned out to be alive since the last call.
    pub fn trace(&self, is_reached: &dyn Fn(RawRef) -> bool) -> Vec<RawRef> {
        let object = |owner: &Owner| owner.loader.as_ref().map(|(_, object)| object.raw_unchecked());
        let is_alive = |owner: &&Owner| {
            owner.is_lasting() || owner.in_use.load(Relaxed) || object(owner).is_some_and(is_reached)
        };
        let mut work: Vec<_> = self
            .live
            .lock()
            .iter()
            .copied()
            .filter(|owner| !owner.is_traced.load(Relaxed))
            .filter(is_alive)
            .collect();
        let mut held = Vec::new();
        while let Some(owner) = work.pop() {
            if !owner.is_traced.swap(true, Relaxed) {
                let holdings = owner.holdings.lock();
                held.extend(object(owner));
                held.extend(holdings.objects.iter().map(|cell| cell.raw_unchecked()));
                held.extend(holdings.classes.iter().map(|class| RawRef(class.shape().mirror.load(Relaxed))));
                work.extend(holdings.owners.values());
            }
        }
        held
    }

    /// Ends a marking. Gives the classes of the owners that were not traced.
    pub fn sweep(&self, linker: &Linker) -> Vec<ClassRef> {
        let mut unloaded = Vec::new();
        self.live.lock().retain(|owner| {
            owner.in_use.store(false, Relaxed);
            if owner.is_traced.swap(false, Relaxed) {
                return true;
            }
            owner.is_dead.store(true, Relaxed);
            for class in std::mem::take(&mut *owner.holdings.lock()).classes {
                class.shape().mirror.store(0, Relaxed);
                linker.discard(class);
                unloaded.push(class);
            }
            owner.loader.iter().for_each(|&(loader, _)| linker.unload(loader));
            false
        });
        self.unloaded_classes
            .fetch_add(unloaded.iter().filter(|class| !class.is_array()).count() as u64, Relaxed);
        unloaded
    }
}
