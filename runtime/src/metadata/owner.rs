//! What classes are unloaded together (JVMS 5.3, JLS 12.7).

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bromo_linker::LoaderId;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::arena::Arenas;
use super::metaspace::Account;
use super::{ClassRef, MethodId};
use crate::memory::Address;
use crate::object::OwnedGlobal;
use crate::{Obj, Thread};

/// Whether something may be unloaded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lifetime {
    /// For a class: as long as its loader. For a loader: as long as the VM.
    Lasting,
    WhileReachable,
}

/// A class loader or a weak hidden class, and the memory of its classes' metadata.
///
/// It lives while an instance, a mirror or a frame of one of its classes does, or its loader's object, or an owner
/// that depends on it. The full collection that finds it dead frees it. So the `'static` of a reference to metadata
/// holds across a safepoint only while one of those is kept. Caches that keep none are purged by that collection.
pub struct Owner {
    lifetime: Lifetime,
    /// The loader that this is, and its object.
    pub(super) loader: Option<(LoaderId, OwnedGlobal)>,
    /// Set while marking, when something is found that keeps this owner alive.
    pub(crate) in_use: AtomicBool,
    pub(super) is_traced: AtomicBool,
    pub(super) is_dead: AtomicBool,
    pub(super) holdings: Mutex<Holdings>,
    pub(crate) arenas: Arenas,
}

#[derive(Default)]
pub(super) struct Holdings {
    pub classes: Vec<ClassRef>,
    pub objects: Vec<&'static OwnedGlobal>,
    pub owners: FxHashMap<Address, &'static Owner>,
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
    pub(super) fn new(
        lifetime: Lifetime,
        loader: Option<(LoaderId, OwnedGlobal)>,
        account: Account,
    ) -> Owner {
        account.charge(size_of::<Owner>());
        let (in_use, is_traced, is_dead, holdings) = Default::default();
        Owner { lifetime, loader, in_use, is_traced, is_dead, holdings, arenas: Arenas::new(account) }
    }

    pub fn is_lasting(&self) -> bool {
        self.lifetime == Lifetime::Lasting
    }

    /// Its part of [`Runtime::metaspace`](crate::Runtime::metaspace), in bytes.
    pub fn metadata_size(&self) -> usize {
        self.arenas.account.used()
    }

    /// Whether its classes have been unloaded by the collection that is under way.
    pub fn is_dead(&self) -> bool {
        self.is_dead.load(Relaxed)
    }

    /// Of each method that it holds.
    pub fn method_ids(&self) -> Vec<MethodId> {
        self.arenas.method_ids()
    }

    pub fn keep(&'static self, t: &Thread, object: Obj) -> Owned {
        let cell = self.arenas.global(OwnedGlobal::new(t, object));
        self.holdings.lock().objects.push(cell);
        Owned(cell)
    }

    /// All that it [keeps](Owner::keep).
    pub fn kept<'t>(&self, t: &'t Thread) -> Vec<Obj<'t>> {
        self.holdings
            .lock()
            .objects
            .iter()
            .filter_map(|cell| cell.get(t))
            .filter(|object| !object.is_annex())
            .collect()
    }

    pub(crate) fn depend_on(&self, other: &'static Owner) {
        if !other.is_lasting() && !std::ptr::eq(self, other) {
            self.holdings.lock().owners.insert(Address::of(other), other);
        }
    }
}
