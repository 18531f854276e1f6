//! Finding the owners that have died, and freeing them.

#![expect(unsafe_code)]

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bromo_linker::LoaderId;
use parking_lot::Mutex;

use super::metaspace::Metaspace;
use super::{ClassRef, Lifetime, Owner};
use crate::Runtime;
use crate::code::CallSite;
use crate::memory::Address;
use crate::object::{OwnedGlobal, RawRef};

pub struct Owners {
    live: Mutex<Vec<&'static Owner>>,
    /// Those that the collection under way has found dead.
    dead: Mutex<Vec<&'static Owner>>,
    /// The call sites that have cached a class which may die.
    sites: Mutex<Vec<&'static CallSite>>,
    unloadings: AtomicU64,
    pub(super) metaspace: &'static Metaspace,
}

impl Owners {
    pub(super) fn new(max_metaspace: Option<usize>) -> Owners {
        let (live, dead, sites, unloadings) = Default::default();
        Owners {
            live,
            dead,
            sites,
            unloadings,
            metaspace: Box::leak(Box::new(Metaspace::new(max_metaspace))),
        }
    }

    pub(super) fn add(&self, lifetime: Lifetime, loader: Option<(LoaderId, OwnedGlobal)>) -> &'static Owner {
        let owner = Box::leak(Box::new(Owner::new(lifetime, loader, self.metaspace.open_account(lifetime))));
        self.live.lock().push(owner);
        owner
    }

    pub(super) fn add_class(&self, class: ClassRef) {
        class.owner().holdings.lock().classes.push(class);
        class.owner().arenas.account.charge(class.shape().footprint());
    }

    pub(crate) fn watch(&self, site: &'static CallSite) {
        self.sites.lock().push(site);
    }

    /// What the owners hold that have turned out to be alive since the last call.
    pub fn trace(&self, is_reached: &dyn Fn(RawRef) -> bool) -> Vec<RawRef> {
        let object = |owner: &Owner| owner.loader.as_ref().map(|(_, object)| object.raw_unchecked());
        let is_alive = |owner: &&Owner| {
            owner.is_lasting() || owner.in_use.load(Relaxed) || object(owner).is_some_and(is_reached)
        };
        let live = self.live.lock();
        let untraced = live.iter().copied().filter(|owner| !owner.is_traced.load(Relaxed));
        let (mut work, mut held) = (Vec::from_iter(untraced.filter(is_alive)), Vec::new());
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

    /// Ends a marking: the owners that were not traced are dead.
    pub(crate) fn sweep(&self) {
        let (mut live, mut dead) = (self.live.lock(), self.dead.lock());
        for owner in live.extract_if(.., |owner| {
            owner.in_use.store(false, Relaxed);
            !owner.is_traced.swap(false, Relaxed)
        }) {
            owner.is_dead.store(true, Relaxed);
            dead.push(owner);
        }
        self.metaspace.close_accounts(dead.iter().map(|owner| &owner.arenas.account));
    }
}

impl Runtime {
    /// How many classes and interfaces have been unloaded.
    pub fn unloaded_class_count(&self) -> u64 {
        self.class_totals().unloaded
    }

    /// How many collections have unloaded classes. It changes only while the world is stopped.
    pub fn unloadings(&self) -> u64 {
        self.classes.owners.unloadings.load(Relaxed)
    }

    /// Follows a full collection.
    ///
    /// # Safety
    /// The world must have been stopped since then.
    pub(crate) unsafe fn unload_dead_classes(&self) {
        let owners = &self.classes.owners;
        let dead = std::mem::take(&mut *owners.dead.lock());
        if let Some(invalidation) = self.invalidation() {
            // SAFETY: the caller's promise.
            unsafe { invalidation.forget_the_dead(!dead.is_empty()) };
        }
        if dead.is_empty() {
            return;
        }
        owners.unloadings.fetch_add(1, Relaxed);
        owners.sites.lock().retain(|site| site.forget_the_dead());
        let classes = Vec::from_iter(dead.iter().flat_map(|owner| owner.holdings.lock().classes.clone()));
        self.library().classes.has_unloaded(&classes);
        for &class in &classes {
            tracing::info!(target: "unload", "unloading class {class}");
            self.classes.totals.unloaded.add(class);
            class.shape().mirror.store(0, Relaxed);
            self.classes.remove(class);
            self.linker().discard(class);
        }
        self.library().collector.forget_dead_classes();
        let loaders = dead.iter().filter_map(|owner| Some(owner.loader.as_ref()?.0));
        for loader in loaders.clone() {
            self.linker().unload(loader);
        }
        // An observer may remember whatever it has seen.
        if self.observer_purpose() == Some(crate::observe::Purpose::Tracer) {
            return;
        }
        // SAFETY: nothing that lives leads to a dead owner's metadata, now that the caches are purged.
        unsafe {
            for class in classes.iter() {
                self.shapes.remove(class.shape());
            }
            for loader in loaders {
                self.classes.free_loader(loader);
            }
            for owner in dead {
                drop(Box::from_raw(Address::of(owner).as_ptr::<Owner>()));
            }
        }
    }
}
