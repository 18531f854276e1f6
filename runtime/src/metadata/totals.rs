//! How many classes have been loaded and unloaded, for tools.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::ClassRef;
use crate::{Runtime, Thread};

/// Of classes and interfaces since the start. The bytes are those of their class files.
#[derive(Clone, Copy, Debug)]
pub struct ClassTotals {
    pub loaded: u64,
    pub loaded_bytes: u64,
    pub unloaded: u64,
    pub unloaded_bytes: u64,
    /// What defining them has taken, on all threads.
    pub time: Duration,
}

#[derive(Default)]
pub(super) struct Count {
    classes: AtomicU64,
    bytes: AtomicU64,
}

impl Count {
    pub fn add(&self, class: ClassRef) {
        if let Some(bytes) = class.bytes() {
            self.classes.fetch_add(1, Relaxed);
            self.bytes.fetch_add(bytes.len() as u64, Relaxed);
        }
    }
}

#[derive(Default)]
pub(super) struct Totals {
    pub loaded: Count,
    pub unloaded: Count,
    nanos: AtomicU64,
}

impl Totals {
    /// Defining a class may define its supertypes, whose time must not count twice.
    pub fn timing<R>(&self, t: &Thread, define: impl FnOnce() -> R) -> R {
        let start = (!t.is_defining.replace(true)).then(Instant::now);
        let result = define();
        if let Some(start) = start {
            t.is_defining.set(false);
            self.nanos.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
        }
        result
    }
}

impl Runtime {
    pub fn class_totals(&self) -> ClassTotals {
        let Totals { loaded, unloaded, nanos } = &self.classes.totals;
        ClassTotals {
            loaded: loaded.classes.load(Relaxed),
            loaded_bytes: loaded.bytes.load(Relaxed),
            unloaded: unloaded.classes.load(Relaxed),
            unloaded_bytes: unloaded.bytes.load(Relaxed),
            time: Duration::from_nanos(nanos.load(Relaxed)),
        }
    }
}
