//! How full each part of the heap is and has been, for monitoring.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::policy::Policy;
use super::{Goal, Heap, Spaces};
use crate::memory::Occupancy;

/// How many collections are kept for a listener that lags.
const KEPT: usize = 256;

/// Eden, the survivors, and the tenured spaces.
pub type Pools = [Occupancy; 3];

/// How often one kind of collection has run, and for how long in all.
#[derive(Clone, Copy, Default, Debug)]
pub struct Tally {
    pub count: u64,
    pub time: Duration,
}

/// Sizes in bytes, and the collector's work so far.
#[derive(Clone, Copy, Debug)]
pub struct HeapUsage {
    pub used: usize,
    /// How much may be used before the next collection.
    pub capacity: usize,
    pub max: usize,
    pub young: Tally,
    pub full: Tally,
}

#[derive(Clone, Copy, Debug)]
pub struct Collection {
    pub goal: Goal,
    pub full: bool,
    /// From one, among the full collections or among the others.
    pub number: u64,
    pub start: Instant,
    pub time: Duration,
    pub before: Pools,
    pub after: Pools,
}

#[derive(Default)]
pub struct History {
    recent: VecDeque<Collection>,
    /// The last young and the last full collection.
    last: [Option<Collection>; 2],
    peaks: Pools,
}

impl History {
    pub fn record(&mut self, collection: Collection) {
        self.raise_peaks(collection.before);
        self.last[usize::from(collection.full)] = Some(collection);
        if self.recent.len() == KEPT {
            self.recent.pop_front();
        }
        self.recent.push_back(collection);
    }

    fn raise_peaks(&mut self, pools: Pools) {
        for (peak, now) in self.peaks.iter_mut().zip(pools) {
            *peak =
                Occupancy { used: peak.used.max(now.used), capacity: peak.capacity.max(now.capacity), ..now };
        }
    }
}

impl Heap {
    pub(super) fn pools_in(&self, spaces: &Spaces) -> Pools {
        let pool = |used: usize, capacity: usize, max: usize| {
            let capacity = capacity.max(used);
            Occupancy { used, capacity, max: max.max(capacity) }
        };
        let policy = &spaces.policy;
        let eden = pool(self.eden.used(), self.eden.capacity(), policy.largest_eden());
        let survivors = spaces.survivors.used();
        let survivors = pool(survivors, survivors, Policy::survivor_share(policy.largest_eden()));
        let rest = self.capacity(spaces).saturating_sub(eden.capacity + survivors.capacity);
        [eden, survivors, pool(spaces.tenured(), rest, policy.max())]
    }

    pub fn usage(&self) -> HeapUsage {
        let spaces = &*self.spaces.lock();
        HeapUsage {
            used: self.used(spaces),
            capacity: self.capacity(spaces),
            max: spaces.policy.max(),
            young: spaces.young_tally,
            full: spaces.full_tally,
        }
    }

    pub fn pools(&self) -> Pools {
        self.pools_in(&self.spaces.lock())
    }

    pub fn peaks(&self) -> Pools {
        let spaces = &mut *self.spaces.lock();
        let now = self.pools_in(spaces);
        spaces.history.raise_peaks(now);
        spaces.history.peaks
    }

    /// `pool` is an index into [`Pools`].
    pub fn reset_peak(&self, pool: usize) {
        self.spaces.lock().history.peaks[pool] = Occupancy::default();
    }

    pub fn last_collection(&self, full: bool) -> Option<Collection> {
        self.spaces.lock().history.last[usize::from(full)]
    }

    /// Those of the recent collections that began after `time`, oldest first.
    pub fn collections_after(&self, time: Instant) -> Vec<Collection> {
        self.spaces
            .lock()
            .history
            .recent
            .iter()
            .filter(|collection| collection.start > time)
            .copied()
            .collect()
    }
}
