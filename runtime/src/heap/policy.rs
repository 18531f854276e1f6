//! The sizing policy: how large the spaces are, when objects are promoted, and when a collection is full.
//!
//! Eden starts small and doubles while young collections take too much of the time. A full collection is due when the
//! tenured spaces have doubled since the last one. These choices affect only speed and memory: `spaces` cuts eden down
//! to what fits, whatever the policy wants.

use std::time::{Duration, Instant};

use super::weak::SoftPolicy;
use crate::memory::{KB, MB};

/// Fresh pages cost more than a short program's few collections, so eden starts small.
const FIRST_EDEN: usize = 8 * MB;
/// Bounds the memory that is spent on garbage alone, and what one young collection may have to copy.
const LARGEST_EDEN: usize = 384 * MB;
/// Eden takes at most one part in this many of the heap, since as much again must stay free for promoting it.
const EDEN_SHARE: usize = 4;
/// A survivor space is one part in this many of eden. Most objects die young, and what does not fit is promoted.
const SURVIVOR_SHARE: usize = 4;
/// Young collections may take one part in this many of the time, which is 4%. Below that, a larger eden would save
/// too little to be worth its memory.
const YOUNG_TIME_SHARE: u32 = 25;
/// About what the kernel takes to supply a megabyte.
const COST_OF_MEMORY: Duration = Duration::from_micros(250);

/// An object is large from this part of eden on. Copying it would cost more than it saves.
const LARGE_SHARE: usize = 4;
/// Even in a tiny eden, no smaller object is large, since each costs a lock and an entry in a map.
const SMALLEST_LARGE: usize = 16 * KB;

/// An object that has survived so many collections is promoted. It will probably live on, and each further stay in the
/// survivor space is another copy.
pub const TENURE_AGE: u32 = 3;
/// If more than so many thirds of eden survive, the program is building something, which a stay in the survivor space
/// would only copy twice. The next survivors are then promoted at once.
const BUILDING_THIRDS: usize = 2;

/// The tenured spaces may hold this much before any full collection is due, so that most short programs have none.
const FIRST_OLD: usize = 64 * MB;
/// A full collection is due when the tenured spaces have grown by this factor. Its work goes with what lives, so its
/// cost for each promoted byte is then constant.
const TENURED_GROWTH: usize = 2;
/// Near the maximum, the tenured spaces may grow into so many quarters of what is free. The rest is eden's.
const TENURED_QUARTERS: usize = 3;
/// When more than so many eighths of the heap live, all soft references are cleared. Keeping them would bring one full
/// collection after another.
const NEARLY_FULL_EIGHTHS: usize = 7;

/// The heap counts as full when less than one part in this many is free, or less than [`LEAST_FREE`]. The program would
/// do little but collect, so an `OutOfMemoryError` serves it better.
const FREE_SHARE: usize = 50;
const LEAST_FREE: usize = 256 * KB;
/// Kept back from the maximum, for the objects that cannot wait for a collection.
const RESERVE: usize = 64 * KB;
/// So much of the reserve may be spent without a collection, so that a handler of `OutOfMemoryError` can begin.
const FREE_OVERDRAFT: usize = RESERVE / 4;

pub struct Policy {
    max: usize,
    /// `-Xms`.
    least: usize,
    eden: usize,
    /// A full collection is due when the tenured spaces hold more.
    tenured_limit: usize,
    live: usize,
    tenure_age: u32,
    soft_life_per_mb: Duration,
    last_young: Instant,
    /// What young collections have lately taken beyond their share.
    excess: Duration,
}

impl Policy {
    pub fn new(max: usize) -> Policy {
        let mut policy = Policy {
            max,
            least: 0,
            eden: 0,
            tenured_limit: 0,
            live: 0,
            tenure_age: TENURE_AGE,
            soft_life_per_mb: Duration::from_secs(1),
            last_young: Instant::now(),
            excess: Duration::ZERO,
        };
        policy.eden = FIRST_EDEN.min(policy.largest_eden());
        policy.after_full(0, 0);
        policy
    }

    pub fn max(&self) -> usize {
        self.max
    }

    pub fn set_least(&mut self, least: usize) {
        self.least = least;
        self.after_full(self.live, 0);
    }

    pub fn largest_eden(&self) -> usize {
        (self.max / EDEN_SHARE).min(LARGEST_EDEN)
    }

    pub fn survivor_share(eden: usize) -> usize {
        eden / SURVIVOR_SHARE
    }

    pub fn survivor_room(&self) -> usize {
        Policy::survivor_share(self.eden)
    }

    pub fn desired_survivors(&self) -> usize {
        self.survivor_room() / 2
    }

    /// The size from which an object goes to the large-object space.
    pub fn large_object(eden: usize) -> usize {
        (eden / LARGE_SHARE).max(SMALLEST_LARGE)
    }

    pub fn tenure_age(&self) -> u32 {
        self.tenure_age
    }

    /// Eden's size, where the heap has room for it.
    pub fn eden(&self) -> usize {
        self.eden
    }

    /// What allocations that can collect may fill.
    pub fn usable(&self) -> usize {
        self.max - RESERVE
    }

    pub fn is_overdrawn(&self, overdraft: usize, used: usize) -> bool {
        overdraft > FREE_OVERDRAFT || used > self.max
    }

    pub fn capacity(&self) -> usize {
        (self.tenured_limit + self.eden).max(self.least).min(self.max)
    }

    pub fn wants_full(&self, tenured: usize) -> bool {
        tenured > self.tenured_limit
    }

    /// How much of what is usable a collection must leave free.
    pub fn least_free(&self) -> usize {
        (self.max / FREE_SHARE).max(LEAST_FREE) - RESERVE
    }

    pub fn has_room(&self, used: usize, request: usize) -> bool {
        used + request + self.least_free() <= self.usable()
    }

    /// How many addresses the heap may fill from the last full collection to the next.
    pub fn growth_until_full(&self) -> usize {
        self.tenured_limit - self.live + self.eden + self.least_free()
    }

    /// Whether all soft references should go, however young they are.
    pub fn is_nearly_full(&self) -> bool {
        self.live > self.max / 8 * NEARLY_FULL_EIGHTHS
    }

    pub fn set_soft_life(&mut self, per_mb: Duration) {
        self.soft_life_per_mb = per_mb;
    }

    /// The clock stands at the last collection, so a reference that has been used since is always kept.
    pub fn soft_by_age(&self, clock: i64, used: usize) -> SoftPolicy {
        let life = self.soft_life_per_mb.as_millis() * (self.max.saturating_sub(used) / MB) as u128;
        SoftPolicy::KeepIfUsedSince(clock.saturating_sub(life.try_into().unwrap_or(i64::MAX)))
    }

    pub fn after_young(&mut self, start: Instant, copied: usize, survivors: usize) {
        self.tenure_age = if copied > self.eden / 3 * BUILDING_THIRDS {
            0
        } else if survivors > self.desired_survivors() {
            // When the survivors overflow, those that have been copied once are the better ones to promote.
            1
        } else {
            TENURE_AGE
        };
        let now = Instant::now();
        self.weigh_growth(now - start, now - self.last_young);
        self.last_young = now;
    }

    /// Eden doubles once its small size has cost as much time as the added memory will.
    fn weigh_growth(&mut self, pause: Duration, period: Duration) {
        self.excess = (self.excess + pause).saturating_sub(period / YOUNG_TIME_SHARE);
        if self.excess > COST_OF_MEMORY * (self.eden / MB) as u32 {
            self.eden = (2 * self.eden).min(self.largest_eden());
            self.excess = Duration::ZERO;
        }
    }

    /// A full collection has found `freed` bytes of dead large arrays. If such arrays die in numbers,
    /// eden grows to take the next ones, so that they no longer cost full collections.
    pub fn after_large_garbage(&mut self, freed: usize, request: usize) {
        let eden = (2 * LARGE_SHARE * request).next_multiple_of(MB).min(self.largest_eden());
        if freed >= 2 * request && request < Policy::large_object(eden) {
            self.eden = self.eden.max(eden);
        }
    }

    /// `large` is the size of an object that is about to be made in the large-object space.
    pub fn after_full(&mut self, live: usize, large: usize) {
        self.live = live;
        let needed = live + large;
        let ceiling = needed + self.max.saturating_sub(needed) / 4 * TENURED_QUARTERS;
        self.tenured_limit =
            (TENURED_GROWTH * needed + self.eden).max(FIRST_OLD.max(self.least)).min(ceiling);
        self.last_young = Instant::now();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::GB;

    /// Eden's size in megabytes after collections with these pauses, in microseconds, 10 ms apart.
    fn eden_after(pauses: &[u64]) -> usize {
        let mut policy = Policy::new(4 * GB);
        for &pause in pauses {
            policy.weigh_growth(Duration::from_micros(pause), Duration::from_millis(10));
        }
        policy.eden() / MB
    }

    #[test]
    fn eden_grows_for_lasting_costs_but_not_for_single_slow_collections() {
        assert_eq!(eden_after(&[1500, 0, 0, 0].repeat(100)), 8);
        assert_eq!(eden_after(&[1500, 1500]), 16);
        assert_eq!(eden_after(&[9000, 9000]), 32);
        assert_eq!(eden_after(&[9000; 100]), LARGEST_EDEN / MB);
    }
}
