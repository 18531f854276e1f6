//! Freeing the owners that have died, in slices beside the program.
//!
//! From the pause that ends a marking, no object or frame leads to a dead class. Caches and registries still do, so
//! whoever reads those passes over what [is dead](Owner::is_dead). An *unloading* takes the dead out of all of them, then
//! stops the world for a moment, so that no thread is still looking at one, and only then frees them.

#![expect(unsafe_code)]

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

use super::{ClassRef, Loader, LoaderRef, Owner};
use crate::code::CallSite;
use crate::memory::Address;
use crate::observe::Purpose;
use crate::thread::{World, stop_the_world};
use crate::{Runtime, Thread};

/// A slice looks at so many owners or call sites, or lets go of so many classes or owners.
const LOOKS_PER_SLICE: usize = 1024;
const REMOVALS_PER_SLICE: usize = 64;

/// In their order. Tools describe a class with its supertypes and its loader, so all are told of before any is unlisted.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Stage {
    #[default]
    Idle,
    Finding,
    PurgingCode,
    PurgingSites,
    Telling,
    UnlistingClasses,
    UnlistingOwners,
    AwaitingStop,
    FreeingCode,
    ReopeningSites,
    FreeingShapes,
    FreeingOwners,
}

#[derive(Default)]
pub(super) struct Unloader {
    unloading: Mutex<Unloading>,
    /// The last marking whose dead have been freed.
    finished: AtomicU64,
    count: AtomicU64,
}

/// What a later marking finds dead waits for the next one.
#[derive(Default)]
struct Unloading {
    marking: u64,
    stage: Stage,
    /// How far the stage has come in its list.
    next: usize,
    owners: Vec<&'static Owner>,
    classes: Vec<ClassRef>,
    loaders: Vec<LoaderRef>,
    closed_sites: Vec<&'static CallSite>,
}

/// What nothing leads to any more. Dropping it frees it.
#[derive(Default)]
struct Garbage {
    owners: Vec<&'static Owner>,
    loaders: Vec<LoaderRef>,
}

impl Drop for Garbage {
    fn drop(&mut self) {
        // SAFETY: each came from a box. It was unlisted, and the world has been stopped since.
        unsafe {
            for &loader in &self.loaders {
                drop(Box::from_raw(Address::of(loader).as_ptr::<Loader>()));
            }
            for &owner in &self.owners {
                drop(Box::from_raw(Address::of(owner).as_ptr::<Owner>()));
            }
        }
    }
}

/// The next part of a list, unless it is at its end.
fn next_part<'a, T>(list: &'a [T], next: &mut usize, most: usize) -> Option<&'a [T]> {
    let part = list[*next..].chunks(most).next()?;
    *next += part.len();
    Some(part)
}

fn take_part<T>(list: &mut Vec<T>) -> Vec<T> {
    list.split_off(list.len().saturating_sub(REMOVALS_PER_SLICE))
}

/// Takes out what `is_taken` among the next entries of a list that others add to. Says whether entries are left.
fn take_some<T>(list: &mut Vec<T>, next: &mut usize, mut is_taken: impl FnMut(&T) -> bool) -> bool {
    for _ in 0..LOOKS_PER_SLICE {
        match list.get(*next) {
            None => return false,
            Some(entry) if is_taken(entry) => drop(list.swap_remove(*next)),
            Some(_) => *next += 1,
        }
    }
    true
}

impl Unloading {
    fn enter(&mut self, stage: Stage) {
        (self.stage, self.next) = (stage, 0);
    }

    /// One slice. It passes no safepoint.
    fn advance(&mut self, runtime: &Runtime) -> Option<Garbage> {
        let (owners, invalidation) = (&runtime.classes.owners, runtime.invalidation());
        let (has_more, following) = match self.stage {
            Stage::Idle if runtime.is_unloading() => {
                self.marking = owners.markings.ended.load(Relaxed);
                (false, Stage::Finding)
            }
            Stage::Idle | Stage::AwaitingStop => return None,
            Stage::Finding => (self.find_dead(runtime), Stage::PurgingCode),
            Stage::PurgingCode => {
                let has_more = invalidation.is_some_and(|code| code.forget_the_dead(&self.classes));
                (has_more, if self.owners.is_empty() { Stage::AwaitingStop } else { Stage::PurgingSites })
            }
            Stage::PurgingSites => (self.purge_sites(runtime), Stage::Telling),
            Stage::Telling => (self.tell(runtime), Stage::UnlistingClasses),
            Stage::UnlistingClasses => (self.unlist_classes(runtime), Stage::UnlistingOwners),
            Stage::UnlistingOwners => (self.unlist_owners(runtime), Stage::AwaitingStop),
            Stage::FreeingCode => {
                // SAFETY: the world has been stopped since the purge.
                (invalidation.is_some_and(|code| unsafe { code.free_the_dead() }), Stage::ReopeningSites)
            }
            Stage::ReopeningSites => {
                let part = next_part(&self.closed_sites, &mut self.next, LOOKS_PER_SLICE);
                part.into_iter().flatten().for_each(|site| site.reopen());
                (part.is_some(), Stage::FreeingShapes)
            }
            Stage::FreeingShapes => {
                for class in take_part(&mut self.classes) {
                    // SAFETY: nothing that lives leads to it.
                    unsafe { runtime.shapes.remove(class.shape()) };
                }
                (!self.classes.is_empty(), Stage::FreeingOwners)
            }
            Stage::FreeingOwners => {
                let garbage =
                    Garbage { owners: take_part(&mut self.owners), loaders: take_part(&mut self.loaders) };
                if self.owners.is_empty() {
                    runtime.classes.unloader.finished.store(std::mem::take(self).marking, Relaxed);
                }
                return Some(garbage);
            }
        };
        if !has_more {
            self.enter(following);
        }
        None
    }

    fn find_dead(&mut self, runtime: &Runtime) -> bool {
        let owners = &runtime.classes.owners;
        let has_more = take_some(&mut owners.mortal.lock(), &mut self.next, |&owner| {
            let is_dead = owner.marked_in.load(Relaxed) < self.marking;
            if is_dead {
                owner.is_unloading.store(true, Relaxed);
                owners.metaspace.close_account(&owner.arenas.account);
                self.owners.push(owner);
                self.classes.extend(&owner.holdings.lock().classes);
            }
            is_dead
        });
        if !has_more {
            owners.metaspace.note_survivors();
        }
        has_more
    }

    fn purge_sites(&mut self, runtime: &Runtime) -> bool {
        take_some(&mut runtime.classes.owners.sites.lock(), &mut self.next, |&site| {
            if site.close_if_outdated() {
                self.closed_sites.push(site);
            }
            !site.needs_watching()
        })
    }

    fn tell(&mut self, runtime: &Runtime) -> bool {
        let Some(classes) = next_part(&self.classes, &mut self.next, REMOVALS_PER_SLICE) else {
            runtime.library().collector.forget_dead_classes();
            return false;
        };
        runtime.library().classes.has_unloaded(classes);
        true
    }

    fn unlist_classes(&mut self, runtime: &Runtime) -> bool {
        let Some(classes) = next_part(&self.classes, &mut self.next, REMOVALS_PER_SLICE) else {
            return false;
        };
        for &class in classes {
            tracing::info!(target: "unload", "unloading class {class}");
            runtime.classes.totals.unloaded.add(class);
            class.shape().mirror.store(0, Relaxed);
            runtime.classes.remove(class);
            runtime.linker().discard(class);
        }
        true
    }

    fn unlist_owners(&mut self, runtime: &Runtime) -> bool {
        // An observer may remember whatever it has seen.
        let are_kept = runtime.observer_purpose() == Some(Purpose::Tracer);
        let Some(owners) = next_part(&self.owners, &mut self.next, REMOVALS_PER_SLICE) else {
            runtime.classes.unloader.count.fetch_add(1, Relaxed);
            if are_kept {
                (self.owners, self.classes) = Default::default();
            }
            return false;
        };
        for owner in owners {
            runtime.library().classes.will_free(owner);
            if let Some(id) = owner.loader_id() {
                runtime.linker().unload(id);
                if !are_kept {
                    self.loaders.push(runtime.classes.remove_loader(id));
                }
            }
        }
        true
    }
}

impl Runtime {
    /// How many classes and interfaces have been unloaded. It changes before any of their addresses is used again.
    pub fn unloaded_class_count(&self) -> u64 {
        self.class_totals().unloaded
    }

    /// How many unloadings have had classes to free. The world is stopped between its change and that freeing.
    pub fn unloadings(&self) -> u64 {
        self.classes.unloader.count.load(Relaxed)
    }

    /// How many classes and interfaces there are or have been.
    pub fn ever_loaded_class_count(&self) -> u64 {
        let _no_slice_meanwhile = self.classes.unloader.unloading.lock();
        self.classes.listed().filter(|class| class.bytes().is_some()).count() as u64
            + self.unloaded_class_count()
    }

    /// Whether a marking has ended whose dead have not all been freed.
    pub fn is_unloading(&self) -> bool {
        self.classes.unloader.finished.load(Relaxed) < self.classes.owners.markings.ended.load(Relaxed)
    }

    /// A slice of the compilers' work before a marking can end. Says whether more is left.
    pub(crate) fn retire_dying_code(&self, is_complete: bool) -> bool {
        let marking = self.classes.owners.marking();
        self.invalidation().is_some_and(|code| code.retire_dying_code(marking, is_complete))
    }
}

/// Does a slice, and says whether there was any work. It passes a safepoint if so.
pub(crate) fn unload_some(t: &Thread) -> bool {
    let runtime = t.runtime();
    if !runtime.is_unloading() {
        return false;
    }
    let mut unloading = runtime.classes.unloader.unloading.lock();
    let (garbage, awaits_stop) = (unloading.advance(runtime), unloading.stage == Stage::AwaitingStop);
    drop(unloading);
    if awaits_stop {
        stop_the_world(t, |world| world.note_stop(&mut runtime.classes.unloader.unloading.lock()));
    }
    // One owner may hold any number of classes, so no pause waits for this.
    t.blocking(|| drop(garbage));
    true
}

/// Frees all that is dead by now. The other threads go on meanwhile.
pub(crate) fn finish_unloading(t: &Thread) {
    let classes = &t.runtime().classes;
    let marking = classes.owners.markings.ended.load(Relaxed);
    while classes.unloader.finished.load(Relaxed) < marking && unload_some(t) {}
}

impl World<'_, '_> {
    fn note_stop(&self, unloading: &mut Unloading) {
        if unloading.stage == Stage::AwaitingStop {
            unloading.enter(Stage::FreeingCode);
        }
    }

    /// Frees all that is dead by now.
    pub(crate) fn finish_unloading(&self) {
        let runtime = self.current.runtime();
        let unloading = &mut runtime.classes.unloader.unloading.lock();
        while runtime.is_unloading() {
            self.note_stop(unloading);
            drop(unloading.advance(runtime));
        }
    }
}
