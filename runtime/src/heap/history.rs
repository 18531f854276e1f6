//! How full each part of the heap is and has been, for monitoring.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::policy::{Policy, TENURE_AGE};
use super::{Cause, Goal, Heap, Spaces};
use crate::memory::Occupancy;
use crate::{Footprint, MemoryUse};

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
    pub cause: Cause,
    pub full: bool,
    /// From one, among the full collections or among the others.
    pub number: u64,
    pub start: Instant,
    pub time: Duration,
    /// How many collections an object could survive before it was promoted.
    pub tenure_age: u32,
    pub before: Pools,
    pub after: Pools,
}

/// The heap at one moment between collections.
#[derive(Clone, Copy, Debug)]
pub struct Survey {
    pub pools: Pools,
    /// Which of the two survivor spaces holds the survivors, counted by rising address.
    pub survivor_space: usize,
    /// How many collections an object has to survive to be promoted by the next, and the most that this ever is.
    pub tenure_age: u32,
    pub max_tenure_age: u32,
    /// With more bytes of survivors, they are promoted sooner.
    pub desired_survivors: usize,
    /// Of the young collections, and of the full ones.
    pub tallies: [Tally; 2],
    pub last: [Option<Collection>; 2],
}

#[derive(Default)]
pub struct History {
    /// That of the collection which is under way, or else of the last.
    pub cause: Cause,
    recent: VecDeque<Collection>,
    /// The last young and the last full collection.
    last: [Option<Collection>; 2],
    peaks: Pools,
    /// Before any object was made.
    pub first: Pools,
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
        let rest = self.capacity(spaces).saturating_sub(eden.capacity);
        let room = policy.survivor_room().min(rest.saturating_sub(spaces.tenured()));
        let survivors = pool(spaces.survivors.used(), room, Policy::survivor_share(policy.largest_eden()));
        [eden, survivors, pool(spaces.tenured(), rest.saturating_sub(survivors.capacity), policy.max())]
    }

    fn survey_of(&self, spaces: &Spaces) -> Survey {
        Survey {
            pools: self.pools_in(spaces),
            survivor_space: usize::from(spaces.survivors.start > spaces.to_space.start),
            tenure_age: spaces.policy.tenure_age(),
            max_tenure_age: TENURE_AGE,
            desired_survivors: spaces.policy.desired_survivors(),
            tallies: [spaces.young_tally, spaces.full_tally],
            last: spaces.history.last,
        }
    }

    pub fn survey(&self) -> Survey {
        self.survey_of(&self.spaces.lock())
    }

    /// For a thread that must not wait for a collection to end.
    pub fn try_survey(&self) -> Option<Survey> {
        self.spaces.try_lock().map(|spaces| self.survey_of(&spaces))
    }

    pub(crate) fn set_cause(&self, cause: Cause) {
        self.spaces.lock().history.cause = cause;
    }

    pub(crate) fn add_footprint(&self, footprint: &mut Footprint) {
        let spaces = &*self.spaces.lock();
        footprint.mapped.extend([
            (MemoryUse::Heap, spaces.backing.addresses()),
            (MemoryUse::CollectorTables, spaces.backing.card_addresses()),
            (MemoryUse::CollectorTables, spaces.starts.addresses()),
        ]);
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

    /// As they were once the heap was sized.
    pub fn first_pools(&self) -> Pools {
        self.spaces.lock().history.first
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
