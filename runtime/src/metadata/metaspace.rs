//! The account of the memory that classes hold outside the heap, and its bound.
//!
//! Each owner is charged for its classes as they are defined, and for their methods and resolved constants as those are
//! made. Only defining a class can be refused, so the rest may pass the bound.
//!
//! People choose the bound for HotSpot, which keeps a class's strings elsewhere and has no decoded code. Those two
//! are half of what an application's classes take. So they are left out of it, and only bring on collections.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::Lifetime;
use crate::memory::{MB, Occupancy};
use crate::{Footprint, MemoryUse, Runtime};

/// So much metadata that may die can be added before a collection is due.
const FIRST_ALLOWANCE: usize = 16 * MB;
/// About a thousand small classes.
const MOST_IN_A_PAUSE: usize = 4 * MB;

/// The memory that the bound leaves out.
#[derive(Clone, Copy)]
pub enum Uncharged {
    Strings,
    DecodedCode,
}

#[derive(Default)]
pub struct Metaspace {
    max: Option<usize>,
    used: AtomicUsize,
    /// The most that was used before a marking.
    peak: AtomicUsize,
    /// All bytes of the owners that may die, with those that are not charged: now, and after the last marking.
    mortal: AtomicUsize,
    survived: AtomicUsize,
    uncharged: [AtomicUsize; 2],
}

/// One owner's part of the [`Metaspace`].
pub struct Account {
    metaspace: &'static Metaspace,
    lifetime: Lifetime,
    used: AtomicUsize,
    mortal: AtomicUsize,
    uncharged: [AtomicUsize; 2],
}

impl Account {
    pub fn used(&self) -> usize {
        self.used.load(Relaxed)
    }

    pub fn charge(&self, bytes: usize) {
        self.used.fetch_add(bytes, Relaxed);
        self.metaspace.used.fetch_add(bytes, Relaxed);
        self.add_if_mortal(bytes);
    }

    pub fn note(&self, kind: Uncharged, bytes: usize) {
        self.uncharged[kind as usize].fetch_add(bytes, Relaxed);
        self.metaspace.uncharged[kind as usize].fetch_add(bytes, Relaxed);
        self.add_if_mortal(bytes);
    }

    fn add_if_mortal(&self, bytes: usize) {
        if self.lifetime == Lifetime::WhileReachable {
            self.mortal.fetch_add(bytes, Relaxed);
            self.metaspace.mortal.fetch_add(bytes, Relaxed);
        }
    }
}

impl Metaspace {
    pub fn new(max: Option<usize>) -> Metaspace {
        Metaspace { max, ..Metaspace::default() }
    }

    pub fn open_account(&'static self, lifetime: Lifetime) -> Account {
        let (used, mortal, uncharged) = Default::default();
        Account { metaspace: self, lifetime, used, mortal, uncharged }
    }

    pub fn close_account(&self, dead: &Account) {
        self.peak.fetch_max(self.used(), Relaxed);
        self.used.fetch_sub(dead.used.swap(0, Relaxed), Relaxed);
        self.mortal.fetch_sub(dead.mortal.swap(0, Relaxed), Relaxed);
        for (all, own) in self.uncharged.iter().zip(&dead.uncharged) {
            all.fetch_sub(own.swap(0, Relaxed), Relaxed);
        }
    }

    /// Follows the closing of all accounts that a marking has found dead.
    pub fn note_survivors(&self) {
        self.survived.store(self.mortal.load(Relaxed), Relaxed);
    }

    fn used(&self) -> usize {
        self.used.load(Relaxed)
    }

    /// Whether to refuse more classes.
    pub fn is_full(&self) -> bool {
        self.max.is_some_and(|max| self.used() >= max)
    }

    /// The heap does not feel what dead classes cost, so they need a reason of their own to collect.
    pub fn wants_collection(&self) -> bool {
        self.mortal.load(Relaxed) > self.allowance()
    }

    /// Classes are defined faster than a cycle finds them dead.
    pub fn is_overdue(&self) -> bool {
        self.mortal.load(Relaxed) > self.allowance() + FIRST_ALLOWANCE / 4
    }

    pub fn is_far_overdue(&self) -> bool {
        self.mortal.load(Relaxed) > 2 * self.allowance()
    }

    /// Whether all that may die could be unloaded within a pause.
    pub fn is_small(&self) -> bool {
        self.mortal.load(Relaxed) <= MOST_IN_A_PAUSE
    }

    fn allowance(&self) -> usize {
        FIRST_ALLOWANCE + 3 * self.survived.load(Relaxed)
    }

    /// The memory comes from the C heap as it is needed, so none is held in advance.
    fn occupancy(&self, used: usize) -> Occupancy {
        let max = self.max.unwrap_or(usize::MAX);
        Occupancy { used: used.min(max), capacity: used.min(max), max }
    }
}

impl Runtime {
    /// The metadata of all classes, their [dispatch tables](Runtime::class_space) included. With no bound, the maximum
    /// is `usize::MAX`. Past its bound it reads as full.
    pub fn metaspace(&self) -> Occupancy {
        let metaspace = self.classes.owners.metaspace;
        metaspace.occupancy(metaspace.used())
    }

    pub(crate) fn add_metadata_footprint(&self, footprint: &mut Footprint) {
        let metaspace = self.classes.owners.metaspace;
        let uncharged = |kind: Uncharged| metaspace.uncharged[kind as usize].load(Relaxed);
        let tables = metaspace.used().saturating_sub(self.class_space().used);
        footprint.mapped.push((MemoryUse::Classes, self.shapes.addresses()));
        footprint.allocated.extend([
            (MemoryUse::Classes, tables + uncharged(Uncharged::Strings)),
            (MemoryUse::DecodedCode, uncharged(Uncharged::DecodedCode)),
        ]);
    }

    pub fn metaspace_peak(&self) -> Occupancy {
        let metaspace = self.classes.owners.metaspace;
        metaspace.occupancy(metaspace.used().max(metaspace.peak.load(Relaxed)))
    }

    pub fn reset_metaspace_peak(&self) {
        self.classes.owners.metaspace.peak.store(0, Relaxed);
    }
}
