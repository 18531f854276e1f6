//! How full each part of the heap is and has been, for monitoring.

use super::policy::{Policy, TENURE_AGE};
use super::{Cause, Heap, Kind, Spaces, Tally, Total};
use crate::memory::Occupancy;
use crate::{Footprint, MemoryUse};

/// Eden, the survivors, and the tenured spaces.
pub type Pools = [Occupancy; 3];

/// Sizes in bytes, and the collector's pauses so far.
#[derive(Clone, Copy, Debug)]
pub struct HeapUsage {
    pub used: usize,
    /// How much may be used before the heap is collected or grows.
    pub capacity: usize,
    pub max: usize,
    pub young: Total,
    pub full: Total,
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
    /// Each pause is in one of these: the young ones, the full ones, and those that are parts of cycles.
    pub pauses: [Tally; 3],
    pub last_cause: Option<Cause>,
}

#[derive(Default)]
pub struct Peaks {
    pools: Pools,
    /// Before any object was made.
    pub first: Pools,
}

impl Peaks {
    pub fn raise(&mut self, pools: Pools) {
        for (peak, now) in self.pools.iter_mut().zip(pools) {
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
        [
            eden,
            survivors,
            pool(spaces.tenured(), rest.saturating_sub(survivors.capacity), policy.declared_max()),
        ]
    }

    fn survey_of(&self, spaces: &Spaces) -> Survey {
        Survey {
            pools: self.pools_in(spaces),
            survivor_space: usize::from(spaces.survivors.start > spaces.to_space.start),
            tenure_age: spaces.policy.tenure_age(),
            max_tenure_age: TENURE_AGE,
            desired_survivors: spaces.policy.desired_survivors(),
            pauses: spaces.history.pauses,
            last_cause: spaces.history.last_pause.map(|pause| pause.cause),
        }
    }

    pub fn survey(&self) -> Survey {
        self.survey_of(&self.spaces.lock())
    }

    /// For a thread that must not wait for a collection to end.
    pub fn try_survey(&self) -> Option<Survey> {
        self.spaces.try_lock().map(|spaces| self.survey_of(&spaces))
    }

    pub(crate) fn add_footprint(&self, footprint: &mut Footprint) {
        let spaces = &*self.spaces.lock();
        footprint.mapped.push((MemoryUse::Heap, spaces.backing.addresses()));
        footprint
            .mapped
            .extend(spaces.backing.table_addresses().map(|tables| (MemoryUse::CollectorTables, tables)));
    }

    pub fn usage(&self) -> HeapUsage {
        let spaces = &*self.spaces.lock();
        HeapUsage {
            used: self.used(spaces),
            capacity: self.capacity(spaces),
            max: spaces.policy.declared_max(),
            young: spaces.history.total(Kind::Young),
            full: spaces.history.total(Kind::Full),
        }
    }

    pub fn pools(&self) -> Pools {
        self.pools_in(&self.spaces.lock())
    }

    /// As they were once the heap was sized.
    pub fn first_pools(&self) -> Pools {
        self.spaces.lock().peaks.first
    }

    pub fn peaks(&self) -> Pools {
        let spaces = &mut *self.spaces.lock();
        let now = self.pools_in(spaces);
        spaces.peaks.raise(now);
        spaces.peaks.pools
    }

    /// `pool` is an index into [`Pools`].
    pub fn reset_peak(&self, pool: usize) {
        self.spaces.lock().peaks.pools[pool] = Occupancy::default();
    }
}
