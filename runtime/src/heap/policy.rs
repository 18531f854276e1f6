//! How large the spaces are, and when a collection is full.

use std::time::{Duration, Instant};

use super::weak::Soft;
use crate::memory::{KB, MB};

/// Young collections may take one part in this many of the time.
const YOUNG_TIME_SHARE: u32 = 25;
/// About what the kernel takes to supply a megabyte.
const COST_OF_MEMORY: Duration = Duration::from_micros(250);
const FIRST_EDEN: usize = 8 * MB;
const LARGEST_EDEN: usize = 384 * MB;
const FIRST_OLD: usize = 64 * MB;
/// An object is large from this part of eden on.
const LARGE_SHARE: usize = 4;
const TENURE_AGE: u32 = 3;
/// Kept back from the maximum, for the objects that cannot wait for a collection.
const RESERVE: usize = 64 * KB;

pub struct Policy {
    max: usize,
    /// `-Xms`.
    least: usize,
    eden: usize,
    /// A full collection is due when the old and the fixed space hold more.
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
        (self.max / 4).min(LARGEST_EDEN)
    }

    pub fn survivor_share(eden: usize) -> usize {
        eden / 4
    }

    pub fn survivor_room(&self) -> usize {
        Policy::survivor_share(self.eden)
    }

    /// Copying an object of this size would cost more than it saves.
    pub fn large_object(eden: usize) -> usize {
        (eden / LARGE_SHARE).max(16 * KB)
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

    /// Some of the reserve may be spent without a collection, so that a handler of `OutOfMemoryError` can begin.
    pub fn is_overdrawn(&self, overdraft: usize, used: usize) -> bool {
        overdraft > RESERVE / 4 || used > self.max
    }

    pub fn capacity(&self) -> usize {
        (self.tenured_limit + self.eden).max(self.least).min(self.max)
    }

    pub fn wants_full(&self, tenured: usize) -> bool {
        tenured > self.tenured_limit
    }

    /// With less than this free the program would do little but collect. The rest is for making the error.
    pub fn slack(&self) -> usize {
        (self.max / 50).max(256 * KB) - RESERVE
    }

    pub fn has_room(&self, used: usize, request: usize) -> bool {
        used + request + self.slack() <= self.usable()
    }

    /// How many addresses the heap may fill from the last full collection to the next.
    pub fn growth_until_full(&self) -> usize {
        self.tenured_limit - self.live + self.eden + self.slack()
    }

    /// Whether all soft references should go, however young they are.
    pub fn is_nearly_full(&self) -> bool {
        self.live > self.max / 8 * 7
    }

    pub fn set_soft_life(&mut self, per_mb: Duration) {
        self.soft_life_per_mb = per_mb;
    }

    /// The clock stands at the last collection, so a reference that has been used since is always kept.
    pub fn soft_by_age(&self, clock: i64, used: usize) -> Soft {
        let life = self.soft_life_per_mb.as_millis() * (self.max.saturating_sub(used) / MB) as u128;
        Soft::KeepIfUsedSince(clock.saturating_sub(life.try_into().unwrap_or(i64::MAX)))
    }

    pub fn after_young(&mut self, start: Instant, copied: usize, survivors: usize) {
        self.tenure_age = if copied > self.eden / 3 * 2 {
            // The program is building something, which a stay in the survivor space would only copy twice.
            0
        } else if survivors > self.survivor_room() / 2 {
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

    /// `large` is the size of an object that is about to be made in the fixed space.
    pub fn after_full(&mut self, live: usize, large: usize) {
        self.live = live;
        let needed = live + large;
        // Near the limit, what is free is shared with eden.
        let ceiling = needed + self.max.saturating_sub(needed) / 4 * 3;
        self.tenured_limit = (2 * needed + self.eden).max(FIRST_OLD.max(self.least)).min(ceiling);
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
