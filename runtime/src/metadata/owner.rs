//! What classes are unloaded together (JVMS 5.3, JLS 12.7).

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use bromo_linker::LoaderId;
use indexmap::IndexMap;
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;

use super::arena::Arenas;
use super::liveness::Markings;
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
/// that depends on it. Any pause may find it dead, and it is freed by then or after a later stop. So the `'static` of
/// a reference to metadata holds across a safepoint only while one of those is kept. What is read from a cache that
/// keeps none may be dead already: see [`Owner::is_dead`].
pub struct Owner {
    lifetime: Lifetime,
    /// The loader that this is, and its object.
    pub(super) loader: Option<(LoaderId, OwnedGlobal)>,
    /// The number of the last marking that has found it in use, or else of the last before it was made.
    pub(super) marked_in: AtomicU64,
    markings: &'static Markings,
    pub(super) is_unloading: AtomicBool,
    pub(super) holdings: Mutex<Holdings>,
    pub(crate) arenas: Arenas,
}

#[derive(Default)]
pub(super) struct Holdings {
    pub classes: Vec<ClassRef>,
    pub objects: Vec<&'static OwnedGlobal>,
    pub owners: IndexMap<Address, &'static Owner, FxBuildHasher>,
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
        markings: &'static Markings,
    ) -> Owner {
        account.charge(size_of::<Owner>());
        let (marked_in, (is_unloading, holdings)) = (markings.ended.load(Relaxed).into(), Default::default());
        Owner { lifetime, loader, marked_in, markings, is_unloading, holdings, arenas: Arenas::new(account) }
    }

    pub fn classes(&self) -> Vec<ClassRef> {
        self.holdings.lock().classes.clone()
    }

    pub fn is_lasting(&self) -> bool {
        self.lifetime == Lifetime::Lasting
    }

    /// The loader that this is, unless that is the boot loader.
    pub fn loader_id(&self) -> Option<LoaderId> {
        self.loader.as_ref().map(|&(id, _)| id)
    }

    /// Its part of [`Runtime::metaspace`](crate::Runtime::metaspace), in bytes.
    pub fn metadata_size(&self) -> usize {
        self.arenas.account.used()
    }

    /// Whether a marking has ended without finding it in use. Its objects may be gone, and nothing may come to refer to
    /// it again. Its metadata can be read until the next safepoint.
    pub fn is_dead(&self) -> bool {
        !self.is_lasting() && self.marked_in.load(Relaxed) < self.markings.ended.load(Relaxed)
    }

    /// Whether it is among the dead that the unloading under way will free.
    pub fn is_unloading(&self) -> bool {
        self.is_unloading.load(Relaxed)
    }

    #[inline(always)]
    fn is_marked(&self) -> bool {
        self.marked_in.load(Relaxed) == self.markings.current.load(Relaxed)
    }

    /// Keeps it through the marking that is under way.
    #[inline(always)]
    pub(crate) fn mark_in_use(&'static self) {
        // Writing only once keeps the markers from taking the line out of each other's caches.
        if !self.is_marked() {
            self.mark_and_list();
        }
    }

    #[cold]
    fn mark_and_list(&'static self) {
        debug_assert!(!self.is_dead(), "a dead class is in use");
        let marking = self.markings.current.load(Relaxed);
        if self.marked_in.swap(marking, Relaxed) != marking {
            self.markings.found.lock().push(self);
        }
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
            let mut holdings = self.holdings.lock();
            holdings.owners.insert(Address::of(other), other);
            // A marking that has passed this owner would not see it.
            if self.is_marked() {
                other.mark_in_use();
            }
        }
    }
}
