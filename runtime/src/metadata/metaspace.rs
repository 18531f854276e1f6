//! The account of the memory that classes hold outside the heap, and its bound.
//!
//! Each owner is charged for its classes as they are defined, and for their methods and resolved constants as those are
//! made. Only defining a class can be refused, so the rest may pass the bound.
//!
//! People choose the bound for HotSpot, which keeps a class's strings elsewhere and has no decoded code. Those two
//! are half of what an application's classes take. So they are left out of it, and only bring on collections.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::Lifetime;
use crate::Runtime;
use crate::memory::{MB, Occupancy};

/// So much metadata that may die can be added before a full collection is due.
const FIRST_ALLOWANCE: usize = 16 * MB;

#[derive(Default)]
pub struct Metaspace {
    max: Option<usize>,
    used: AtomicUsize,
    /// The most that was used before a marking.
    peak: AtomicUsize,
    /// All bytes of the owners that may die, with those that are not charged: now, and after the last marking.
    mortal: AtomicUsize,
    survived: AtomicUsize,
}

/// One owner's part of the [`Metaspace`].
pub struct Account {
    metaspace: &'static Metaspace,
    lifetime: Lifetime,
    used: AtomicUsize,
    mortal: AtomicUsize,
}

impl Account {
    pub fn used(&self) -> usize {
        self.used.load(Relaxed)
    }

    pub fn charge(&self, bytes: usize) {
        self.used.fetch_add(bytes, Relaxed);
        self.metaspace.used.fetch_add(bytes, Relaxed);
        self.note(bytes);
    }

    /// For the memory that the bound leaves out.
    pub fn note(&self, bytes: usize) {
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
        Account { metaspace: self, lifetime, used: AtomicUsize::new(0), mortal: AtomicUsize::new(0) }
    }

    /// Ends a marking.
    pub fn close_accounts<'a>(&self, dead: impl Iterator<Item = &'a Account>) {
        self.peak.fetch_max(self.used(), Relaxed);
        for account in dead {
            self.used.fetch_sub(account.used.swap(0, Relaxed), Relaxed);
            self.mortal.fetch_sub(account.mortal.swap(0, Relaxed), Relaxed);
        }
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
        self.mortal.load(Relaxed) > FIRST_ALLOWANCE + 3 * self.survived.load(Relaxed)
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

    pub fn metaspace_peak(&self) -> Occupancy {
        let metaspace = self.classes.owners.metaspace;
        metaspace.occupancy(metaspace.used().max(metaspace.peak.load(Relaxed)))
    }

    pub fn reset_metaspace_peak(&self) {
        self.classes.owners.metaspace.peak.store(0, Relaxed);
    }
}
